"""The log and the samples that a study ran on, for the code that describes or refits on them."""

from dataclasses import dataclass

import polars as pl
from scipy.sparse import csr_array

from driftcal.config.prepare import Step
from driftcal.datasets.log import Log
from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.histories.base import ALL
from driftcal.protocols.samples.sample import SampleLoader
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

    def newest_fold(self, split: str) -> SampleWithIds:
        """Return the sample for the newest fold's validation or test period."""
        sample = self.load_sample(self.experiment.protocol.sample_name(ALL, 1, split))
        return SampleWithIds(sample, self.log.ids, self.categories)
