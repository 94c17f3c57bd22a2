"""All the rows that a recommender knows, and the tasks that it makes of them for its methods."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.compute.sparse import empty
from driftcal.config.events import event_codes
from driftcal.errors import TooLittleDataError
from driftcal.protocols.forward import model_seed
from driftcal.protocols.histories.weighting import weighted_training
from driftcal.protocols.samples.rows import SortedRows
from driftcal.protocols.samples.sample import Sample, Shape
from driftcal.protocols.tasks.context import BlindContext
from driftcal.protocols.tasks.metadata import Metadata
from driftcal.protocols.tasks.past import Past
from driftcal.protocols.tasks.request import NOT_FITTED, NewRows, Request
from driftcal.protocols.tasks.task import BlindTask
from driftcal.seeds import derive
from driftcal.serving.catalogue import Catalogue, ItemFacts
from driftcal.serving.dislikes import Dislikes
from driftcal.serving.id_index import IdIndex
from driftcal.serving.item_totals import ItemTotals
from driftcal.serving.rows import Rows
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
    #: What the numbers of the rows' events stand for.
    event_names: list[str]


class ServedLog:
    """It starts as a `FittedLog`, and grows with each update."""

    def __init__(self, fitted: FittedLog, setting: ServingSetting) -> None:
        self.setting, self.zone, self.history = setting, fitted.zone, setting.build_history()
        self.users = IdIndex(fitted.users)
        self.catalogue = Catalogue(fitted.items)
        self.rows = Rows(fitted.rows, len(fitted.users))
        self.dislikes = Dislikes(fitted.disliked)
        self.totals = self._totals_of(self.rows)

        self.event_names = fitted.event_names
        self._target = event_codes(setting.target, self.event_names, "target")
        self._trained_events = event_codes(
            setting.spec.events, self.event_names, "a model's events"
        )
        #: The same as `rows` and `totals`, for the events that the model trains on.
        self._trained_rows, self._trained_totals = self.rows, self.totals
        if self._trained_events is not None:
            trained = fitted.rows.take(fitted.rows.has_event(self._trained_events))
            if len(trained.user) == 0:
                raise TooLittleDataError("no row has one of the events that it trains on")
            self._trained_rows = Rows(trained, len(fitted.users))
            self._trained_totals = self._totals_of(self._trained_rows)

        #: The rows that have come since the fit, with their IDs, for saving.
        self.later = CheckedRows()
        self._seed = model_seed(setting.seed, _NEXT_PERIOD, self.history)
        self._period_microseconds = setting.horizon * setting.size.microseconds

    def _totals_of(self, rows: Rows) -> ItemTotals:
        size = self.setting.window_size
        return ItemTotals(rows, self.rows, self.catalogue, self.history, size, self.zone)

    def fitted(self) -> FittedLog:
        """Return the log as it was before any update."""
        users = pl.Series("user", self.users.ids[: self.rows.fitted_user_count])
        facts = self.catalogue.facts
        return FittedLog(
            users, facts, self.rows.fitted(), self.dislikes.fitted, self.zone, self.event_names
        )

    @property
    def fitted_shape(self) -> Shape:
        items = self.catalogue.facts.fitted_item_count
        return Shape.of(self.rows.fitted_pairs_by_user, items, len(self.event_names))

    def add(self, rows: CheckedRows) -> NewRows | None:
        """Take in the rows. Return those that the model trains on, or None if all are dislikes."""
        self.later.extend(rows)
        disliked, liked = rows.where(is_disliked=True), rows.where(is_disliked=False)
        self.dislikes.add(disliked.user, disliked.item)
        if not liked.user:
            return None
        users, items = self.users.add(liked.user), self.catalogue.add(liked.item)
        times, events = np.array(liked.time), self._codes_of(liked.event)
        new_rows = self.rows.add(users, items, times, events)
        self.totals.take_in(new_rows)
        if events is None or self._trained_events is None:
            return new_rows
        is_trained = np.isin(events, self._trained_events)
        users, items = list(compress(users, is_trained)), list(compress(items, is_trained))
        new_rows = self._trained_rows.add(users, items, times[is_trained], events[is_trained])
        self._trained_totals.take_in(new_rows)
        return new_rows

    def _codes_of(self, events: list[str]) -> np.ndarray | None:
        """Return the events' numbers. All that the fitted log lacked share the next one."""
        if not self.event_names:
            return None
        code_by_name = {name: code for code, name in enumerate(self.event_names)}
        return np.array([code_by_name.get(name, len(code_by_name)) for name in events], np.uint8)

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
            has_later_rows=self._trained_rows.has_later_rows(users),
            keys=self._keys(users),
            smallest_count_of_all=self._trained_totals.smallest_count,
        )
        request.item_degree = self._trained_totals.item_degree
        request.tie_rank = self._trained_totals.tie_rank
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
        no_rows = Sample(users, np.arange(len(catalogue)), rows.user[:0], rows.item[:0])
        sample = no_rows.with_rows(rows, window)

        training = weighted_training(sample.of_events(self._trained_events), self.history)
        past = trained_past = self._past(rows, window)
        if self._trained_events is not None:
            trained_past = past.rows(rows.has_event(self._trained_events))
        training = replace(training, seed=self._seed, past=lambda: trained_past, metadata=metadata)
        trains_on_all = not self.totals.uses_windows and self._trained_events is None
        known = training.matrix if trains_on_all else sample.pairs()
        if setting.repeats == "allow":
            seen = empty(sample.shape)
        else:
            seen = known if self._target is None else sample.of_events(self._target).pairs()
        disliked = self.dislikes.of_users(users, user_ids, catalogue.index)
        if disliked is not None:
            seen = seen.maximum(disliked)
        task = BlindTask(training, seen, history=known, past=lambda: past)
        return BlindContext(task, setting.top_k, metadata, setting.calibration)

    def _past(self, rows: SortedRows, window: np.ndarray) -> Past:
        return Past(
            **rows._asdict(),
            window=window,
            horizon=self.setting.horizon,
            period_microseconds=self._period_microseconds,
            allows_repeats=self.setting.repeats == "allow",
            target=self._target,
            refresh_microseconds=self.setting.refresh_microseconds,
            event_names=self.event_names,
        )
