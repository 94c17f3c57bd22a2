"""Threads, memory, time and GPUs for a job. Memory and time double with each attempt."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftcal.config.grids import ModelGrid
from driftcal.evaluation.stacks import height
from driftcal.files import read_json
from driftcal.jobs.plan import PlannedDataset, PlannedStudy
from driftcal.models.base import Model
from driftcal.models.own import OwnModel, build
from driftcal.models.registry import MODELS
from driftcal.protocols.samples.sample import Shape

_MB, _BASE_MINUTES = 2**20, 10
# Each includes the libraries, and the Snakemake that starts the job on its node.
_BASE_MB, _FIT_MB = 500, 750
_OWN_MODEL_MB, _OWN_MODEL_SECONDS, _GPU_MB = 1000, 3600, 2000
#: Beyond so many rows, repeated pairs are collapsed a part at a time.
_COLLAPSED_AT_ONCE = 10_000_000

Estimate = Callable[..., int]


def _doubling(estimate: Callable[[Any, Any], float]) -> Estimate:
    def of_attempt(wildcards: Any, input: Any, attempt: int) -> int:
        return math.ceil(estimate(wildcards, input)) << (attempt - 1)

    return of_attempt


def _megabytes(paths: Any) -> float:
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file()) / _MB


def _rows(input: Any) -> int:
    """Of the log, once it has been read."""
    summary = Path(input.dataset[-1])
    return int(read_json(summary)["steps"][-1]["rows"]) if summary.is_file() else 0


def memory(per_input_mb: float, more_mb: float = 0) -> Estimate:
    return _doubling(lambda _, input: _BASE_MB + more_mb + per_input_mb * _megabytes(input))


def memory_by_rows(bytes_each: float, more_mb: float = 0) -> Estimate:
    return _doubling(lambda _, input: _BASE_MB + more_mb + bytes_each * _rows(input) / _MB)


def reading_memory(datasets: dict[str, PlannedDataset]) -> Estimate:
    """Rows pass through in batches. What stays is the distinct IDs, which grow more slowly."""
    return _doubling(lambda w, _: _BASE_MB + 100 * math.sqrt(datasets[w.dataset].size / _MB))


def reading_minutes(datasets: dict[str, PlannedDataset]) -> Estimate:
    return _doubling(lambda w, _: _BASE_MINUTES + 0.05 * datasets[w.dataset].size / _MB)


def timeline_memory(planned: PlannedStudy) -> Estimate:
    def megabytes(_: Any, input: Any) -> float:
        rows = _rows(input)
        collapsed = 0 if planned.protocol.has_cutoff else min(rows, _COLLAPSED_AT_ONCE)
        return _BASE_MB + (15 * rows + 90 * collapsed) / _MB

    return _doubling(megabytes)


def minutes(per_input_mb: float = 0.01) -> Estimate:
    return _doubling(lambda _, input: _BASE_MINUTES + per_input_mb * _megabytes(input))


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
        study, shape, needed = self.planned.study, Shape.read(input.samples[0]), 0.0
        for label, grid in self._grids(wildcards, input).items():
            settings = self.planned.protocol.rerankings(label)
            stores = {
                link.label: link.reranker.memory(shape.users, shape.items)
                for one in settings
                for link in one.chain
            }
            lists = 16 * len(settings) * len(study.seeds) * shape.users * study.depth
            beside = sum(stores.values()) + lists + _GPU_MB * _MB * grid.needs_gpu
            needed = max(needed, self._fitting_bytes(grid, shape, threads) + beside)
        estimate = math.ceil(_FIT_MB + needed / _MB)
        return (self._stated("mem_mb", wildcards, input) or estimate) << (attempt - 1)

    def _fitting_bytes(self, grid: ModelGrid, shape: Shape, threads: int) -> float:
        if not (models := _built(grid)):
            return OwnModel(None).job_memory(shape, 1) + _OWN_MODEL_MB * _MB * (threads + 0.5)
        largest, at_once = max(models, key=lambda one: one.likely_memory(shape)), threads
        if largest.stack_key() is not None:
            each = largest.memory(shape.users, shape.items)
            at_once = height(largest, each, len(models), self.planned.memory_gb, threads)
        return largest.job_memory(shape, at_once)

    def runtime(self, wildcards: Any, input: Any, attempt: int) -> int:
        protocol, shape, seconds = self.planned.protocol, Shape.read(input.samples[0]), 0.0
        for label, grid in self._grids(wildcards, input).items():
            fits = [one.seconds(shape) for one in _built(grid)]
            reranking = sum(
                link.reranker.seconds(shape.users, shape.items)
                for one in protocol.rerankings(label)
                for link in one.chain
            )
            # After the search, each seed is fitted and re-ranked for validation and for the test.
            runs = 2 * len(protocol.study.seeds)
            fitting = sum(fits) + runs * max(fits) if fits else _OWN_MODEL_SECONDS
            seconds = max(seconds, len(protocol.folds) * (fitting + runs * reranking))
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


def _built(grid: ModelGrid) -> list[Model]:
    """Its grid points, unfitted. Planning builds no model of the user's."""
    is_ours = grid.type in MODELS.built_in
    return [build(grid.type, point) for point in grid.points] if is_ours else []
