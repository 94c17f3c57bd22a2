"""The `forward` protocol: train on the past, and test every history setting on one future."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from driftcal.components import Need, Unmet
from driftcal.compute.sparse import from_sorted, with_values
from driftcal.config.datasets import Step
from driftcal.config.forward import ForwardOptions
from driftcal.errors import DriftcalError
from driftcal.protocols.base import SPLITS, Protocol
from driftcal.protocols.histories.base import ALL, History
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
        ages = self.options.retraining.ages if self.options.retraining else []
        aged = {"retraining.ages": self.options.horizon + ages[-1] + 1} if ages else {}
        return super().windows_needed | aged

    @cached_property
    def unmet(self) -> Unmet:
        masks = {Need.REPEATS: "needs repeats: allow"} if self.options.repeats == "mask" else {}
        return super().unmet | masks

    @property
    def folds(self) -> range:
        return range(1, self.options.folds + 1)

    @property
    def sample_names(self) -> list[str]:
        return [f"period-{period}" for period in range(self.options.folds + 1)]

    @property
    def record_names(self) -> list[str]:
        return [f"splits/fold-{fold}" for fold in self.folds]

    def cut(
        self, part: str, timeline: "Timeline", log: "Log", steps: list[Step]
    ) -> Iterator[Sample]:
        from driftcal.protocols.samples import cutting

        horizon = self.options.horizon
        needed = horizon * len(self.sample_names) + 1
        timeline.require(needed, "horizon × (folds + 1), with one window to train on,")
        for period in range(len(self.sample_names)):
            first, last = period * horizon + 1, (period + 1) * horizon
            yield cutting.before(timeline, log, steps, self.study.windowing, first, last)

    def records(
        self, part: str, load_sample: SampleLoader, log: "Log"
    ) -> Iterator[Iterable["pl.DataFrame"]]:
        return (self._periods(fold, load_sample, log) for fold in self.folds)

    def _periods(
        self, fold: int, load_sample: SampleLoader, log: "Log"
    ) -> Iterator["pl.DataFrame"]:
        from driftcal.protocols.samples import public_tables

        for split in SPLITS:
            sample = load_sample(self.sample_name(ALL, fold, split))
            yield from public_tables.period(
                sample, log.ids, log.zone, split, self._is_relevant(sample)
            )

    def sample_name(self, history: History, fold: int, split: str) -> str:
        return f"period-{_period(fold, split)}"

    def task(self, sample: Sample, history: History, fold: int, split: str, seed: int) -> Task:
        assert sample.future_user is not None and sample.future_item is not None
        assert sample.window is not None
        seed = derive(seed, _period(fold, split), history.name, "model")
        known = from_sorted(sample.user, sample.item, sample.shape)
        hit = self._is_relevant(sample)
        item = places(sample.item_codes, sample.dataset_items)[sample.future_item[hit]]
        return Task(
            training=self._training(sample.without_future(), history, seed),
            seen=csr_array(sample.shape) if self.options.repeats == "allow" else known,
            relevant=from_sorted(sample.future_user[hit], item, sample.shape),
            consumed=from_sorted(
                sample.future_user, sample.future_item, (sample.shape[0], sample.dataset_items)
            ),
            history=known,
            audience=np.unique(sample.future_user[hit]),
            recent=np.bincount(sample.item[sample.window == 1], minlength=sample.shape[1]),
            active=np.unique(sample.user[sample.window <= self.options.horizon]),
        )

    def _training(self, sample: Sample, history: History, seed: int) -> Training:
        assert sample.window is not None and sample.time is not None
        assert sample.repeat_pair is not None and sample.repeat_window is not None
        latest, earlier = (_weights(history, one) for one in (sample.window, sample.repeat_window))
        counts = latest + np.bincount(sample.repeat_pair, earlier, len(latest))
        rows = slice(None) if latest.all() else np.flatnonzero(latest)
        matrix = from_sorted(sample.user[rows], sample.item[rows], sample.shape, latest[rows])
        horizon, allows = self.options.horizon, self.options.repeats == "allow"
        period = 1e6 * horizon * self.study.windowing.duration.seconds
        return Training(
            matrix,
            seed,
            times=sample.time[rows],
            repeated=with_values(matrix, counts[rows]),
            past=lambda: Past(
                *sample.all_rows(), horizon=horizon, period=period, allows_repeats=allows
            ),
        )

    def _is_relevant(self, sample: Sample) -> np.ndarray:
        """Which pairs of the future are candidates and, unless repeats are allowed, new."""
        assert sample.future_user is not None
        item = places(sample.item_codes, sample.dataset_items)[sample.future_item]
        if self.options.repeats == "allow" or len(sample.user) == 0:
            return item >= 0
        known = sample.user.astype(np.int64) * sample.shape[1] + sample.item
        wanted = sample.future_user.astype(np.int64) * sample.shape[1] + item
        nearest = known[np.searchsorted(known, wanted).clip(max=len(known) - 1)]
        return (item >= 0) & (nearest != wanted)


def _period(fold: int, split: str) -> int:
    """Periods count back from 0, the newest. A fold's test period is the validation of the next."""
    return fold - (split == "test")


def _weights(history: History, window: np.ndarray) -> np.ndarray:
    weights = history.weights(window)
    return np.ones(len(window)) if weights is None else weights.astype(np.float64)
