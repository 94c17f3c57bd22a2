"""What the protocols that hold out single rows share. As it stands, it splits the whole log."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import from_sorted
from driftcal.config.datasets import Step
from driftcal.errors import DriftcalError
from driftcal.protocols.base import Protocol
from driftcal.protocols.histories.base import ALL, History
from driftcal.protocols.samples.sample import Sample, SampleLoader
from driftcal.protocols.tasks.task import Task
from driftcal.protocols.tasks.training import Training
from driftcal.seeds import derive

if TYPE_CHECKING:
    import polars as pl

    from driftcal.datasets.log import Log
    from driftcal.protocols.samples.timeline import Timeline

PART_NAMES = ("train", "validation", "test")
TRAIN, VALIDATION, TEST = range(3)


class Holdout(Protocol):
    def split(self, sample: Sample, random: np.random.Generator) -> np.ndarray:
        """For each of the sample's rows, 0 to train on it, 1 to validate or 2 to test."""
        raise NotImplementedError

    def check(self) -> None:
        if self.study.windows:
            raise DriftcalError(
                f"windows has no meaning under protocol: {self.study.protocol}, which uses the "
                "whole log"
            )

    @property
    def sample_names(self) -> list[str]:
        return ["all"]

    @property
    def record_names(self) -> list[str]:
        return ["splits/all"]

    def cut(
        self, part: str, timeline: "Timeline", log: "Log", steps: list[Step]
    ) -> Iterator[Sample]:
        from driftcal.protocols.samples import cutting

        yield cutting.newest(timeline, log.ids, int(part) if part else None)

    def records(
        self, part: str, load_sample: SampleLoader, log: "Log"
    ) -> Iterator[Iterable["pl.DataFrame"]]:
        yield self._splits(load_sample(ALL.name), ALL, log)

    def _splits(self, sample: Sample, history: History, log: "Log") -> Iterator["pl.DataFrame"]:
        from driftcal.protocols.samples import public_tables

        for seed in self.study.seeds:
            parts = self.row_parts(sample, history, seed)
            yield from public_tables.held_out(sample, log.ids, seed, parts, PART_NAMES)

    def row_parts(self, sample: Sample, history: History, seed: int) -> np.ndarray:
        return self.split(sample, np.random.default_rng(derive(seed, history.name, "split")))

    def sample_name(self, history: History, fold: int, split: str) -> str:
        return history.name

    def task(self, sample: Sample, history: History, fold: int, split: str, seed: int) -> Task:
        part, is_test = self.row_parts(sample, history, seed), split == "test"

        def matrix(rows: np.ndarray) -> csr_array:
            return from_sorted(sample.user[rows], sample.item[rows], sample.shape)

        refits = is_test and self.refits
        rows = part != TEST if refits else part == TRAIN
        training = Training(
            matrix(rows),
            derive(seed, history.name, "refit" if refits else "model"),
            times=None if sample.time is None else sample.time[rows],
        )
        return Task(
            training=training,
            seen=matrix(part != TEST) if is_test else training.matrix,
            relevant=matrix(part == (TEST if is_test else VALIDATION)),
            consumed=sample.profiles(),
            history=training.matrix,
            audience=np.arange(sample.shape[0]),
            precision_over_all=self.tuning_metric == "precision",
        )
