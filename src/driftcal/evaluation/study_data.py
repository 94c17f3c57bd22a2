"""The log and the samples that a study ran on, for the code that describes or refits on them."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
from scipy.sparse import csr_array

from driftcal.compute import sparse
from driftcal.config.prepare import Step
from driftcal.datasets.log import Log
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.segments import Grouping, thirds
from driftcal.protocols.histories.base import ALL
from driftcal.protocols.samples.sample import Sample, SampleLoader, by_name
from driftcal.protocols.samples.timeline import Timeline
from driftcal.protocols.tasks.metadata import SampleWithIds


@dataclass
class StudyData:
    experiment: Experiment
    log: Log
    #: The dataset's `prepare` list.
    steps: list[Step]
    timeline: Timeline
    load_sample: SampleLoader
    #: The dataset's items by categories.
    categories: csr_array | None
    #: The columns item and name, if the dataset has names.
    names: pl.DataFrame | None = None
    #: The groupings of the study's key `segments`.
    own_groupings: list[Grouping] = field(default_factory=list)

    @classmethod
    def load(
        cls,
        experiment: Experiment,
        steps: list[Step],
        dataset: list[Path],
        timeline: list[Path],
        samples: list[Path],
        categories: Path | None,
    ) -> "StudyData":
        """Return the data from the outputs of the rules ingest, timeline, sample and categories."""
        return cls(
            experiment=experiment,
            log=Log.load(*dataset),
            steps=steps,
            timeline=Timeline.load(*timeline),
            load_sample=by_name(samples),
            categories=sparse.load(categories),
        )

    def groupings(self, sample: Sample) -> list[Grouping]:
        """Return the sample's users in thirds, and then the user's own groupings."""
        return [*thirds(sample, self.categories, len(self.log.ids.users)), *self.own_groupings]

    def newest_fold(self, split: str) -> SampleWithIds:
        """Return the sample for the newest fold's validation or test period."""
        sample = self.load_sample(self.experiment.protocol.sample_name(ALL, 1, split))
        return SampleWithIds(sample, self.log.ids, self.categories)
