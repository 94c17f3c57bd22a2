"""Replaying a period through a recommender, to measure lists that are refreshed.

The recommender is fitted before the period. At each refresh it takes in all rows so far, by the
same `update` that users call. Each pair of user and item is then judged once, at its first target
row, by the list that its user had at the last refresh before that row.
"""

import logging
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby

import numpy as np
import polars as pl

from driftcal.compute.sparse import empty
from driftcal.config.forward import ForwardOptions
from driftcal.config.refresh import NEVER
from driftcal.config.windows import Size
from driftcal.datasets import prepare
from driftcal.datasets.storage import collect
from driftcal.datasets.zones import TIME
from driftcal.errors import TooLittleDataError
from driftcal.evaluation.study_data import StudyData
from driftcal.models.base import Model
from driftcal.models.registry import MODELS
from driftcal.protocols.forward import period_name
from driftcal.protocols.samples import windows
from driftcal.protocols.samples.cutting import is_target
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.protocols.tasks.training import Training
from driftcal.serving.recommender import Recommender
from driftcal.serving.replay_plan import ReplayPlan, ReplayResults
from driftcal.serving.setting import ServingSetting
from driftcal.serving.update_reader import ReaderSettings
from driftcal.serving.whole_log import as_fitted_log

logger = logging.getLogger(__name__)


def replay_all(
    plan: ReplayPlan, data: StudyData, every: str, only_period: int | None = None
) -> ReplayResults:
    """Return the results of the plan's replays, or of one period's, at a refresh interval."""
    results = ReplayResults(
        row_ndcg=np.full((len(plan.replays), len(data.log.ids.users)), np.nan),
        refuses_updates=np.zeros(len(plan.replays), bool),
    )
    by_period = groupby(enumerate(plan.replays), key=lambda entry: entry[1].period)
    for period_number, replays in by_period:
        if only_period not in (None, period_number):
            continue
        period = ReplayedPeriod(data, data.load_sample(period_name(period_number)))
        for row, replay in replays:
            if every != NEVER and replay.setting.global_rerankers:
                results.refuses_updates[row] = True
                continue
            try:
                recommender = period.recommender(replay.setting.refreshed(every))
            except TooLittleDataError as error:
                logger.warning("period %d, %s: %s", period_number, replay.setting.model.type, error)
                continue
            results.row_ndcg[row] = period.row_ndcg(recommender, every)
            logger.info(
                "replay %d of %d: row_ndcg %.4f",
                row + 1,
                len(plan.replays),
                np.nanmean(results.row_ndcg[row]),
            )
            del recommender  # Or it would stay in memory while the next one is fitted.
    return results


@dataclass
class ReplayedPeriod:
    data: StudyData
    #: All that came before the period, with the period as its future.
    sample: Sample
    #: The model that was fitted last, with its setting less the re-rankers.
    _last_fit: tuple[ServingSetting, Model] | None = None

    def recommender(self, setting: ServingSetting) -> Recommender:
        """Return the setting fitted on the rows before the period."""
        log = self.data.log
        # Like the study's other lists, these may hold items that are unavailable or disliked.
        with_ids = SampleWithIds(self.sample, log.ids, self.data.categories)
        fitted_log = as_fitted_log(with_ids, log.zone, empty(self.sample.shape), ForwardOptions())
        event = "event" if log.event_names else None
        columns = ReaderSettings(
            path="a replay", user="user", item="item", time="time", event=event
        )
        return Recommender.fitted_on(
            fitted_log, setting, columns, partial(self._fit_model, setting)
        )

    def _fit_model(self, setting: ServingSetting, training: Training) -> Model:
        """Return the fitted model, which settings share if they differ only in re-ranking."""
        plain = setting.model_copy(update={"rerankers": []})
        may_change = setting.model.type not in MODELS.built_in  # It may have an `update`.
        if self._last_fit is None or self._last_fit[0] != plain or may_change:
            self._last_fit = None  # So that it is freed before the fit.
            self._last_fit = plain, setting.spec.fit(training)
        return self._last_fit[1]

    def row_ndcg(self, recommender: Recommender, every: str) -> np.ndarray:
        """Return the mean gain of each of the dataset's users, or NaN for one who has no pair.

        A pair gains 1 / log2(rank + 1), or 0 if its item is not in the list.
        """
        judged, rows = self._judged_pairs, self._rows_with_ids
        refresh_times = self._refresh_times(every)
        judged = judged.with_columns(
            refresh=refresh_times.search_sorted(judged["time"], "right") - 1
        )
        rows_before = rows["time"].search_sorted(refresh_times, "left")

        lists, taken_in = [], 0
        # Nobody needs a list in the other intervals, so their rows wait for the next update.
        for (refresh,), pairs in judged.group_by("refresh", maintain_order=True):
            if rows_before[refresh] > taken_in:
                recommender.update(rows[taken_in : rows_before[refresh]])
                taken_in = rows_before[refresh]
            lists.append(recommender.recommend(pairs["user"]).with_columns(refresh=refresh))

        ranked = judged.join(
            pl.concat(lists), on=["refresh", "user", "item"], how="left", maintain_order="left"
        )
        gains = np.nan_to_num(1 / np.log2(ranked["rank"].to_numpy() + 1))
        users, user_count = ranked["user_code"].to_numpy(), len(self.data.log.ids.users)
        pair_counts = np.bincount(users, minlength=user_count)
        return np.bincount(users, gains, user_count) / np.where(pair_counts, pair_counts, np.nan)

    def _refresh_times(self, every: str) -> pl.Series:
        """Return the period's start, and the end of each interval up to its last row."""
        windowing, clock = self.data.experiment.study.windowing, self.sample.period_summary["clock"]
        start = pl.lit(windows.period_start(windowing, clock)).cast(TIME)
        if every == NEVER:
            return pl.select(start).to_series()
        # In the log's zone, a day follows the clocks when they change.
        first = start.dt.convert_time_zone(self.data.log.zone)
        last = pl.col("time").max().dt.convert_time_zone(self.data.log.zone)
        times = pl.datetime_range(first, last, str(Size.of(every))).dt.convert_time_zone("UTC")
        return self._rows.select(times).to_series()

    @cached_property
    def _rows(self) -> pl.DataFrame:
        """The period's rows in the order of time, those of new users and items included."""
        data = self.data
        oldest_window = self.sample.period_summary["clock"]["window"]
        newest_window = oldest_window - data.experiment.forward_options.horizon + 1
        rows = data.timeline.rows.filter(
            pl.col("window").is_between(newest_window, oldest_window),
            prepare.row_condition(data.steps, data.log.zone),
        )
        columns = ["time", "user", "item", *(["event"] if data.log.event_names else [])]
        return collect(rows.select(columns)).sort(columns)

    @cached_property
    def _rows_with_ids(self) -> pl.DataFrame:
        log, rows = self.data.log, self._with_ids(self._rows)
        if log.event_names:
            return rows.with_columns(event=pl.Series(log.event_names).gather(rows["event"]))
        return rows

    @cached_property
    def _judged_pairs(self) -> pl.DataFrame:
        """The known users' pairs but for hidden repeats, in the order of their first rows."""
        sample, experiment = self.sample, self.data.experiment
        assert sample.future_item is not None
        future = experiment.forward.future_pairs(sample)
        pairs = pl.DataFrame({"user": sample.user_codes[future.user], "item": sample.future_item})
        pairs = pairs.filter(~future.is_hidden).cast(pl.UInt32)
        target_rows = self._rows.filter(is_target(experiment.forward_options.target, self.data.log))
        first_rows = target_rows.group_by("user", "item").agg(pl.col("time").min())
        judged = first_rows.join(pairs, on=["user", "item"], how="semi")
        return self._with_ids(judged.sort("time", "user", "item").with_columns(user_code="user"))

    def _with_ids(self, rows: pl.DataFrame) -> pl.DataFrame:
        ids = self.data.log.ids
        return rows.with_columns(ids.users.gather(rows["user"]), ids.items.gather(rows["item"]))
