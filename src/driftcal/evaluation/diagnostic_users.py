"""The users on whom ablations and older lists are measured. On a large log they are a sample."""

from dataclasses import replace

import numpy as np

from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.tasks.context import Context


def sampled_places(experiment: Experiment, evaluated_users: int) -> np.ndarray:
    """Return the diagnostic users' places among the evaluated ones. No seed changes them."""
    limit = experiment.forward_options.diagnostic_users
    if limit is None or evaluated_users <= limit:
        return np.arange(evaluated_users)
    return np.sort(np.random.default_rng(0).choice(evaluated_users, limit, replace=False))


def sampled_context(experiment: Experiment, context: Context) -> Context:
    """Return the context in which only those users are evaluated."""
    audience = context.task.audience
    task = replace(context.task, audience=audience[sampled_places(experiment, len(audience))])
    return replace(context, task=task, _cached={})
