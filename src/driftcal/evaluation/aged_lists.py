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
    experiment: Experiment, chosen: TunedSetting, now: SampleWithIds, then: Sample, split: str
) -> Iterator[np.ndarray]:
    """For each seed, the lists of the period's audience. None if there was nothing to fit on."""
    seeds = experiment.study.seeds[: None if chosen.spec.build().stochastic else 1]
    earlier = replace(now, sample=_renumbered(then, now))
    tested = experiment.protocol.task(now.sample, chosen.history, 1, split, seeds[0])
    seen, audience = tested.seen, tested.audience
    del then, tested  # Each is as large as the log, and the fit needs the room.
    for seed in seeds:
        context = experiment.protocol.context(earlier, chosen.history, 1, split, seed)
        task = context.task
        if task.training.matrix.nnz == 0:
            return
        task.seen = seen
        task.training.unavailable = np.setdiff1d(np.arange(context.shape[1]), earlier.sample.item)
        try:
            model = chosen.spec.fit(task.training)
        except TooLittleDataError:
            return
        scorer = Scorer(model, task, wanted=audience)
        yield all_lists(scorer, [chosen.reranking], context)[0, audience]
        del model, scorer  # Or it would stay in memory while the next one is fitted.


def _renumbered(then: Sample, now: SampleWithIds) -> Sample:
    """The earlier rows under the period's numbers, so that users who came later have no row."""
    assert then.time is not None and then.window is not None and then.repeat_pair is not None
    assert then.repeat_time is not None and then.repeat_window is not None
    user = places(now.sample.user_codes, len(now.ids.users))[then.user_codes[then.user]]
    item = places(now.sample.item_codes, len(now.ids.items))[then.item_codes[then.item]]
    kept = (user >= 0) & (item >= 0)
    again = kept[then.repeat_pair]
    return replace(
        now.sample,
        user=user[kept],
        item=item[kept],
        time=then.time[kept],
        window=then.window[kept],
        repeat_pair=(np.cumsum(kept) - 1)[then.repeat_pair[again]],
        repeat_time=then.repeat_time[again],
        repeat_window=then.repeat_window[again],
        future_user=np.empty(0, np.int32),
        future_item=np.empty(0, np.int32),
    )
