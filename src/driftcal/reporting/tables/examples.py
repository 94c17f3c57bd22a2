"""What the decision means for the lists that users see: the most-shown items, and a few lists."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from driftcal.evaluation.split_results import Setting
from driftcal.evaluation.study_data import StudyData
from driftcal.evaluation.study_results import StudyResults
from driftcal.serving.deployment import most_shown, with_names

EXAMPLES: dict[str, Any] = {
    "user": pl.String,
    "list": pl.String,
    "rank": pl.Int64,
    "item": pl.String,
    "note": pl.String,
}
UNKNOWN = "an item that was unknown at the cut-off"
UNKNOWN_OR_NONE = f"{UNKNOWN}, or no item"
_USERS, _RECENT = 3, 5


class ScoredLists(NamedTuple):
    """The evaluated users' lists, in which a negative number stands for no known item."""

    users: np.ndarray
    lists: np.ndarray
    #: For lists from outside: which users have one, and how many places hold an unknown item.
    has_list: np.ndarray | None = None
    unknown_items: int = 0

    def places(self, row: int) -> Iterator[tuple[int, int | None, str | None]]:
        """One list's ranks, each with its item, or else with a note on why it has none."""
        is_known = self.lists >= 0
        is_before_known = np.logical_or.accumulate(is_known[:, ::-1], axis=1)[:, ::-1]
        # At the end of a list an unknown item looks like an empty place, so only the count tells.
        some_end_unknown = self.unknown_items > np.count_nonzero(is_before_known & ~is_known)
        may_end_unknown = some_end_unknown and self.has_list is not None and self.has_list[row]
        for place, item in enumerate(self.lists[row].tolist()):
            if item >= 0:
                yield place + 1, item, None
            elif is_before_known[row, place]:
                yield place + 1, None, UNKNOWN
            elif may_end_unknown:
                yield place + 1, None, UNKNOWN_OR_NONE


def _scored_lists(results: StudyResults, setting: Setting) -> ScoredLists:
    """The setting's lists in the newest test period, from the first seed."""
    trial_result = results.trial_results[setting.model, setting.history.name, 1].on("test")
    assert trial_result
    variants = [reranking.variant for reranking in results.experiment.rerankings(setting.model)]
    lists = trial_result.lists[
        0, variants.index(setting.variant), :, : results.experiment.study.top_k
    ]
    unknown_items = trial_result.counts.get("unknown_items", 0)
    return ScoredLists(trial_result.users, lists, trial_result.has_list, unknown_items)


def shown_tables(
    results: StudyResults, data: StudyData, pair: tuple[Setting, Setting] | None
) -> dict[str, pl.DataFrame]:
    """For an old and a new setting: the new one's most-shown items, and a few users' lists."""
    sample, ids, rows = data.newest_fold("test").sample, data.log.ids, []
    items, lists = ids.items.gather(sample.item_codes), np.empty((0, 1), int)
    if pair:
        old, new = (_scored_lists(results, setting) for setting in pair)
        users, lists = old.users, new.lists
        places = np.searchsorted(sample.user_codes, users)
        # Users of typical activity, picked with no look at how their lists did.
        by_activity = np.argsort(np.bincount(sample.user)[places], kind="stable")
        for row in dict.fromkeys(
            by_activity[np.arange(1, _USERS + 1) * len(users) // (_USERS + 1)]
        ):
            own = np.flatnonzero(sample.user == places[row])
            assert sample.time is not None
            recent = sample.item[own[np.argsort(-sample.time[own], kind="stable")[:_RECENT]]]
            shown = {
                "recent": [(rank, item, None) for rank, item in enumerate(recent.tolist(), 1)],
                "old": old.places(row),
                "new": new.places(row),
            }
            rows += [
                (ids.users[int(users[row])], name, rank, None if note else items[item], note)
                for name, listed in shown.items()
                for rank, item, note in listed
            ]
    examples = with_names(pl.DataFrame(rows, EXAMPLES, orient="row"), data.names)
    return {
        "most_shown": with_names(most_shown(lists, items), data.names),
        "examples": examples.select(pl.exclude("note"), "note"),
    }
