"""A setting's lists for one of the newest fold's periods, had they been made earlier."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from driftcal.errors import TooLittleDataError
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.models.scoring import Scorer
from driftcal.protocols.samples.sample import Sample, places
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.rerankers.lists import all_lists


def aged_lists(
    experiment: Experiment,
    setting: TunedSetting,
    current: SampleWithIds,
    earlier: Sample,
    split: str,
) -> Iterator[np.ndarray]:
    """Yield for each seed the evaluated users' lists, from a model that is fitted on `earlier`.

    `current` is the period's own sample. It says who is evaluated, and what each user has had by
    then. Nothing is yielded if the earlier rows are too few to fit on.
    """
    protocol, seeds = experiment.protocol, experiment.study.seeds
    if not setting.spec.build().stochastic:
        seeds = seeds[:1]
    renumbered = replace(current, sample=_renumbered(earlier, current))
    current_task = protocol.task(current.sample, setting.history, 1, split, seeds[0])
    seen, audience = current_task.seen, current_task.audience
    del earlier, current_task  # Each is as large as the log, and the fit needs the room.
    for seed in seeds:
        context = protocol.context(renumbered, setting.history, 1, split, seed, setting.spec.events)
        task = context.task
        if task.training.matrix.nnz == 0:
            return
        task.seen = seen
        later_items = np.setdiff1d(np.arange(context.shape[1]), renumbered.sample.item)
        task.training.unavailable = later_items
        try:
            model = setting.spec.fit(task.training)
        except TooLittleDataError:
            return
        scorer = Scorer(model, task, wanted=audience)
        yield all_lists(scorer, [setting.reranking], context)[0, audience]
        del model, scorer  # Or it would stay in memory while the next one is fitted.


def _renumbered(earlier: Sample, current: SampleWithIds) -> Sample:
    """Return the earlier rows under the current sample's numbers for users and items."""
    sample, ids = current.sample, current.ids
    rows, window = earlier.all_rows()
    user = places(sample.user_codes, len(ids.users))[earlier.user_codes[rows.user]]
    item = places(sample.item_codes, len(ids.items))[earlier.item_codes[rows.item]]
    is_kept = (user >= 0) & (item >= 0)
    kept = rows._replace(user=user, item=item).take(is_kept)
    nobody = np.empty(0, np.int32)
    return replace(sample.with_rows(kept, window[is_kept]), future_user=nobody, future_item=nobody)
