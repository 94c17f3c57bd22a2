"""The `forward` protocol: train on the past, and test every history on the same future.

A period is `horizon` windows, and periods count back from 0, the newest. Each period has one
sample, which holds all that was known before it, and its own rows as the future. With two folds:

    period    2            1            0
    fold 1                 validation   test
    fold 2    validation   test
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from driftcal.components import Need, Unmet
from driftcal.compute.sparse import from_sorted
from driftcal.config.forward import ForwardOptions
from driftcal.config.prepare import Step
from driftcal.errors import DriftcalError
from driftcal.protocols.base import SPLITS, Protocol
from driftcal.protocols.histories.base import ALL, History
from driftcal.protocols.histories.weighting import weighted_training
from driftcal.protocols.samples.sample import Sample, SampleLoader, places
from driftcal.protocols.tasks.past import Past
from driftcal.protocols.tasks.task import Task
from driftcal.protocols.tasks.training import Training
from driftcal.seeds import derive

if TYPE_CHECKING:
    import polars as pl

    from driftcal.datasets.log import Log
    from driftcal.protocols.samples.timeline import Timeline


class Forward(Protocol):
    Options = ForwardOptions
    options: ForwardOptions
    reported_only = frozenset(
        {"min_users", "tolerance", "verdict", "retraining", "ship", "available", "exclude"}
    )
    needs = (Need.TIMES,)
    has_cutoff = True

    def check(self) -> None:
        super().check()
        if self.study.windowing.anchor == "user":
            raise DriftcalError(
                "protocol: forward cannot use anchor: user, which would train on other "
                "users' futures"
            )

    @property
    def windows_needed(self) -> dict[str, int]:
        needed = super().windows_needed
        if self.options.retraining:
            # The test period, the oldest age, and one window to train on.
            oldest_age = max(self.options.retraining.ages)
            needed["retraining.ages"] = self.options.horizon + oldest_age + 1
        return needed

    @cached_property
    def unmet(self) -> Unmet:
        unmet = super().unmet
        if not self._allows_repeats:
            unmet[Need.REPEATS] = "needs repeats: allow"
        return unmet

    @property
    def _allows_repeats(self) -> bool:
        return self.options.repeats == "allow"

    @property
    def folds(self) -> range:
        return range(1, self.options.folds + 1)

    @property
    def sample_names(self) -> list[str]:
        return [f"period-{period}" for period in range(self.options.folds + 1)]

    @property
    def split_table_names(self) -> list[str]:
        return [f"splits/fold-{fold}" for fold in self.folds]

    def cut(
        self, job: str, timeline: "Timeline", log: "Log", steps: list[Step]
    ) -> Iterator[Sample]:
        from driftcal.protocols.samples import cutting

        horizon, periods = self.options.horizon, len(self.sample_names)
        timeline.require(
            horizon * periods + 1, "horizon × (folds + 1), with one window to train on,"
        )
        for period in range(periods):
            windows = range(period * horizon + 1, (period + 1) * horizon + 1)
            yield cutting.with_future(timeline, log, steps, self.study.windowing, windows)

    def split_tables(
        self, job: str, load_sample: SampleLoader, log: "Log"
    ) -> Iterator[Iterable["pl.DataFrame"]]:
        for fold in self.folds:
            yield self._fold_rows(fold, load_sample, log)

    def _fold_rows(
        self, fold: int, load_sample: SampleLoader, log: "Log"
    ) -> Iterator["pl.DataFrame"]:
        from driftcal.protocols.samples import public_tables

        for split in SPLITS:
            sample = load_sample(self.sample_name(ALL, fold, split))
            is_relevant = self._is_relevant(sample)
            yield from public_tables.period(sample, log.ids, log.zone, split, is_relevant)

    def sample_name(self, history: History, fold: int, split: str) -> str:
        return f"period-{_period(fold, split)}"

    def task(self, sample: Sample, history: History, fold: int, split: str, seed: int) -> Task:
        assert sample.future_user is not None and sample.future_item is not None
        assert sample.window is not None
        users, items = sample.shape
        training_seed = model_seed(seed, _period(fold, split), history)
        known = from_sorted(sample.user, sample.item, sample.shape)
        is_relevant = self._is_relevant(sample)
        relevant_user = sample.future_user[is_relevant]
        relevant_item = _future_items(sample)[is_relevant]
        return Task(
            training=self._training(sample.without_future(), history, training_seed),
            seen=csr_array(sample.shape) if self._allows_repeats else known,
            history=known,
            recent=np.bincount(sample.item[sample.window == 1], minlength=items),
            active=np.unique(sample.user[sample.window <= self.options.horizon]),
            relevant=from_sorted(relevant_user, relevant_item, sample.shape),
            calibration_items=from_sorted(
                sample.future_user, sample.future_item, (users, sample.dataset_items)
            ),
            audience=np.unique(relevant_user),
        )

    def _training(self, sample: Sample, history: History, seed: int) -> Training:
        horizon, allows_repeats = self.options.horizon, self._allows_repeats
        period_microseconds = horizon * self.study.windowing.duration.microseconds

        def past() -> Past:
            user, item, time, window = sample.all_rows()
            return Past(user, item, time, window, horizon, period_microseconds, allows_repeats)

        return replace(weighted_training(sample, history), seed=seed, past=past)

    def _is_relevant(self, sample: Sample) -> np.ndarray:
        """Return which pairs of the future a list could hold, and so count as hits."""
        assert sample.future_user is not None
        item = _future_items(sample)
        is_candidate = item >= 0
        if self._allows_repeats or len(sample.user) == 0:
            return is_candidate
        # Each pair becomes one number. The known ones are sorted, so a binary search finds them.
        known = sample.user.astype(np.int64) * sample.shape[1] + sample.item
        future = sample.future_user.astype(np.int64) * sample.shape[1] + item
        nearest_known = known[np.searchsorted(known, future).clip(max=len(known) - 1)]
        return is_candidate & (nearest_known != future)


def model_seed(seed: int, period: int, history: History) -> int:
    """Return the seed of a model that predicts this period, from one of the study's seeds."""
    return derive(seed, period, history.name, "model")


def _period(fold: int, split: str) -> int:
    return fold - 1 if split == "test" else fold


def _future_items(sample: Sample) -> np.ndarray:
    """Return the sample's position of each item of the future, or -1 for a new item."""
    return places(sample.item_codes, sample.dataset_items)[sample.future_item]
