"""A full search of one model's grid on one validation task."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from driftcal.errors import DivergedError, DriftcalError, TooLittleDataError
from driftcal.evaluation import stacks
from driftcal.evaluation.fitting import GIGABYTE, FittedModel, Fitter, ModelSpec
from driftcal.files import canonical, read_json, value_digest, write_json
from driftcal.limits import DEFAULT_MEMORY_GB
from driftcal.models.validation import Validation

log = logging.getLogger(__name__)

NUMERICAL_ERRORS = (DivergedError, FloatingPointError, OverflowError, np.linalg.LinAlgError)


@dataclass
class Point:
    """One point of a grid, and how it did on validation."""

    settings: dict[str, Any]
    #: ok, failed, dropped, or no_data where there was nothing to train or validate on.
    status: str = "no_data"
    score: float | None = None
    epochs: int | None = None
    may_stop_early: bool = True
    problem: str | None = None


@dataclass
class Tuning:
    """The result of a grid search."""

    #: The model's type.
    type: str
    #: The name of the validation score.
    metric: str
    points: list[Point]

    @property
    def best(self) -> Point | None:
        """The point with the highest score. Of equals, it is the first in the grid."""
        scored = [point for point in self.points if point.status == "ok"]
        return max(scored, key=lambda point: point.score or 0, default=None)

    @property
    def spec(self) -> ModelSpec | None:
        """The model at the best point, or None if no point could be fitted."""
        best = self.best
        return (
            ModelSpec(self.type, best.settings, best.epochs, best.may_stop_early) if best else None
        )

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Tuning":
        return cls(saved["type"], saved["metric"], [Point(**point) for point in saved["points"]])


#: A finished point, with its model if that can be used again.
Searched = tuple[Point, FittedModel | None]


def tune(
    kind: str,
    grid: list[dict[str, Any]],
    validation: Validation,
    fitter: Fitter | None = None,
    threads: int = 1,
    checkpoints: Path | None = None,
    known: Callable[[dict[str, Any]], Point | None] = lambda settings: None,
) -> Tuning:
    """Fit and validate every point of the grid.

    Each finished point is saved in the folder `checkpoints`, and one found there is not run again.
    Nor is one whose result the function `known` can tell from its settings.
    """
    if validation.task.is_empty:
        log.warning("too little data to train and validate on")
        return Tuning(kind, validation.metric, [Point(settings) for settings in grid])
    fitter = fitter or Fitter(validation.task.training, DEFAULT_MEMORY_GB)
    specs = {value_digest(settings): ModelSpec(kind, settings) for settings in grid}
    threads = _threads_within_memory(list(specs.values()), fitter, threads)
    finished: dict[str, Point] = {}
    if checkpoints:
        checkpoints, finished = _resume(checkpoints, specs)
    for key, spec in specs.items():
        if key not in finished and (point := known(spec.settings)):
            finished[key] = point
            _save(point, checkpoints)
            log.info(
                "from its lists: %s: %s %.4f",
                canonical(point.settings),
                validation.metric,
                point.score,
            )

    def tuning_so_far() -> Tuning:
        return Tuning(kind, validation.metric, [finished[key] for key in specs if key in finished])

    remaining = [spec for key, spec in specs.items() if key not in finished]
    for point, fitted in _search(remaining, validation, fitter, threads):
        key = value_digest(point.settings)
        finished[key] = point
        if fitted and tuning_so_far().best is point:
            fitter.keep("tuned", fitted)
        del fitted  # Or it would stay in memory while the next one is fitted.
        _save(point, checkpoints)
        settings = canonical(point.settings)
        result = point.problem or f"{validation.metric} {point.score:.4f}"
        log.info("point %d of %d: %s: %s", len(finished), len(grid), settings, result)

    tuning = tuning_so_far()
    if all(point.status == "failed" for point in tuning.points):
        raise DriftcalError(f"every grid point of {kind} failed: {tuning.points[0].problem}")
    return tuning


def _save(point: Point, checkpoints: Path | None) -> None:
    if checkpoints:
        write_json(checkpoints / f"{value_digest(point.settings)}.json", asdict(point))


def _threads_within_memory(specs: list[ModelSpec], fitter: Fitter, threads: int) -> int:
    """Return how many of the threads can each hold a fit."""
    largest = max(spec.require_memory(fitter.training, fitter.limit_gb) for spec in specs)
    fits_in_memory = int(fitter.limit_gb * GIGABYTE // max(largest, 1))
    return max(1, min(threads, fits_in_memory))


def _resume(folder: Path, specs: dict[str, ModelSpec]) -> tuple[Path, dict[str, Point]]:
    """Return the folder for this search's checkpoints, and the points that are finished."""
    # Under successive halving each point's result rests on the others, so only a whole grid counts.
    needs_whole_grid = any(spec.build().uses_halving for spec in specs.values())
    if needs_whole_grid:
        folder = folder / value_digest(sorted(specs))
    finished = {}
    for key in specs:
        with suppress(OSError, ValueError):
            finished[key] = Point(**read_json(folder / f"{key}.json"))
    if needs_whole_grid and len(finished) < len(specs):
        shutil.rmtree(folder, ignore_errors=True)
        return folder, {}
    if finished:
        log.info("resuming: %d of %d grid points are finished", len(finished), len(specs))
    return folder, finished


def _search(
    specs: list[ModelSpec], validation: Validation, fitter: Fitter, threads: int
) -> Iterator[Searched]:
    """Yield the points as they finish: first those that train in stacks, and then the others."""
    by_stack_key = defaultdict(list)
    for spec in specs:
        by_stack_key[spec.build().stack_key()].append(spec)
    singles = by_stack_key.pop(None, [])
    for stackable in by_stack_key.values():
        for stack in stacks.within_memory(stackable, fitter.training, fitter.limit_gb, threads):
            yield from _search_stack(stack, validation, threads)
    if threads > 1 and singles and singles[0].build().tunes_in_threads:
        yield from _search_in_threads(singles, validation, fitter, threads)
    else:
        for spec in singles:
            yield _search_point(spec, validation, fitter)


def _search_in_threads(
    specs: list[ModelSpec], validation: Validation, fitter: Fitter, threads: int
) -> Iterator[Searched]:
    pool = ThreadPoolExecutor(threads)
    try:
        # No list of the futures is kept, since each holds on to its model.
        futures = (pool.submit(_search_point, spec, validation, fitter) for spec in specs)
        for future in as_completed(futures):
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _search_point(spec: ModelSpec, validation: Validation, fitter: Fitter) -> Searched:
    asked_for_validation = False

    def validate(model: Any) -> float:
        nonlocal asked_for_validation
        asked_for_validation = True
        return validation(model)

    try:
        fitted = fitter.fit(spec, validate)
        score = validation(fitted.model)
    except TooLittleDataError as error:
        return Point(spec.settings, "no_data", problem=str(error)), None
    except NUMERICAL_ERRORS as error:
        return Point(spec.settings, "failed", problem=str(error) or type(error).__name__), None
    # A user's model may give a NumPy integer, which JSON cannot hold.
    epochs = None if fitted.model.epochs is None else int(fitted.model.epochs)
    may_stop_early = asked_for_validation or epochs is not None
    return Point(spec.settings, "ok", score, epochs, may_stop_early), fitted


def _search_stack(
    specs: list[ModelSpec], validation: Validation, threads: int
) -> Iterator[Searched]:
    models = [spec.build() for spec in specs]
    for finished in models[0].search_stack(models, validation, threads):
        spec = specs[finished.position]
        point = Point(spec.settings, finished.status, finished.score, finished.epochs)
        if finished.status == "failed":
            point.problem = "its numbers overflowed: lower learning_rate"
        yield point, FittedModel(spec, True, finished.model) if finished.model else None
