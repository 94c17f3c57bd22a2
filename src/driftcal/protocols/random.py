"""Dong et al.'s protocol: random links of the whole log are held out, whatever their time."""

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
        """A tenth of all links for the test, and a tenth of the rest for tuning."""
        rows = len(sample.user)
        tested = rows // 10
        validated = (rows - tested) // 10
        parts = np.repeat([TEST, VALIDATION, TRAIN], [tested, validated, rows - tested - validated])
        return random.permutation(parts.astype(np.int8))
