"""What the tables need of an evaluation: values averaged over seeds, and the lists."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from driftcal.files import write_arrays


@dataclass
class Outcome:
    """One model, history setting, fold and split."""

    #: The dataset's positions of the evaluated users.
    users: np.ndarray
    #: Variants by metrics by users. NaN marks a user who is left out in every seed.
    values: np.ndarray
    #: Seeds by variants by users by k.
    lists: np.ndarray
    #: The number of candidate items.
    items: np.ndarray


def seed_mean(values: list[np.ndarray]) -> np.ndarray:
    counts = sum(~np.isnan(one) for one in values)
    return sum(np.nan_to_num(one) for one in values) / np.where(counts, counts, np.nan)


def save(path: Path, outcomes: dict[str, Outcome]) -> None:
    arrays = {
        f"{split}_{name}": array
        for split, outcome in outcomes.items()
        for name, array in vars(outcome).items()
    }
    write_arrays(path, arrays)


def load(path: Path, split: str) -> Outcome | None:
    """None if there was too little data to evaluate."""
    with np.load(path) as arrays:
        if f"{split}_users" not in arrays:
            return None
        return Outcome(*(arrays[f"{split}_{field.name}"] for field in fields(Outcome)))
