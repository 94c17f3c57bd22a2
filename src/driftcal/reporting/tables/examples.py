"""What the recommendation means for users' lists: most_shown.csv and examples.csv."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from driftcal.evaluation.split_results import Setting
from driftcal.evaluation.study_data import StudyData
from driftcal.evaluation.study_results import StudyResults
from driftcal.protocols.samples.sample import Sample
from driftcal.reporting.tables.items import most_shown, with_names
from driftcal.verdict.against import rival_of
from driftcal.verdict.fold import Fold

EXAMPLES: dict[str, Any] = {
    "user": pl.String,
    "list": pl.String,
    "rank": pl.Int64,
    "item": pl.String,
    "note": pl.String,
}
#: The notes for a rank in an outside list that holds no known item.
UNKNOWN = "an item that was unknown at the cut-off"
UNKNOWN_OR_NONE = f"{UNKNOWN}, or no item"
#: How many users are shown, and how many of the most recent items of each.
_EXAMPLE_USERS = 3
_RECENT_ITEMS = 5


class Entry(NamedTuple):
    """One rank of a list, with its item or else with a note on why it has none."""

    rank: int
    item: int | None
    note: str | None = None


class TestedLists(NamedTuple):
    """The evaluated users' lists, in which a negative number stands for no known item."""

    #: The dataset's positions of those users.
    users: np.ndarray
    lists: np.ndarray
    #: For outside lists: which users have one, and how many entries hold an unknown item.
    has_list: np.ndarray | None
    unknown_items: int

    def entries(self, row: int) -> Iterator[Entry]:
        """Yield the entries of one user's list."""
        is_known = self.lists >= 0
        is_before_known = np.logical_or.accumulate(is_known[:, ::-1], axis=1)[:, ::-1]
        # At the end of a list an unknown item looks like an empty place, so only the count tells.
        some_end_unknown = self.unknown_items > np.count_nonzero(is_before_known & ~is_known)
        may_end_unknown = some_end_unknown and self.has_list is not None and self.has_list[row]
        for index, item in enumerate(self.lists[row].tolist()):
            if item >= 0:
                yield Entry(index + 1, item)
            elif is_before_known[row, index]:
                yield Entry(index + 1, None, UNKNOWN)
            elif may_end_unknown:
                yield Entry(index + 1, None, UNKNOWN_OR_NONE)


def tables(fold: Fold, data: StudyData) -> dict[str, pl.DataFrame]:
    """Return both tables for the newest fold. They have no rows if nothing is recommended.

    The examples' new lists are the recommended setting's. Their old lists are those of the model
    that `verdict.against` names, or else those of `verdict.reference`.
    """
    sample, ids = data.newest_fold("test").sample, data.log.ids
    item_ids = ids.items.gather(sample.item_codes)
    recommended_lists = np.empty((0, 1), int)
    rows = []
    if fold.choice and fold.recommended and fold.recommended in fold.test:
        new = _tested_lists(fold.results, fold.recommended)
        recommended_lists = new.lists
        old_setting = rival_of(fold) or fold.choice.reference
        if old_setting in fold.test:
            old = _tested_lists(fold.results, old_setting)
            rows = list(_example_rows(old, new, sample, ids.users, item_ids))
    examples = with_names(pl.DataFrame(rows, EXAMPLES), data.names)
    listed_items = item_ids.gather(recommended_lists[recommended_lists >= 0])
    return {
        "most_shown": with_names(most_shown(listed_items, len(recommended_lists)), data.names),
        "examples": examples.select(pl.exclude("note"), "note"),
    }


def _tested_lists(results: StudyResults, setting: Setting) -> TestedLists:
    """Return the setting's lists in the newest test period, from the first seed."""
    experiment, trial_result = results.experiment, results.newest_test_result(setting)
    reranker_keys = [reranking.reranker_key for reranking in experiment.rerankings(setting.model)]
    of_first_seed = trial_result.lists[0]
    lists = of_first_seed[reranker_keys.index(setting.reranker_key), :, : experiment.study.top_k]
    unknown_items = trial_result.counts.get("unknown_items", 0)
    return TestedLists(trial_result.users, lists, trial_result.has_list, unknown_items)


def _example_rows(
    old: TestedLists, new: TestedLists, sample: Sample, user_ids: pl.Series, item_ids: pl.Series
) -> Iterator[dict[str, Any]]:
    """Yield the recent items, the old list and the new list of each of a few typical users."""
    sample_users = np.searchsorted(sample.user_codes, old.users)
    for row in _typical_users(np.bincount(sample.user)[sample_users]):
        entries_by_list = {
            "recent": _recent_entries(sample, sample_users[row]),
            "old": old.entries(row),
            "new": new.entries(row),
        }
        for name, entries in entries_by_list.items():
            for entry in entries:
                yield {
                    "user": user_ids[int(old.users[row])],
                    "list": name,
                    "rank": entry.rank,
                    "item": None if entry.item is None else item_ids[entry.item],
                    "note": entry.note,
                }


def _typical_users(activity: np.ndarray) -> list[int]:
    """Return users at evenly spaced quantiles of activity, with no look at how their lists did."""
    by_activity = np.argsort(activity, kind="stable")
    ranks = np.arange(1, _EXAMPLE_USERS + 1) * len(activity) // (_EXAMPLE_USERS + 1)
    return by_activity[np.unique(ranks)].tolist()


def _recent_entries(sample: Sample, user: int) -> Iterator[Entry]:
    """Yield the user's last items before the cut-off, the newest first."""
    assert sample.time is not None
    rows = np.flatnonzero(sample.user == user)
    newest_rows = rows[np.argsort(-sample.time[rows], kind="stable")[:_RECENT_ITEMS]]
    for rank, item in enumerate(sample.item[newest_rows].tolist(), start=1):
        yield Entry(rank, item)
