"""The threads, memory, time and GPUs that the jobs which fit models ask for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftcal.config.grids import ModelGrid
from driftcal.evaluation.parts import Part
from driftcal.evaluation.stacks import stack_size
from driftcal.files import read_json
from driftcal.jobs.planned_study import PlannedStudy
from driftcal.jobs.resources import BASE_MINUTES, doubled
from driftcal.limits import MEGABYTE
from driftcal.models.base import Model
from driftcal.models.loading import build
from driftcal.models.registry import MODELS
from driftcal.protocols.samples.sample import Shape
from driftcal.rerankers.rerankings import Reranking

#: The libraries, and the Snakemake that starts the job on its node.
_BASE_MB = 750
_GPU_MB = 2000
#: Planning does not import a user's model, so these guesses stand for each of its fits.
_OWN_MODEL_MB, _OWN_MODEL_SECONDS = 1000, 3600
_BYTES_PER_LIST_ENTRY = 16
#: About how often a signal is fitted in a fold: at four cut-offs, and again for each ablation.
_FITS_OF_A_SIGNAL = 30


@dataclass
class ModelResources:
    """Each public method is a resource of a rule. What the config's `resources` states comes first.

    The estimates go by the size of the job's first sample, once that has been cut.
    """

    planned: PlannedStudy
    #: The cores that jobs share, or 1 on a cluster, where each job has its own.
    cores: int = 1

    def stated_threads(self, wildcards: Any) -> int:
        return self._stated("threads", wildcards) or 1

    def threads(self, wildcards: Any) -> int:
        """Cores that would otherwise be idle go to grid points."""
        if stated := self._stated("threads", wildcards):
            return stated
        grid = self.planned.experiment.models[wildcards.model]
        if not _model_class(grid).tunes_in_threads or grid.needs_gpu:
            return 1
        cores_per_job = self.cores // len(self.planned.experiment.histories)
        return max(1, min(cores_per_job, len(grid.points)))

    def mem_mb(self, wildcards: Any, input: Any, threads: int, attempt: int) -> int:
        shape = self._shape(input)
        most_bytes = 0.0
        for model in self._grids(wildcards, input):
            signals = self.planned.experiment.signals_of(model)
            of_signals = [self._fitting_bytes(signal, shape, 1) for signal in signals]
            fitting = self._fitting_bytes(model, shape, threads) + max(of_signals, default=0)
            most_bytes = max(most_bytes, fitting + self._reranking_bytes(model, shape))
        estimate = _BASE_MB + most_bytes / MEGABYTE
        return doubled(self._stated("mem_mb", wildcards, input) or estimate, attempt)

    def runtime(self, wildcards: Any, input: Any, attempt: int) -> int:
        shape = self._shape(input)
        grids = self._grids(wildcards, input)
        most_seconds = max(self._seconds(model, grid, shape) for model, grid in grids.items())
        estimate = BASE_MINUTES + most_seconds / 60
        return doubled(self._stated("runtime", wildcards, input) or estimate, attempt)

    def seconds(self, wildcards: Any, input: Any) -> int:
        """The estimate by which `batches` tells a short job, rounded down."""
        grid = self.planned.experiment.models[wildcards.model]
        return int(self._seconds(wildcards.model, grid, self._shape(input)))

    def block_count(self, wildcards: Any, input: Any) -> int:
        return self.planned.splitting.block_count(wildcards.model)

    def gpu(self, wildcards: Any, input: Any) -> int:
        stated = self._stated("gpu", wildcards, input)
        if stated is not None:
            return stated
        return int(any(grid.needs_gpu for grid in self._with_signals(wildcards, input)))

    def group(self, wildcards: Any) -> str | None:
        """On a cluster, fits that take seconds share a submission."""
        grid = self.planned.experiment.models[wildcards.model]
        states_resources = any(grid.resources.dump().values())
        is_quick = _model_class(grid).is_quick and self.planned.dataset.is_small
        return "fits" if is_quick and not states_resources else None

    def _shape(self, input: Any) -> Shape:
        return Shape.read(input.samples[0])

    def _grids(self, wildcards: Any, input: Any = None) -> dict[str, ModelGrid]:
        """Return the models that the job may fit. Until the verdict is in, a refit may fit any."""
        experiment = self.planned.experiment
        model = wildcards.get("model")
        verdict = input.get("verdict") if input else None
        if verdict and Path(verdict).is_file():
            if (ship := experiment.forward_options.ship) and ship.model:
                model = ship.model
            elif recommended := read_json(Path(verdict))["recommended"]:
                model = recommended["model"]
        grids = experiment.models
        return {model: grids[model]} if model in grids else grids

    def _signals(self, model: str) -> list[ModelGrid]:
        experiment = self.planned.experiment
        return [experiment.models[signal] for signal in experiment.signals_of(model)]

    def _with_signals(self, wildcards: Any, input: Any) -> list[ModelGrid]:
        grids = self._grids(wildcards, input)
        return [*grids.values(), *(signal for model in grids for signal in self._signals(model))]

    def _stated(self, resource: str, wildcards: Any, input: Any = None) -> int | None:
        grids = list(self._grids(wildcards, input).values())
        if resource == "gpu":  # A signal's own memory and time would be too little for the job.
            grids = self._with_signals(wildcards, input)
        stated = [getattr(grid.resources, resource) for grid in grids]
        return max((value for value in stated if value is not None), default=None)

    def _fitting_bytes(self, model: str, shape: Shape, threads: int) -> float:
        grid = self.planned.experiment.models[model]
        gpu_bytes = _GPU_MB * MEGABYTE if grid.needs_gpu else 0
        points = _built_in_models(grid)
        if not points:
            fits = _OWN_MODEL_MB * MEGABYTE * (threads + 0.5)
            return Model().job_memory(shape, 1) + fits + gpu_bytes
        largest = max(points, key=lambda point: point.likely_memory(shape))
        at_once = threads
        if largest.stack_key() is not None:
            point_bytes = largest.memory(shape.users, shape.items)
            limit_gb = self.planned.config.limits.memory_gb
            at_once = stack_size(largest, point_bytes, len(points), limit_gb, threads)
        return largest.job_memory(shape, at_once) + gpu_bytes

    def _cutoff_bytes(self, model: str, shape: Shape) -> float:
        """Return what a split model needs at a single cut-off. Such a model has one grid point."""
        [point] = _built_in_models(self.planned.experiment.models[model])
        return point.cutoff_memory(shape)

    def _reranking_bytes(self, model: str, shape: Shape) -> float:
        study, rerankings = self.planned.study, self._listed_settings(model)
        # All settings of a re-ranker share its memory, so each label counts once.
        by_reranker = {
            link.label: link.reranker.memory(shape.users, shape.items)
            for reranking in rerankings
            for link in reranking.chain
        }
        list_entries = len(rerankings) * len(study.seeds) * shape.users * study.depth
        return sum(by_reranker.values()) + _BYTES_PER_LIST_ENTRY * list_entries

    def _seconds(self, model: str, grid: ModelGrid, shape: Shape) -> float:
        experiment = self.planned.experiment
        # After the search, each seed is fitted and re-ranked for validation and for the test.
        evaluations = 2 * len(experiment.study.seeds)
        fits = [point.seconds(shape) for point in _built_in_models(grid)]
        fitting = sum(fits) + evaluations * max(fits) if fits else _OWN_MODEL_SECONDS
        for signal in self._signals(model):
            fits = [point.seconds(shape) for point in _built_in_models(signal)]
            fitting += _FITS_OF_A_SIGNAL * max(fits) if fits else _OWN_MODEL_SECONDS
        reranking = self._reranking_seconds(model, shape)
        return len(experiment.folds) * (fitting + evaluations * reranking)

    def _reranking_seconds(self, model: str, shape: Shape) -> float:
        return sum(
            link.reranker.seconds(shape.users, shape.items)
            for setting in self._listed_settings(model)
            for link in setting.chain
        )

    def _listed_settings(self, model: str) -> list[Reranking]:
        """Return the re-ranker settings whose lists the job makes."""
        return self.planned.experiment.rerankings(model)


class TrialResources(ModelResources):
    """For the job `fit`. Where a split model's parts make the lists, it only measures them."""

    def _fitting_bytes(self, model: str, shape: Shape, threads: int) -> float:
        if self.planned.splitting.has_blocks(model):
            return self._cutoff_bytes(model, shape)
        return super()._fitting_bytes(model, shape, threads)


class _SingleFitResources(ModelResources):
    """For a job that works on one model at one cut-off, and tunes nothing."""

    def _seconds(self, model: str, grid: ModelGrid, shape: Shape) -> float:
        fits = [point.seconds(shape) for point in _built_in_models(grid)]
        of_one_seed = max(fits, default=0) + self._reranking_seconds(model, shape)
        return len(self.planned.study.seeds) * of_one_seed


class AgeResources(_SingleFitResources):
    """For a job that makes older lists. The last setting stands in for the recommended one."""

    def _listed_settings(self, model: str) -> list[Reranking]:
        return super()._listed_settings(model)[-1:]


@dataclass(kw_only=True)
class PartResources(_SingleFitResources):
    """For a part of a trial. What it needs depends on its `kind`."""

    kind: type[Part]

    def threads(self, wildcards: Any) -> int:
        return self.stated_threads(wildcards) if self.kind.scores_users else 1

    def _fitting_bytes(self, model: str, shape: Shape, threads: int) -> float:
        if self.kind.fits:
            return super()._fitting_bytes(model, shape, threads)
        return self._cutoff_bytes(model, shape)

    def _listed_settings(self, model: str) -> list[Reranking]:
        return self.planned.experiment.rerankings(model) if self.kind.reranks else []


class RetrainResources(ModelResources):
    """The job `retrain` has no sample and no verdict, so its estimates go by the last shipment."""

    def _shape(self, input: Any) -> Shape:
        return Shape(*self.planned.shipment.shape)

    def _grids(self, wildcards: Any, input: Any = None) -> dict[str, ModelGrid]:
        label, grids = self.planned.shipment.choice.label, self.planned.experiment.models
        return {label: grids[label]} if label in grids else grids


def _model_class(grid: ModelGrid) -> type[Model]:
    """Return the model's class or, for a user's model, the class with the defaults."""
    return MODELS.load(grid.type) if grid.type in MODELS.built_in else Model


def _built_in_models(grid: ModelGrid) -> list[Model]:
    """Return the unfitted model of each grid point, or none for a user's model."""
    if grid.type not in MODELS.built_in:
        return []
    return [build(grid.type, point) for point in grid.points]
