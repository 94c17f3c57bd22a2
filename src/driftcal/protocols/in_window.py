"""Lin et al.'s protocol: each window length is a sample of its own, split at random by user."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from driftcal.components import CITE, Need
from driftcal.protocols.base import Figure, Protocol, Samples
from driftcal.protocols.histories.window import Window
from driftcal.protocols.holdout import TEST, TRAIN, VALIDATION, Holdout
from driftcal.protocols.samples.sample import Sample

if TYPE_CHECKING:
    import polars as pl

    from driftcal.datasets.log import Log
    from driftcal.reporting.findings.common import Findings, StudyResults


class InWindow(Holdout):
    needs = (Need.TIMES,)
    cites = ("lin2024",)
    refits = False
    seed_text = "Each seed drew its own split."

    @property
    def method(self) -> str:
        from driftcal.reporting.wording import listed

        cut = self.study.windowing
        # A calendar window can be shorter than its size, so those are counted, not measured.
        is_calendar = cut.anchor == "calendar"
        size, unit = (1, "window") if is_calendar else (cut.duration.number, cut.duration.noun)
        amounts = [str(length * size) for length in cut.lengths]
        span = unit if amounts == ["1"] else f"{listed(amounts)} {unit}s"
        last = "Each user's own last" if cut.anchor == "user" else "The last"
        formed = "formed the sample, which was"
        if len(cut.lengths) > 1:
            formed = "each formed a sample with its own test rows, which was"
        return (
            f"{self.windows_text} {last} {span} {formed} split at random by user, 8:1:1 into "
            f"training, validation and test rows{CITE}. A user with fewer than ten rows gave one "
            "to the test and then one to validation, as long as one was left for training."
        )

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
        self, part: str, samples: Samples, log: "Log"
    ) -> Iterator[Iterable["pl.DataFrame"]]:
        from driftcal.protocols.samples import public_tables

        history = Window(int(part))
        yield public_tables.rows(samples(history.name), log.ids, log.zone)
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

    def findings(self, results: "StudyResults") -> "Findings":
        from driftcal.reporting.findings import common
        from driftcal.reporting.sentences import holdout

        found = common.on_test(results)
        found.sentences = holdout.of_windows(found.tables["best"], self)
        return found
