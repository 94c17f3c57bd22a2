"""A fitted recommender, which makes lists, takes in new rows, and can be saved and loaded."""

import os
import threading
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from driftcal.compute.top_k import NO_ITEM
from driftcal.counting import counted, first_few, listed
from driftcal.datasets.zones import from_microseconds
from driftcal.errors import DriftcalError
from driftcal.limits import MAX_TOP_K
from driftcal.models.base import Model
from driftcal.protocols.tasks.training import Training
from driftcal.readers import data_warnings
from driftcal.serving import folder
from driftcal.serving.fitted_methods import FittedMethods
from driftcal.serving.given_ids import given_ids
from driftcal.serving.id_index import UNKNOWN
from driftcal.serving.lists import ScoredLists, fallback_lists
from driftcal.serving.served_log import FittedLog, ServedLog
from driftcal.serving.setting import ServingSetting
from driftcal.serving.update_reader import CheckedRows, ReaderSettings, UpdateReader

#: A row may be dated so far ahead of this machine's clock, since zones are easily confused.
_CLOCK_TOLERANCE = timedelta(days=1)
#: A made-up log may lie in the future itself, so a row may also be so far ahead of its last one.
_MOST_WINDOWS_AHEAD = 3


class Recommender:
    """A model and its re-rankers, with the rows that they were fitted on or have taken in since.

        recommender = driftcal.Recommender.load("results/decide/deploy/model")
        recommender.update(todays_rows)
        recommender.recommend(["u17", "a stranger"], k=10)

    Several threads may share one. They take turns.
    """

    def __init__(
        self, log: ServedLog, methods: FittedMethods, reader_settings: ReaderSettings
    ) -> None:
        """Users get one from `load`, or from `driftcal.fit_recommender`."""
        self.log, self.methods = log, methods
        self._reader = UpdateReader(reader_settings, log.zone)
        self._lock = threading.Lock()

    @classmethod
    def fitted_on(
        cls,
        fitted_log: FittedLog,
        setting: ServingSetting,
        reader_settings: ReaderSettings,
        fit_model: Callable[[Training], Model] | None = None,
    ) -> "Recommender":
        """Fit the setting. Updates will be read by the `reader_settings`.

        A caller that has fitted the same model before can pass `fit_model`, which then returns it.
        """
        log = ServedLog(fitted_log, setting)
        return cls(log, FittedMethods.fit(log, fit_model or setting.spec.fit), reader_settings)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Recommender":
        """Return the recommender that `save` or the target `recommend` has written to a folder."""
        saved = folder.read(Path(path).expanduser())
        log = ServedLog(saved.log, saved.setting)
        with data_warnings.collected() as texts:
            methods = FittedMethods.from_arrays(log, saved.arrays)
        data_warnings.warn(texts)
        recommender = cls(log, methods, saved.reader_settings)
        recommender._take_in(saved.later)
        return recommender

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the recommender to a folder, with the rows that it has taken in."""
        with self._lock:
            log = self.log
            saved = folder.Saved(
                log.setting, self._reader.settings, log.fitted(), log.later, self.methods.arrays
            )
            folder.write(Path(path).expanduser(), saved)

    @property
    def settings(self) -> dict[str, Any]:
        """The model, the history and the re-rankers, with all that they were fitted with."""
        return self.log.setting.dump()

    @property
    def last_time(self) -> datetime:
        """The time of the newest row that it knows, in the dataset's zone."""
        return from_microseconds(self.log.rows.last_time, self.log.zone)

    def __repr__(self) -> str:
        log, setting = self.log, self.log.setting
        methods = [f"{setting.model.type} on {log.history.phrase(setting.size)}"]
        methods += [reranker.type for reranker in setting.rerankers]
        return (
            f"<Recommender: {', then '.join(methods)}; {counted(len(log.users), 'user')}, "
            f"{counted(len(log.catalogue), 'item')}, rows up to {self.last_time:%Y-%m-%d %H:%M}>"
        )

    def recommend(
        self,
        users: Iterable[object] | str | int | None = None,
        k: int | None = None,
        *,
        exclude: Iterable[object] | None = None,
        available: Iterable[object] | None = None,
    ) -> pl.DataFrame:
        """Return a list of `k` items for each user, as the columns user, rank, item and score.

        `score` is the model's, so after re-ranking it need not fall with the rank. The defaults are
        all known users, and the `top_k` of the fit. A user who has no rows gets the fallback list.
        The lists hold no item of `exclude`, and only items of `available`. Those two narrow what
        the config's keys of the same names allow.
        """
        k = self._checked_length(k)
        user_ids = None if users is None else list(dict.fromkeys(given_ids(users, "users")))
        excluded = None if exclude is None else given_ids(exclude, "exclude")
        allowed = None if available is None else given_ids(available, "available")
        if excluded or allowed is not None:
            self.methods.require_per_user_reranking("take a call's own exclude or available")
        with self._lock:
            if user_ids is None:
                user_ids = self.log.users.ids
            lists = self._lists(user_ids, k, self.log.catalogue.unavailable(excluded, allowed))
            return self._as_frame(user_ids, lists)

    def _checked_length(self, k: object) -> int:
        top_k = self.log.setting.top_k
        if k is None:
            return top_k
        if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= int(k) <= MAX_TOP_K:
            raise DriftcalError(f"k must be a whole number from 1 to {MAX_TOP_K:,}, not {k!r}")
        if int(k) > top_k:
            self.methods.require_per_user_reranking(
                f"make lists of more than {counted(top_k, 'item')}"
            )
        return int(k)

    def _lists(self, user_ids: list[str], k: int, unavailable: np.ndarray) -> ScoredLists:
        users = np.array(self.log.users.numbers(user_ids), np.int64)
        lists = ScoredLists.empty(len(users), k)
        known, strangers = np.flatnonzero(users != UNKNOWN), np.flatnonzero(users == UNKNOWN)
        if len(known):
            lists.fill(known, self.methods.lists(users[known], k, unavailable))
        if len(strangers):
            stranger_ids = [user_ids[place] for place in strangers]
            lists.fill(strangers, fallback_lists(self.log, stranger_ids, k, unavailable))
        return lists

    def _as_frame(self, user_ids: list[str], lists: ScoredLists) -> pl.DataFrame:
        rows, places = np.nonzero(lists.items != NO_ITEM)
        items, item_ids = lists.items[rows, places], self.log.catalogue.index.ids
        # For a few lists, Python picks the IDs far sooner than polars would.
        columns = [
            pl.Series("user", [user_ids[row] for row in rows.tolist()], pl.String),
            pl.Series("rank", (places + 1).astype(np.int32)),
            pl.Series("item", [item_ids[item] for item in items.tolist()], pl.String),
            pl.Series("score", lists.scores[rows, places]),
        ]
        return pl.DataFrame(columns)

    def update(self, rows: Any) -> None:
        """Take in a polars or pandas frame of user, item and time. Bad rows change nothing.

        It must have the event too, if the dataset has an event column. It may also have a rating,
        and the columns that the dataset's `where` names. The dataset's conditions on those then
        hold. A time with no zone is in the dataset's zone.
        """
        self.methods.require_per_user_reranking("take in new rows")
        with data_warnings.collected() as texts:
            checked = self._reader.read(rows)
            self._warn_of_unknown_events(checked)
        data_warnings.warn(texts)
        with self._lock:
            self._refuse_stray_time(checked)
            self._take_in(checked)

    def _warn_of_unknown_events(self, rows: CheckedRows) -> None:
        known = self.log.event_names
        if unknown := sorted(set(rows.event).difference(known)):
            data_warnings.add_warning(
                f"The fitted log has no event {first_few(list(map(repr, unknown)), 5)}, but only "
                f"{listed(list(map(repr, known)))}. Such rows are taken in, but they are neither "
                "under target nor under a model's events."
            )

    def _refuse_stray_time(self, rows: CheckedRows) -> None:
        """Raise an error for a time in the future, which would make all other rows old."""
        newest = max(rows.time, default=self.log.rows.last_time)
        windows_ahead = (newest - self.log.rows.last_time) / self.log.setting.size.microseconds
        is_in_future = newest > 1e6 * (datetime.now(UTC) + _CLOCK_TOLERANCE).timestamp()
        if is_in_future and windows_ahead > _MOST_WINDOWS_AHEAD:
            raise DriftcalError(
                f"the time {np.datetime64(newest, 'us').astype('datetime64[D]')} lies in the "
                f"future, and far beyond the rest of the log, which ends on "
                f"{self.last_time:%Y-%m-%d}. Correct it, or leave its row out"
            )

    def _take_in(self, rows: CheckedRows) -> None:
        if rows.user:
            self.methods.take_in(self.log.add(rows))
