"""Memory, time and GPUs for a job, from the size of its inputs."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from driftcal.config.grids import ModelGrid, points
from driftcal.files import read_json
from driftcal.models.registry import MODELS, build, model_class
from driftcal.paths import StudyPaths
from driftcal.pipeline.planned import Planned


class Rate(NamedTuple):
    """What a stage needs at least, and for each megabyte of its input."""

    base_mb: float = 600
    mb_per_mb: float = 4
    minutes_per_mb: float = 0.01


_RATES = {
    "download": Rate(300, 0, 0),
    "ingest": Rate(1000, 4, 0.05),
    "categories": Rate(800, 10, 0.05),
    "timeline": Rate(800, 6),
    "window": Rate(600, 6),
    "sample": Rate(600, 6),
    "period": Rate(800, 10),
    "tune": Rate(700, 7),
    "evaluate": Rate(900, 5),
    "describe": Rate(800, 5),
    "refit": Rate(1200, 20),
}
_BASE_MINUTES = 10
# A cautious core, in the work of one second.
_SCORES_PER_SECOND, _BPR_ROWS_PER_SECOND = 2e7, 1e6


def _input_mb(job: Planned) -> float:
    return sum(path.stat().st_size for path in (*job.inputs, *job.hashed) if path.is_file()) / 2**20


def _models(stage: str, job: Planned) -> list[ModelGrid]:
    """Once the verdict is in, the final refit needs only what its own model does."""
    verdict = StudyPaths(job.spec.get("study", "")).verdict
    if stage == "refit" and verdict.is_file():
        chosen = read_json(verdict)["recommended"] or {}
        return [grid for label, grid in job.models.items() if label == chosen.get("model")]
    return list(job.models.values())


def _shape(sample: Path | None) -> tuple[int, int, int]:
    """Users, items and rows, or zeros while the sample is still to be made."""
    if sample is None or not sample.is_file():
        return 0, 0, 0
    with np.load(sample) as arrays:
        return tuple(arrays["sizes"][:3].tolist())


def _model_mb(grid: ModelGrid, users: int, items: int) -> float:
    if grid.type not in MODELS:
        return 1000
    # No model needs less memory for a larger number, so the last value of each setting is enough.
    largest = {
        key: values[-1] for key, values in grid.grid.items() if key not in ("device", "engine")
    }
    return float(build(grid.type, largest).memory(users, items)) / 2**20  # type: ignore[attr-defined]


def mem_mb(stage: str, job: Planned, threads: int) -> int:
    grids, rate = _models(stage, job), _RATES.get(stage, Rate())
    if stated := [grid.resources.mem_mb for grid in grids if grid.resources.mem_mb]:
        return max(stated)
    users, items, _ = _shape(job.sample)
    model = max((_model_mb(grid, users, items) for grid in grids), default=0) * threads
    model += 2000 * any(grid.needs_gpu for grid in grids)
    sweeps = [sweep["options"] for sweep in job.spec.get("rerankers", {}).values()]
    store = sum(min(sweep.get("memory_mb", 0), 6 * users * items / 2**20) for sweep in sweeps)
    settings = 1 + sum(len(sweep["weight"]) * len(sweep.get("profile", "1")) for sweep in sweeps)
    lists = (
        16 * settings * len(job.spec.get("seeds", [])) * users * job.spec.get("top_k", 0) / 2**20
    )
    return math.ceil(rate.base_mb + rate.mb_per_mb * _input_mb(job) + model + store + lists)


def runtime(stage: str, job: Planned) -> int:
    """In minutes."""
    grids = _models(stage, job)
    if stated := [grid.resources.runtime for grid in grids if grid.resources.runtime]:
        return max(stated)
    users, items, rows = _shape(job.sample)
    seconds = 0.0
    for grid in grids:
        fits = len(points(grid.grid)) if stage == "tune" else 2 * len(job.spec.get("seeds", [0]))
        scoring = users * items / _SCORES_PER_SECOND
        epochs = max(grid.grid["max_epochs"]) if grid.type == "bpr" else 0
        training = epochs * (rows / _BPR_ROWS_PER_SECOND + scoring / 10) + items**3 / 1e10
        one = training + scoring * (1 + 4 * len(job.spec.get("rerankers", {})))
        seconds = max(seconds, fits * one if grid.type in MODELS else 3600)
    reading = _RATES.get(stage, Rate()).minutes_per_mb * _input_mb(job)
    return math.ceil(_BASE_MINUTES + reading + seconds / 60)


def gpu(stage: str, job: Planned) -> int:
    stated = ((grid.resources.gpu, grid.needs_gpu) for grid in _models(stage, job))
    return max((int(needs) if count is None else count for count, needs in stated), default=0)


def is_threaded(grid: ModelGrid) -> bool:
    return grid.type in MODELS and model_class(grid.type).threaded and not grid.needs_gpu


def is_quick(job: Planned) -> bool:
    """Whether it takes seconds, so that waiting in a cluster's queue would cost more."""
    grids = job.models.values()
    is_cheap = all(g.type in MODELS and g.type != "bpr" for g in grids)
    return job.is_small and is_cheap and not any(any(g.resources.dump().values()) for g in grids)
