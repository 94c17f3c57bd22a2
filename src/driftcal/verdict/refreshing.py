"""How often to refresh the recommended lists.

Say that validation gave a `row_ndcg` of 0.10 without refreshing, 0.40 at 1d, 0.47 at 6h and 0.50
at 1h. A tolerance of 0.1 allows 0.45 or more, so 6h is advised: it is the longest interval that is
accurate enough. An interval is also accurate enough if it is not significantly worse than the best.
"""

from typing import Literal

import numpy as np

from driftcal.config.refresh import NEVER
from driftcal.stats.paired import differ_from
from driftcal.stats.series import EPSILON, count_users, mean
from driftcal.verdict.differences import difference_of
from driftcal.verdict.fold import Fold
from driftcal.verdict.replays import FinishedReplays
from driftcal.verdict.result import Difference, Refreshing, nan_to_none


def advice(replayed: FinishedReplays, newest: Fold) -> Refreshing | None:
    """Return the advice, or None if nothing is recommended or no interval could be measured.

    The interval is chosen on validation. Only if the log is too short for that is it chosen on the
    test periods.
    """
    if newest.recommended is None or any("evidence" in replay.uses for replay in replayed.refusing):
        return None
    validated = {every: replayed.series(every, "evidence") for every in replayed.results}
    tested = {every: replayed.series(every, "recommended") for every in replayed.results}
    chosen_on: Literal["validation", "test"]
    if all(map(count_users, validated.values())):
        chosen_on, every = "validation", longest_interval(validated, newest.options.tolerance)
    elif all(map(count_users, tested.values())):
        chosen_on, every = "test", longest_interval(tested, newest.options.tolerance)
    else:
        return None

    shortest = list(replayed.results)[-1]
    rivals_every = shortest if every == NEVER else every
    return Refreshing(
        every=every,
        chosen_on=chosen_on,
        is_shortest_tried=every == shortest,
        rivals_every=rivals_every,
        row_ndcg=_means(tested),
        validation_row_ndcg=_means(validated),
        against_never=_if_measured(replayed.lead(every, "recommended", NEVER)),
        against_simple_rule=_if_measured(replayed.lead(every, "simple_rule", rivals_every)),
        against_blend=_if_measured(replayed.lead(every, "blend", rivals_every)),
    )


def longest_interval(series: dict[str, np.ndarray], tolerance: float) -> str:
    """Return the first interval that is accurate enough. They come from the longest on."""
    best = max(series, key=lambda every: mean(series[every]))
    others = [every for every in series if every != best]
    is_worse = differ_from(series[best], [series[every] for every in others])
    least = (1 - tolerance) * mean(series[best]) - EPSILON
    too_inaccurate = {
        every
        for every, is_significant in zip(others, is_worse, strict=True)
        if is_significant and mean(series[every]) < least
    }
    return next(every for every in series if every not in too_inaccurate)


def _means(series: dict[str, np.ndarray]) -> dict[str, float | None]:
    return {every: nan_to_none(mean(values)) for every, values in series.items()}


def _if_measured(user_differences: np.ndarray) -> Difference | None:
    return difference_of(user_differences) if count_users(user_differences) else None
