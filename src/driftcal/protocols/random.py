"""Dong et al.'s protocol: random rows of the whole log are held out, whatever their time."""

import numpy as np

from driftcal.components import CITE
from driftcal.protocols.holdout import TEST, TRAIN, VALIDATION, Holdout
from driftcal.protocols.samples.sample import Sample


class Random(Holdout):
    cites = ("dong2019",)
    tuning_metric = "precision"
    paper_text = (
        f"A random tenth of all interactions was held out for the test{CITE}, and a tenth of the "
        "rest for validation."
    )

    def split(self, sample: Sample, random: np.random.Generator) -> np.ndarray:
        test_rows = len(sample.user) // 10
        validation_rows = (len(sample.user) - test_rows) // 10
        training_rows = len(sample.user) - test_rows - validation_rows
        parts = np.repeat([TEST, VALIDATION, TRAIN], [test_rows, validation_rows, training_rows])
        return random.permutation(parts.astype(np.int8))
