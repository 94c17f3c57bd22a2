"""All the rows that a recommender knows, and the tasks that it makes of them for its methods."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.compute.sparse import empty, from_sorted
from driftcal.protocols.forward import model_seed
from driftcal.protocols.histories.weighting import weighted_training
from driftcal.protocols.samples.sample import Sample, Shape
from driftcal.protocols.tasks.context import BlindContext
from driftcal.protocols.tasks.metadata import Metadata
from driftcal.protocols.tasks.past import Past, is_last_of_pair
from driftcal.protocols.tasks.request import NOT_FITTED, NewRows, Request
from driftcal.protocols.tasks.task import BlindTask
from driftcal.seeds import derive
from driftcal.serving.catalogue import Catalogue, ItemFacts
from driftcal.serving.dislikes import Dislikes
from driftcal.serving.id_index import IdIndex
from driftcal.serving.item_totals import ItemTotals
from driftcal.serving.rows import Rows, SortedRows
from driftcal.serving.setting import ServingSetting
from driftcal.serving.update_reader import CheckedRows

#: A study numbers its periods back from 0, and derives seeds from that. This one is the next.
_NEXT_PERIOD = -1


class FittedLog(NamedTuple):
    """What a recommender is fitted on. Each user has a row, and so has each of the fitted items."""

    #: In the order of their IDs.
    users: pl.Series
    items: ItemFacts
    rows: SortedRows
    #: Users by fitted items: what was rated below `min_rating`.
    disliked: csr_array
    zone: str


class ServedLog:
    """It starts as a `FittedLog`, and grows with each update."""

    def __init__(self, fitted: FittedLog, setting: ServingSetting) -> None:
        self.setting, self.zone, self.history = setting, fitted.zone, setting.build_history()
        self.users = IdIndex(fitted.users)
        self.catalogue = Catalogue(fitted.items)
        self.rows = Rows(fitted.rows)
        self.dislikes = Dislikes(fitted.disliked)
        self.totals = ItemTotals(
            self.rows, self.catalogue, self.history, setting.window_size, self.zone
        )
        #: The rows that have come since the fit, with their IDs, for saving.
        self.later = CheckedRows()
        self._seed = model_seed(setting.seed, _NEXT_PERIOD, self.history)
        self._period_microseconds = setting.horizon * setting.size.microseconds

    def fitted(self) -> FittedLog:
        """Return the log as it was before any update."""
        users = pl.Series("user", self.users.ids[: self.rows.fitted_user_count])
        facts = self.catalogue.facts
        return FittedLog(users, facts, self.rows.fitted(), self.dislikes.fitted, self.zone)

    @property
    def fitted_shape(self) -> Shape:
        return Shape.of(self.rows.fitted_pairs_by_user, self.catalogue.facts.fitted_item_count)

    def add(self, rows: CheckedRows) -> NewRows | None:
        """Take in the rows. Return those that are no dislikes, if there are any."""
        self.later.extend(rows)
        disliked, liked = rows.where(is_disliked=True), rows.where(is_disliked=False)
        self.dislikes.add(disliked.user, disliked.item)
        if not liked.user:
            return None
        users, items = self.users.add(liked.user), self.catalogue.add(liked.item)
        new_rows = self.rows.add(users, items, np.array(liked.time))
        self.totals.take_in(new_rows)
        return new_rows

    def context_of_all(self) -> BlindContext:
        """Return the context of all users, as a study gives it to a model and a re-ranker."""
        users = np.arange(len(self.users))
        rows = self.rows.of_users(users)
        window = self.totals.windows(rows.time)
        context = self._context(users, rows, window)
        context.task.training.unavailable = self.catalogue.unavailable()
        context.task.recent = self.totals.recent_users(1)
        context.task.active = np.unique(rows.user[window <= self.setting.horizon])
        return context

    def request_for(
        self, users: np.ndarray, is_fitted: np.ndarray, fitted_item_count: int
    ) -> tuple[BlindContext, Request]:
        """Return the context of some users alone, and the request that is its training.

        `is_fitted` says which users had something to train on when the model last saw all rows, and
        `fitted_item_count` is the number of items then.
        """
        rows = self.rows.of_users(users)
        window = np.ones(len(rows.time), np.int32)  # Counting windows is slow, and may be needless.
        if self.totals.uses_windows:
            window = self.totals.windows(rows.time)
        context = self._context(users, rows, window)

        was_fitted = (users < len(is_fitted)) & is_fitted.take(users, mode="clip")
        request = Request(
            **vars(context.task.training),
            users_in_fit=np.where(was_fitted, users, NOT_FITTED),
            fitted_item_count=fitted_item_count,
            has_later_rows=self.rows.has_later_rows(users),
            keys=self._keys(users),
            smallest_count_of_all=self.totals.smallest_count,
        )
        request.item_degree, request.tie_rank = self.totals.item_degree, self.totals.tie_rank
        context.task.training = request
        return context, request

    def _keys(self, users: np.ndarray) -> np.ndarray:
        """A later user's number depends on who came before them, so their key is from their ID."""
        keys = users.copy()
        for place in np.flatnonzero(users >= self.rows.fitted_user_count):
            keys[place] = derive(self.users.ids[users[place]])
        return keys

    def _context(self, users: np.ndarray, rows: SortedRows, window: np.ndarray) -> BlindContext:
        setting, catalogue = self.setting, self.catalogue
        user_ids = [self.users.ids[user] for user in users.tolist()]
        metadata = Metadata(pl.Series("user", user_ids), catalogue.ids, catalogue.categories)
        allows_repeats = setting.repeats == "allow"
        past = Past(*rows, window, setting.horizon, self._period_microseconds, allows_repeats)

        sample = _sample(rows, window, users, len(catalogue))
        training = weighted_training(sample, self.history)
        training = replace(training, seed=self._seed, past=lambda: past, metadata=metadata)
        known = training.matrix
        if self.totals.uses_windows:
            known = from_sorted(sample.user, sample.item, sample.shape)
        seen = empty(sample.shape) if allows_repeats else known
        disliked = self.dislikes.of_users(users, user_ids, catalogue.index)
        if disliked is not None:
            seen = seen.maximum(disliked)
        task = BlindTask(training, seen, history=known)
        return BlindContext(task, setting.top_k, metadata, setting.calibration)


def _sample(rows: SortedRows, window: np.ndarray, users: np.ndarray, item_count: int) -> Sample:
    """Return the rows as pairs at their last time, and the earlier rows of each pair."""
    is_last = is_last_of_pair(rows.user, rows.item)
    last, earlier = np.flatnonzero(is_last), np.flatnonzero(~is_last)
    return Sample(
        user_codes=users,
        item_codes=np.arange(item_count),
        user=rows.user[last],
        item=rows.item[last],
        time=rows.time[last],
        window=window[last],
        repeat_pair=np.searchsorted(last, earlier),
        repeat_time=rows.time[earlier],
        repeat_window=window[earlier],
    )
