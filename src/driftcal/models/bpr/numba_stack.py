"""A stack of BPR's grid points on the CPU, which share each epoch's triples and its plan."""

import copy
import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from driftcal.errors import DivergedError
from driftcal.models.base import FinishedPoint
from driftcal.models.bpr.common import initial_weights
from driftcal.models.bpr.numba_engine import EpochPlan, NumbaEngine
from driftcal.models.bpr.sampling import Sampler
from driftcal.models.early_stopping import IterativeModel
from driftcal.models.halving import SuccessiveHalving
from driftcal.models.validation import Validation

log = logging.getLogger(__name__)


def search(
    unfitted: Sequence[IterativeModel[np.ndarray]],
    halving: SuccessiveHalving,
    validation: Validation,
    threads: int,
) -> Iterator[FinishedPoint]:
    """Yield each point as it finishes. An `ok` one has the model that a fit of its own gives."""
    training = validation.task.training
    sampler = Sampler(training)
    # A point leaves these four when it finishes, which frees its memory. The models are copies, or
    # the caller's list would hold on to them.
    models = {point: copy.copy(model) for point, model in enumerate(unfitted)}
    engines = {
        point: NumbaEngine(initial_weights(training, model.options.embedding_size), model.options)
        for point, model in models.items()
    }
    weights: dict[int, np.ndarray] = {}
    best_weights: dict[int, np.ndarray] = {}

    def train_and_validate(plan: EpochPlan, point: int) -> float | None:
        engines[point].train_by_plan(plan)
        weights[point] = engines[point].weights()
        try:
            models[point].set_weights(weights[point], training)
        except DivergedError:
            return None
        return validation(models[point])

    with ThreadPoolExecutor(threads) as pool:
        map_points = pool.map if threads > 1 else map
        while halving.running:
            points = halving.running.copy()
            plan = engines[points[0]].plan(sampler.draw(halving.epoch))
            finished = halving.record(list(map_points(partial(train_and_validate, plan), points)))
            log.debug("epoch %d: %d grid points are training", halving.epoch, len(points))
            for point in points:
                if halving.stoppings[point].best_epoch == halving.epoch:
                    best_weights[point] = weights[point]
            for result in finished:
                point = result.position
                del engines[point], weights[point]
                model = models.pop(point)
                if result.status == "ok":
                    model.set_weights(best_weights.pop(point), training)
                    model.epochs = result.epochs
                    yield result._replace(model=model)
                else:
                    best_weights.pop(point, None)
                    yield result
