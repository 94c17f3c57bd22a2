"""What the tables need of one model, history and fold: its tuning, its metrics and its lists."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from driftcal.evaluation.tuning import Tuning
from driftcal.files import write_arrays
from driftcal.models.ablations import Ablation
from driftcal.protocols.samples.sample import Sample


@dataclass
class SeedResult:
    """The lists of one seed on one split, and their metrics."""

    split: str
    seed: int
    sample: Sample
    #: The sample's users whose lists are saved, and re-ranker settings by those users by ranks.
    listed_users: np.ndarray
    lists: np.ndarray
    #: Those of them who are evaluated.
    audience: np.ndarray
    #: Re-ranker settings by metrics by evaluated users.
    values: np.ndarray
    #: The plain model's NDCG for each evaluated user, by what the model had to do without.
    ablations: dict[Ablation, np.ndarray] = field(default_factory=dict)
    #: For outside lists, the counts of what was dropped or is in doubt.
    counts: dict[str, int] = field(default_factory=dict)
    #: For outside lists, which of the evaluated users have one.
    has_list: np.ndarray | None = None
    #: The model's score for each entry of `lists`, if scores are to be saved.
    scores: np.ndarray | None = None

    def of_evaluated_users(self) -> "SeedResult":
        """Return the result without the other users' lists, and without scores."""
        lists = self.lists
        if len(self.audience) < len(self.listed_users):
            lists = lists[:, self.listed_users.searchsorted(self.audience)]
        return replace(self, listed_users=self.audience, lists=lists, scores=None)


@dataclass
class TrialResult:
    """The results of all seeds on one split, for the evaluated users alone."""

    #: The dataset's positions of the evaluated users.
    users: np.ndarray
    #: Means over seeds, as re-ranker settings by metrics by users. NaN leaves a user out.
    values: np.ndarray
    #: Seeds by re-ranker settings by users by ranks.
    lists: np.ndarray
    #: The number of items that a list could hold.
    item_count: np.ndarray
    #: These three are the first seed's. `SeedResult` explains them.
    ablations: dict[Ablation, np.ndarray] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    has_list: np.ndarray | None = None

    def to_arrays(self) -> dict[str, Any]:
        return vars(self) | {
            "ablations": json.dumps(list(self.ablations)),
            "ablated": list(self.ablations.values()),
            "counts": json.dumps(self.counts),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> "TrialResult":
        names = [Ablation(*fields) for fields in json.loads(arrays.pop("ablations").item())]
        ablations = dict(zip(names, arrays.pop("ablated"), strict=True))
        counts = json.loads(arrays.pop("counts").item())
        return cls(**arrays, ablations=ablations, counts=counts)


def seed_mean(by_seed: list[np.ndarray]) -> np.ndarray:
    """Return the mean over the seeds that have a value, or NaN where none has."""
    if len(by_seed) == 1:
        return by_seed[0]  # On a large log, each copy below would take a gigabyte.
    counts = sum(~np.isnan(values) for values in by_seed)
    total = sum(np.nan_to_num(values) for values in by_seed)
    return total / np.where(counts, counts, np.nan)


@dataclass
class TrialResultFile:
    """The file <model>/<history>/fold-<n>.npz. Its arrays have names such as test_users."""

    path: Path

    @property
    def key(self) -> tuple[str, str, int]:
        """The model, the name of the history, and the fold."""
        *_, model, history, _ = self.path.parts
        return model, history, int(self.path.stem.removeprefix("fold-"))

    def save(
        self,
        by_split: dict[str, TrialResult],
        tuning: Tuning | None = None,
        ranks: dict[str, np.ndarray] | None = None,
    ) -> None:
        groups = {split: result.to_arrays() for split, result in by_split.items()}
        groups["ranks"] = ranks or {}
        arrays = {
            f"{prefix}_{name}": array
            for prefix, group in groups.items()
            for name, array in group.items()
        }
        if tuning:
            arrays["tuning"] = json.dumps(asdict(tuning)).encode()
        write_arrays(self.path, arrays)

    def tuning(self) -> Tuning:
        """Return the grid search. Outside lists have none."""
        with np.load(self.path) as arrays:
            return Tuning.from_dict(json.loads(arrays["tuning"].item()))

    def ranks(self) -> dict[str, np.ndarray]:
        """Return what `rank_pairs` gave, or nothing if the study has no figure of ranks."""
        return self._group("ranks")

    def on(self, split: str) -> TrialResult | None:
        """Return the result on that split, or None if there was too little data to evaluate."""
        arrays = self._group(split)
        return TrialResult.from_arrays(arrays) if arrays else None

    def _group(self, prefix: str) -> dict[str, np.ndarray]:
        with np.load(self.path) as arrays:
            names = [name for name in arrays if name.startswith(f"{prefix}_")]
            return {name.removeprefix(f"{prefix}_"): arrays[name] for name in names}


def by_key(paths: list[Path]) -> dict[tuple[str, str, int], TrialResultFile]:
    """Return the files by model, name of the history, and fold."""
    return {file.key: file for file in map(TrialResultFile, paths)}
