"""Top-k lists from an outside system, as a table or as a TREC run."""

from typing import Any, Literal, Self

import numpy as np
import polars as pl
from pydantic import model_validator

from driftcal.components import Need
from driftcal.compute.top_k import NO_ITEM
from driftcal.config.datasets import Table
from driftcal.config.windows import Cutting
from driftcal.datasets import outside_lists as reading
from driftcal.models.base import Delivery, Model
from driftcal.protocols.histories.outside import Outside
from driftcal.protocols.samples import windows
from driftcal.protocols.samples.sample import places
from driftcal.protocols.tasks.context import Context


class Lists(Model):
    meaning = "lists that another system made"
    paper_text = (
        "The lists named {name} were made by another system, and were neither tuned nor re-ranked "
        "here. A user without such a list scored 0 in accuracy."
    )

    class Options(Table):
        """With no column named, the file is a TREC run."""

        user: str | None = None
        item: str | None = None
        rank: str | None = None
        score: str | None = None
        decimal: Literal[".", ","] | None = None
        time: str | None = None
        time_format: str | None = None

        @model_validator(mode="after")
        def _complete(self) -> Self:
            is_named = any((self.user, self.item, self.rank, self.score, self.time))
            if is_named and not (self.user and self.item):
                raise ValueError("name both user and item, or no column at all for a TREC run")
            return self

    needs = (Need.CUTOFF,)
    history = Outside()

    @classmethod
    def nested(cls, axes: dict[str, list[Any]]) -> dict[str, list[Any]]:
        """It has no grid, so a list of columns or members is one value."""
        return {
            key: [values] if key in ("columns", "member") and isinstance(values[0], str) else values
            for key, values in axes.items()
        }

    def raw_tables(self) -> list[Table]:
        return [self.options]

    def deliver(self, context: Context, cutting: Cutting, is_newest: bool) -> Delivery | None:
        if not (self.options.time or is_newest):
            return None
        sample, ids, task = context.with_ids.sample, context.with_ids.ids, context.task
        clock = sample.period["clock"]
        rows = reading.read(self.options, ids, clock["zone"])
        if self.options.time:
            rows = windows.before(rows, cutting, clock)
            rows = rows.filter(pl.col("time") == pl.col("time").max().over("user"))
        assert sample.later_users is not None and sample.later_items is not None
        later = {
            f"later_{name}s": int(np.isin(rows[name].drop_nulls().unique().to_numpy(), codes).sum())
            for name, codes in (("user", sample.later_users), ("item", sample.later_items))
        }
        # A position of -1 reads the last place, which is one past the dataset's and so unknown.
        user = places(sample.user_codes, len(ids.users) + 1)[rows["user"].fill_null(-1).to_numpy()]
        item = places(sample.item_codes, len(ids.items) + 1)[rows["item"].fill_null(-1).to_numpy()]
        user, item = user[user >= 0], item[user >= 0]
        has_list = np.bincount(user, minlength=context.shape[0]) > 0
        is_hidden = (item >= 0) & (task.seen[user, item.clip(0)] > 0) if len(user) else user > 0
        is_evaluated = np.isin(user, task.audience)
        counts = {"hidden_items": int((is_hidden & is_evaluated).sum()), **later}
        user, item, is_evaluated = user[~is_hidden], item[~is_hidden], is_evaluated[~is_hidden]
        place = np.arange(len(user)) - np.searchsorted(user, user)
        shown = place < context.depth
        counts["unknown_items"] = int(((place < context.k) & is_evaluated & (item < 0)).sum())
        lists = np.full((context.shape[0], context.depth), NO_ITEM, np.int32)
        lists[user[shown], place[shown]] = item[shown]
        return Delivery(lists, has_list, counts)
