"""What the tables need of one model, history and fold: its tuning, values and lists."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from driftcal.evaluation.tuning import Tuning
from driftcal.files import write_arrays
from driftcal.models.base import Ablation


@dataclass
class TrialResult:
    """On one split, averaged over seeds."""

    #: The dataset's positions of the evaluated users.
    users: np.ndarray
    #: Re-ranker settings by metrics by users. NaN marks a user who is left out in every seed.
    values: np.ndarray
    #: Seeds by re-ranker settings by users by k.
    lists: np.ndarray
    #: The number of candidate items.
    items: np.ndarray
    #: By what it is made to do without, the plain model's NDCG for each user.
    ablations: dict[Ablation, np.ndarray] = field(default_factory=dict)
    #: For lists from outside: what was dropped or is in doubt, and which users have one.
    counts: dict[str, int] = field(default_factory=dict)
    has_list: np.ndarray | None = None

    def arrays(self) -> dict[str, Any]:
        texts = {"ablations": json.dumps(list(self.ablations)), "counts": json.dumps(self.counts)}
        return vars(self) | texts | {"ablated": list(self.ablations.values())}

    @classmethod
    def of(cls, arrays: dict[str, Any]) -> "TrialResult":
        names, counts = (json.loads(arrays.pop(name).item()) for name in ("ablations", "counts"))
        ablations = dict(zip((Ablation(*one) for one in names), arrays.pop("ablated"), strict=True))
        return cls(**arrays, ablations=ablations, counts=counts)


def seed_mean(values: list[np.ndarray]) -> np.ndarray:
    counts = sum(~np.isnan(one) for one in values)
    return sum(np.nan_to_num(one) for one in values) / np.where(counts, counts, np.nan)


@dataclass
class TrialResultFile:
    """It lies at <model>/<history>/fold-<n>.npz."""

    path: Path

    @property
    def key(self) -> tuple[str, str, int]:
        return self.path.parts[-3], self.path.parts[-2], int(self.path.stem.removeprefix("fold-"))

    def save(
        self, tuning: Tuning, trial_results: dict[str, TrialResult], ranks: dict[str, np.ndarray]
    ) -> None:
        arrays = {
            f"{split}_{name}": array
            for split, trial_result in trial_results.items()
            for name, array in trial_result.arrays().items()
        }
        arrays |= {f"ranks_{name}": array for name, array in ranks.items()}
        write_arrays(self.path, arrays | {"tuning": json.dumps(asdict(tuning)).encode()})

    def tuning(self) -> Tuning:
        with np.load(self.path) as arrays:
            return Tuning.of(json.loads(arrays["tuning"].item()))

    def _named(self, prefix: str) -> dict[str, np.ndarray]:
        with np.load(self.path) as arrays:
            own = (name for name in arrays if name.startswith(f"{prefix}_"))
            return {name.removeprefix(f"{prefix}_"): arrays[name] for name in own}

    def ranks(self) -> dict[str, np.ndarray]:
        return self._named("ranks")

    def on(self, split: str) -> TrialResult | None:
        """None if there was too little data to evaluate."""
        return TrialResult.of(arrays) if (arrays := self._named(split)) else None


def by_key(paths: list[Path]) -> dict[tuple[str, str, int], TrialResultFile]:
    return {file.key: file for file in map(TrialResultFile, paths)}
