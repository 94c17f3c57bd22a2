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
from driftcal.compute.sparse import from_sorted, row_sizes
from driftcal.config.events import event_codes
from driftcal.config.forward import ForwardOptions
from driftcal.config.prepare import Step
from driftcal.config.refresh import require_within_period
from driftcal.errors import DriftcalError
from driftcal.protocols.base import SPLITS, Protocol
from driftcal.protocols.histories.base import ALL, History
from driftcal.protocols.histories.weighting import weighted_training
from driftcal.protocols.reach import FuturePairs, Reach
from driftcal.protocols.samples.sample import Sample, SampleLoader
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
        {
            "min_users",
            "tolerance",
            "verdict",
            "retraining",
            "refresh",
            "ship",
            "available",
            "exclude",
        }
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
        for interval, key in self.options.intervals.items():
            require_within_period(
                interval, self.study.windowing.duration, self.options.horizon, key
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
        # With a target, an item that its user has only looked at may be offered under mask too.
        if not self._allows_repeats and not self.options.target:
            unmet[Need.REPEATS] = "needs repeats: allow, or a target"
        return unmet

    @property
    def _allows_repeats(self) -> bool:
        return self.options.repeats == "allow"

    @property
    def folds(self) -> range:
        return range(1, self.options.folds + 1)

    @property
    def sample_names(self) -> list[str]:
        return [period_name(period) for period in range(self.options.folds + 1)]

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
            yield cutting.with_future(
                timeline, log, steps, self.study.windowing, windows, self.options.target
            )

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
            is_relevant = self._is_relevant(self.future_pairs(sample))
            yield from public_tables.period(sample, log.ids, log.zone, split, is_relevant)

    def sample_name(self, history: History, fold: int, split: str) -> str:
        return period_name(period_of(fold, split))

    def task(self, sample: Sample, history: History, fold: int, split: str, seed: int) -> Task:
        assert sample.future_user is not None and sample.future_item is not None
        assert sample.window is not None
        users, items = sample.shape
        training_seed = model_seed(seed, period_of(fold, split), history)
        known, hidden = sample.pairs(), self._hidden(sample)
        if hidden is None:
            seen = csr_array(sample.shape)
        else:
            seen = hidden.pairs() if self.options.target else known
        relevant, new_item_codes = self._relevant(sample, FuturePairs.of(sample, hidden))
        training = self._training(sample.without_future(), history, training_seed)
        return Task(
            training=training,
            seen=seen,
            history=known,
            recent=np.bincount(sample.item[sample.window == 1], minlength=items),
            active=np.unique(sample.user[sample.window <= self.options.horizon]),
            past=training.past,
            relevant=relevant,
            new_item_codes=new_item_codes,
            calibration_items=from_sorted(
                sample.future_user, sample.future_item, (users, sample.dataset_items)
            ),
            other_targets={"past": known, "window": training.matrix},
            audience=np.flatnonzero(row_sizes(relevant)).astype(np.int32),
        )

    def training_on(
        self, events: list[str], sample: Sample, history: History, seed: int
    ) -> Training:
        codes = event_codes(events, sample.event_names, "a model's events")
        return self._training(sample.without_future().of_events(codes), history, seed)

    def _training(self, sample: Sample, history: History, seed: int) -> Training:
        horizon = self.options.horizon

        def past() -> Past:
            rows, window = sample.all_rows()
            return Past(
                **rows._asdict(),
                window=window,
                horizon=horizon,
                period_microseconds=horizon * self.study.windowing.duration.microseconds,
                allows_repeats=self._allows_repeats,
                target=self._target_codes(sample),
                event_names=sample.event_names,
            )

        return replace(weighted_training(sample, history), seed=seed, past=past)

    # What is hidden, and what is to be found.

    def _target_codes(self, sample: Sample) -> list[int] | None:
        return event_codes(self.options.target, sample.event_names, "target")

    def _hidden(self, sample: Sample) -> Sample | None:
        """Return the rows that hide their item from their user, or None if repeats are allowed."""
        return None if self._allows_repeats else sample.of_events(self._target_codes(sample))

    def future_pairs(self, sample: Sample) -> FuturePairs:
        return FuturePairs.of(sample, self._hidden(sample))

    def reach(self, sample: Sample) -> Reach:
        """Return how many of the pairs of the sample's period a list could hold, and why not."""
        pairs = self.future_pairs(sample)
        return Reach(
            new_users=sample.new_user_pairs,
            repeats=int(pairs.is_hidden.sum()),
            new_items=int(pairs.is_new_item.sum()),
            reachable=int(pairs.is_reachable.sum()),
        )

    def evaluated_users(self, sample: Sample) -> int:
        """Return how many users have something to find in the sample's period."""
        pairs = self.future_pairs(sample)
        return len(np.unique(pairs.user[self._is_relevant(pairs)]))

    def _is_relevant(self, pairs: FuturePairs) -> np.ndarray:
        return ~pairs.is_hidden if self.options.test_rows == "all" else pairs.is_reachable

    def _relevant(self, sample: Sample, pairs: FuturePairs) -> tuple[csr_array, np.ndarray]:
        """Return a task's `relevant` and `new_item_codes`."""
        assert sample.future_item is not None
        users, items = sample.shape
        is_relevant = self._is_relevant(pairs)
        is_new = is_relevant & pairs.is_new_item
        new_item_codes, places_among_new = np.unique(
            sample.future_item[is_new], return_inverse=True
        )
        column = pairs.item.copy()
        column[is_new] = items + places_among_new
        shape = users, items + len(new_item_codes)
        relevant = from_sorted(pairs.user[is_relevant], column[is_relevant], shape)
        return relevant.sorted_indices(), new_item_codes


def model_seed(seed: int, period: int, history: History) -> int:
    """Return the seed of a model that predicts this period, from one of the study's seeds."""
    return derive(seed, period, history.name, "model")


def period_name(period: int) -> str:
    """Return the name of a period's sample."""
    return f"period-{period}"


def period_of(fold: int, split: str) -> int:
    """Return the number of a fold's validation or test period."""
    return fold - 1 if split == "test" else fold
