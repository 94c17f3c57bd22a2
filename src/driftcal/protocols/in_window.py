"""Lin et al.'s protocol: each window length is a sample of its own, split at random by user."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from driftcal.components import Need
from driftcal.data.sample import Sample
from driftcal.experiment.protocol import Figure, Protocol, Samples
from driftcal.histories.window import Window
from driftcal.protocols.holdout import TEST, TRAIN, VALIDATION, Holdout

if TYPE_CHECKING:
    import polars as pl

    from driftcal.analysis.findings import Findings, Results
    from driftcal.data.log import Log


class InWindow(Holdout):
    needs = (Need.TIMES,)
    cites = ("lin2024",)
    refits = False

    @property
    def method(self) -> str:
        size, lengths = self.study.cut.step, self.study.cut.lengths
        return (
            f"The newest {lengths[0] * size.number} to {size.phrase(lengths[-1])} of the log, in "
            f"{len(lengths)} lengths, were each split at random by user, 8:1:1 into training, "
            "validation and test rows."
            if len(lengths) > 1
            else f"The newest {size.phrase(lengths[0])} of the log were split at random by user, "
            "8:1:1 into training, validation and test rows."
        )

    def check(self) -> None:
        Protocol.check(self)

    @property
    def parts(self) -> list[str]:
        return list(map(str, self.study.cut.lengths))

    @property
    def sample_names(self) -> list[str]:
        return ["window-{part}"]

    @property
    def record_names(self) -> list[str]:
        return ["windows/{part}", "splits/window-{part}"]

    def records(
        self, part: str, samples: Samples, log: "Log"
    ) -> Iterator[Iterable["pl.DataFrame"]]:
        from driftcal.data import named

        history = Window(int(part))
        yield named.rows(samples(history.name), log.ids, log.zone)
        yield self._splits(samples(history.name), history, log)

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

    @property
    def criterion(self) -> str:
        return "miscalibration" if self.has_categories else "ndcg"

    @property
    def figures(self) -> list[Figure]:
        kinds = ["calibration", "segments", "change"] if self.has_categories else ["change"]
        by_model = [Figure(kind, model) for kind in kinds for model in self.study.models]
        return [*by_model, Figure("history"), *self.weight_figures, Figure("workflow")]

    def findings(self, results: "Results") -> "Findings":
        from driftcal.analysis import findings, sentences

        found = findings.on_test(results)
        found.sentences = sentences.of_windows(found.tables["best"], self)
        return found
