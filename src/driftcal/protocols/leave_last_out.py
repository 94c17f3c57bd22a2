"""The protocol of most papers on sequential models: each user's last two items are held out."""

import numpy as np

from driftcal.components import Need
from driftcal.errors import DriftcalError
from driftcal.protocols.holdout import TEST, TRAIN, VALIDATION, Holdout
from driftcal.protocols.samples.sample import Sample


class LeaveLastOut(Holdout):
    needs = (Need.TIMES,)
    paper_text = (
        "Each user's last item was the test item and the one before it the validation item. Equal "
        "times were ordered at random, and users with fewer than three items were only trained on."
    )

    def split(self, sample: Sample, random: np.random.Generator) -> np.ndarray:
        if sample.time is None:
            raise DriftcalError("leave_last_out needs times: give interactions a time column")
        tie_breaks = random.random(len(sample.user))
        by_user_and_time = np.lexsort((tie_breaks, sample.time, sample.user))
        counts = np.bincount(sample.user, minlength=sample.shape[0])
        last = counts.cumsum()[counts >= 3] - 1
        parts = np.full(len(sample.user), TRAIN, np.int8)
        parts[by_user_and_time[last]] = TEST
        parts[by_user_and_time[last - 1]] = VALIDATION
        return parts
