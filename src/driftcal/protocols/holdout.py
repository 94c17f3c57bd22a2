"""The base class of the protocols that hold out single rows, whatever their time."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import from_sorted
from driftcal.config.prepare import Step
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
    """A subclass needs only `split`. It is given the whole log as one sample."""

    def split(self, sample: Sample, random: np.random.Generator) -> np.ndarray:
        """Return for each of the sample's rows 0 to train on it, 1 to validate or 2 to test."""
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
    def split_table_names(self) -> list[str]:
        return ["splits/all"]

    def cut(
        self, job: str, timeline: "Timeline", log: "Log", steps: list[Step]
    ) -> Iterator[Sample]:
        from driftcal.protocols.samples import cutting

        length = int(job) if job else None  # Under `in_window`, a job is named by its length.
        yield cutting.newest(timeline, log.ids, length)

    def split_tables(
        self, job: str, load_sample: SampleLoader, log: "Log"
    ) -> Iterator[Iterable["pl.DataFrame"]]:
        yield self._split_rows(load_sample(ALL.name), ALL, log)

    def _split_rows(self, sample: Sample, history: History, log: "Log") -> Iterator["pl.DataFrame"]:
        from driftcal.protocols.samples import public_tables

        for seed in self.study.seeds:
            parts = self.row_parts(sample, history, seed)
            yield from public_tables.held_out(sample, log.ids, seed, parts, PART_NAMES)

    def row_parts(self, sample: Sample, history: History, seed: int) -> np.ndarray:
        """Return what `split` gives for that seed."""
        return self.split(sample, np.random.default_rng(derive(seed, history.name, "split")))

    def sample_name(self, history: History, fold: int, split: str) -> str:
        return history.name

    def task(self, sample: Sample, history: History, fold: int, split: str, seed: int) -> Task:
        part = self.row_parts(sample, history, seed)  # TRAIN, VALIDATION or TEST for each row.

        def matrix(is_kept: np.ndarray) -> csr_array:
            return from_sorted(sample.user[is_kept], sample.item[is_kept], sample.shape)

        if split == "test" and self.refits:
            is_trained_on, purpose = part != TEST, "refit"
        else:
            is_trained_on, purpose = part == TRAIN, "model"
        training = Training(
            matrix=matrix(is_trained_on),
            seed=derive(seed, history.name, purpose),
            times=None if sample.time is None else sample.time[is_trained_on],
        )
        if split == "test":
            seen, relevant = matrix(part != TEST), matrix(part == TEST)
        else:
            seen, relevant = training.matrix, matrix(part == VALIDATION)
        return Task(
            training=training,
            seen=seen,
            history=training.matrix,
            relevant=relevant,
            calibration_items=sample.user_items(),
            other_targets={"past": seen, "test": relevant},
            audience=np.arange(sample.shape[0]),
            precision_over_all=self.tuning_metric == "precision",
        )
