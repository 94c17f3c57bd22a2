"""Measuring lists that another system made. Nothing is tuned, fitted or re-ranked."""

from typing import Any

import numpy as np
import polars as pl

from driftcal.components import Component, Need
from driftcal.compute.top_k import NO_ITEM
from driftcal.config.outside_lists import ListsFile
from driftcal.config.windows import Cutting
from driftcal.datasets import outside_lists
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.split_lists import listed_users
from driftcal.evaluation.trial_result import SeedResult
from driftcal.protocols.histories.outside import OUTSIDE
from driftcal.protocols.samples import windows
from driftcal.protocols.samples.sample import Sample, places
from driftcal.protocols.tasks.context import Context
from driftcal.protocols.tasks.metadata import SampleWithIds


class OutsideLists(Component):
    """A file of top-k lists, which is a table or a TREC run."""

    meaning = "lists that another system made"
    paper_text = (
        "The lists named {name} were made by another system, and were neither tuned nor re-ranked "
        "here. A user without such a list scored 0 in accuracy."
    )
    Options = ListsFile
    options: ListsFile
    needs = (Need.CUTOFF,)
    #: The whole file, which is read once for all periods.
    _rows: pl.DataFrame | None = None

    @classmethod
    def nested(cls, axes: dict[str, list[Any]]) -> dict[str, list[Any]]:
        """Outside lists have no grid, so a list of columns or members is one value."""
        return {
            key: [values] if key in ("columns", "member") and isinstance(values[0], str) else values
            for key, values in axes.items()
        }

    def evaluate(
        self, experiment: Experiment, with_ids: SampleWithIds, fold: int, split: str
    ) -> SeedResult | None:
        """Return the lists' metrics in one period, or None if they cannot be measured there."""
        # Without times, the lists are taken to be made just before the newest test period.
        if not self.options.time and (fold, split) != (1, "test"):
            return None
        seed = experiment.study.seeds[0]
        context = experiment.protocol.context(with_ids, OUTSIDE, fold, split, seed)
        if context.task.is_empty:
            return None
        rows = self._rows_before_cutoff(with_ids, experiment.study.windowing)
        lists, has_list, counts = _as_lists(rows, context)
        audience, users = context.task.audience, listed_users(experiment, context)
        return SeedResult(
            split=split,
            seed=seed,
            sample=with_ids.sample,
            listed_users=users,
            lists=lists[np.newaxis, users],  # The plain lists are the only re-ranker setting.
            audience=audience,
            values=experiment.metrics.measure(lists[audience], context)[np.newaxis],
            counts=counts,
            has_list=has_list[audience],
        )

    def _rows_before_cutoff(self, with_ids: SampleWithIds, windowing: Cutting) -> pl.DataFrame:
        """Return the rows of each user's newest list, in the order of users and ranks."""
        clock = with_ids.sample.period_summary["clock"]
        if self._rows is None:
            self._rows = outside_lists.read(self.options, with_ids.ids, clock["zone"])
        rows = self._rows
        if self.options.time:
            rows = windows.before(rows, windowing, clock)
            rows = rows.filter(pl.col("time") == pl.col("time").max().over("user"))
        return rows


def _as_lists(
    rows: pl.DataFrame, context: Context
) -> tuple[np.ndarray, np.ndarray, dict[str, int]]:
    """Return a list for each of the sample's users, which of them have one, and counts of flaws.

    An item that the user has had is taken out, and the later items move up. An item that was
    unknown at the cut-off leaves a gap.
    """
    sample, ids, task = context.with_ids.sample, context.with_ids.ids, context.task
    user = _in_sample(rows["user"], sample.user_codes, len(ids.users))
    item = _in_sample(rows["item"], sample.item_codes, len(ids.items))
    user, item = user[user >= 0], item[user >= 0]
    has_list = np.bincount(user, minlength=context.shape[0]) > 0

    is_hidden = np.zeros(len(user), bool)
    if len(user):
        is_hidden = (item >= 0) & (task.seen[user, item.clip(0)] > 0)
    is_evaluated = np.isin(user, task.audience)
    hidden_items = int((is_hidden & is_evaluated).sum())
    user, item, is_evaluated = user[~is_hidden], item[~is_hidden], is_evaluated[~is_hidden]

    place = np.arange(len(user)) - np.searchsorted(user, user)
    is_shown = place < context.depth
    lists = np.full((context.shape[0], context.depth), NO_ITEM, np.int32)
    lists[user[is_shown], place[is_shown]] = item[is_shown]
    counts = {
        "hidden_items": hidden_items,
        **_from_after_cutoff(rows, sample),
        "unknown_items": int(((place < context.k) & is_evaluated & (item < 0)).sum()),
        "users_without_list": int((~has_list[task.audience]).sum()),
    }
    return lists, has_list, counts


def _in_sample(codes: pl.Series, sample_codes: np.ndarray, dataset_size: int) -> np.ndarray:
    """Return the sample's position for each of the dataset's, or -1 where it has none."""
    # A null stands for an ID that the log lacks. It gets the position one past the dataset's.
    return places(sample_codes, dataset_size + 1)[codes.fill_null(dataset_size).to_numpy()]


def _from_after_cutoff(rows: pl.DataFrame, sample: Sample) -> dict[str, int]:
    """Count the users and items that first appear after the cut-off, which hints at a leak."""
    assert sample.later_users is not None and sample.later_items is not None
    users, items = (rows[column].drop_nulls().unique().to_numpy() for column in ("user", "item"))
    return {
        "later_users": int(np.isin(users, sample.later_users).sum()),
        "later_items": int(np.isin(items, sample.later_items).sum()),
    }
