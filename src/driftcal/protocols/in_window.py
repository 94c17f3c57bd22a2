"""Lin et al.'s protocol: each window length is a sample of its own, split at random by user."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from driftcal.components import Need
from driftcal.protocols.base import Protocol
from driftcal.protocols.histories.window import Window
from driftcal.protocols.holdout import TEST, TRAIN, VALIDATION, Holdout
from driftcal.protocols.samples.sample import Sample, SampleLoader

if TYPE_CHECKING:
    import polars as pl

    from driftcal.datasets.log import Log


class InWindow(Holdout):
    needs = (Need.TIMES,)
    cites = ("lin2024",)
    refits = False

    def check(self) -> None:
        Protocol.check(self)

    @property
    def parts(self) -> list[str]:
        return list(map(str, self.study.windowing.lengths))

    @property
    def sample_names(self) -> list[str]:
        return ["window-{part}"]

    @property
    def record_names(self) -> list[str]:
        return ["windows/{part}", "splits/window-{part}"]

    def records(
        self, part: str, load_sample: SampleLoader, log: "Log"
    ) -> Iterator[Iterable["pl.DataFrame"]]:
        from driftcal.protocols.samples import public_tables

        history = Window(int(part))
        yield public_tables.rows(load_sample(history.name), log.ids, log.zone)
        yield self._splits(load_sample(history.name), history, log)

    def split(self, sample: Sample, random: np.random.Generator) -> np.ndarray:
        """8:1:1 a user. Under ten rows, test and then validation get one if training keeps one."""
        rows = len(sample.user)
        counts = np.bincount(sample.user, minlength=sample.shape[0])
        tested = np.maximum(counts // 10, counts >= 2)[sample.user]
        validated = np.maximum(counts // 10, counts >= 3)[sample.user]
        lots = sample.user.astype(np.int64) << 32 | random.integers(0, 1 << 32, rows)
        place = np.empty(rows, np.int64)
        place[np.argsort(lots, kind="stable")] = (
            np.arange(rows) - (counts.cumsum() - counts)[sample.user]
        )
        return np.select(
            [place < tested, place < tested + validated], [TEST, VALIDATION], TRAIN
        ).astype(np.int8)
