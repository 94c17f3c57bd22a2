"""Which settings a study replays in which periods, and the file with one interval's results."""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from driftcal.config.base import Settings, parse
from driftcal.files import read_json, write_arrays
from driftcal.serving.setting import ServingSetting

#: What a setting is to the fold in whose test period it is replayed. `blend` has no re-ranker.
Role = Literal["recommended", "simple_rule", "baseline", "blend"]
#: A role, or else the evidence for the advice: the verdict's own setting in a validation period.
Use = Role | Literal["evidence"]


class Replay(Settings):
    """One setting in one period. It is replayed once for each interval, whatever its uses."""

    #: As the protocol numbers them, with 0 for the newest.
    period: int
    setting: ServingSetting
    uses: list[Use]


class ReplayPlan(Settings):
    #: From the oldest period on, with the settings of one model together.
    replays: list[Replay]

    @classmethod
    def read(cls, path: Path) -> "ReplayPlan":
        return parse(cls, read_json(path))

    @property
    def recommended(self) -> ServingSetting | None:
        """The verdict's own setting, if it recommends one."""
        newest = [replay for replay in self.replays if replay.period == 0]
        return next((replay.setting for replay in newest if "recommended" in replay.uses), None)


class ReplayResults(NamedTuple):
    """Each field has a row for each replay of the plan."""

    #: Replays by the dataset's users. It is NaN for a user who was not judged.
    row_ndcg: np.ndarray
    #: Whether it could not be replayed, because its re-ranker makes all users' lists together.
    refuses_updates: np.ndarray

    def save(self, path: Path) -> None:
        write_arrays(path, self._asdict())

    @classmethod
    def load(cls, paths: list[Path]) -> "ReplayResults":
        """Return the results of one job, or of several that each replayed some of the periods."""
        parts = []
        for path in paths:
            with np.load(path) as arrays:
                parts.append(cls(**arrays))
        return cls(
            row_ndcg=np.fmax.reduce([part.row_ndcg for part in parts]),  # It skips NaN.
            refuses_updates=np.any([part.refuses_updates for part in parts], axis=0),
        )
