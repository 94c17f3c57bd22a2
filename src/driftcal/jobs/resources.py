"""Threads, memory, time and GPUs for a job. Memory and time double with each attempt."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from driftcal.config.grids import ModelGrid
from driftcal.files import read_json
from driftcal.jobs.plan import PlannedStudy
from driftcal.models.own import OwnModel, build
from driftcal.models.registry import MODELS

_BASE_MINUTES = 10
_OWN_MODEL_MB, _OWN_MODEL_SECONDS, _GPU_MB = 1000, 3600, 2000


def _megabytes(paths: Any) -> float:
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file()) / 2**20


def memory(base_mb: float, per_input_mb: float = 4) -> Callable[..., int]:
    def mem_mb(wildcards: Any, input: Any, attempt: int) -> int:
        return math.ceil(base_mb + per_input_mb * _megabytes(input)) << (attempt - 1)

    return mem_mb


def minutes(per_input_mb: float = 0.01) -> Callable[..., int]:
    def runtime(wildcards: Any, input: Any, attempt: int) -> int:
        return math.ceil(_BASE_MINUTES + per_input_mb * _megabytes(input)) << (attempt - 1)

    return runtime


@dataclass
class ModelCosts:
    """Of a rule that fits models. Its inputs' `samples` give the shape, once they exist."""

    planned: PlannedStudy
    #: The cores that jobs share, or 1 on a cluster, where each job has its own.
    cores: int = 1

    def _grids(self, wildcards: Any, input: Any = None) -> dict[str, ModelGrid]:
        """The job's model, or the verdict's, or until that is in, all of them."""
        model, verdict = wildcards.get("model"), input and input.get("verdict")
        if verdict and Path(verdict).is_file():
            ship = self.planned.protocol.options.ship
            model = (
                ship.model if ship else (read_json(Path(verdict))["recommended"] or {}).get("model")
            )
        models = self.planned.study.models
        return {model: models[model]} if model in models else models

    def _stated(self, name: str, wildcards: Any, input: Any = None) -> int | None:
        values = (getattr(grid.resources, name) for grid in self._grids(wildcards, input).values())
        return max((value for value in values if value is not None), default=None)

    def stated_threads(self, wildcards: Any) -> int:
        return self._stated("threads", wildcards) or 1

    def threads(self, wildcards: Any) -> int:
        """Cores that would otherwise be idle go to grid points."""
        [grid] = self._grids(wildcards).values()
        is_threaded = _class(grid).threaded and not grid.needs_gpu
        spare = self.cores // len(self.planned.protocol.histories) if is_threaded else 1
        return self._stated("threads", wildcards) or max(1, min(spare, len(grid.points)))

    def mem_mb(self, wildcards: Any, input: Any, threads: int, attempt: int) -> int:
        study, (users, items, _), needed = self.planned.study, _shape(input), 0.0
        for label, grid in self._grids(wildcards, input).items():
            # Beside the models in training, the best one so far is kept.
            model = _largest(grid, lambda one: one.memory(users, items) / 2**20, _OWN_MODEL_MB)
            settings = self.planned.protocol.rerankings(label)
            stores = {
                link.label: link.reranker.memory(users, items)
                for one in settings
                for link in one.chain
            }
            lists = 16 * len(settings) * len(study.seeds) * users * study.depth
            beside = (sum(stores.values()) + lists) / 2**20 + _GPU_MB * grid.needs_gpu
            needed = max(needed, model * (threads + 0.5) + beside)
        estimate = math.ceil(900 + 10 * _megabytes(input.samples[:1]) + needed)
        return (self._stated("mem_mb", wildcards, input) or estimate) << (attempt - 1)

    def runtime(self, wildcards: Any, input: Any, attempt: int) -> int:
        protocol, shape, seconds = self.planned.protocol, _shape(input), 0.0
        for label, grid in self._grids(wildcards, input).items():
            fits = len(grid.points) + 2 * len(protocol.study.seeds)
            passes = 2 * len(protocol.study.seeds) * (len(protocol.rerankings(label)) - 1)
            one = _largest(grid, lambda one: one.seconds(*shape), _OWN_MODEL_SECONDS / fits)
            reranking = build("popularity", {}).seconds(*shape)
            seconds = max(seconds, len(protocol.folds) * (fits * one + passes * reranking))
        estimate = math.ceil(_BASE_MINUTES + seconds / 60)
        return (self._stated("runtime", wildcards, input) or estimate) << (attempt - 1)

    def gpu(self, wildcards: Any, input: Any) -> int:
        stated, grids = self._stated("gpu", wildcards, input), self._grids(wildcards, input)
        return int(any(grid.needs_gpu for grid in grids.values())) if stated is None else stated

    def group(self, wildcards: Any) -> str | None:
        """On a cluster, fits that take seconds share a submission."""
        [grid] = self._grids(wildcards).values()
        is_quick = _class(grid).quick and not any(grid.resources.dump().values())
        return "fits" if is_quick and self.planned.dataset.is_small else None


def _class(grid: ModelGrid) -> Any:
    return MODELS.load(grid.type) if grid.type in MODELS.built_in else OwnModel


def _largest(grid: ModelGrid, cost: Callable[[Any], float], if_own: float) -> float:
    """No model costs less for a larger number, so the last value of each setting is enough."""
    if grid.type not in MODELS.built_in:
        return if_own
    return cost(build(grid.type, grid.points[-1]))


def _shape(input: Any) -> tuple[int, int, int]:
    """Users, items and rows, or zeros while the sample is still to be made."""
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(input.samples[0]) as arrays:
        return tuple(arrays["sizes"][:3].tolist())
    return 0, 0, 0
