"""A full search of one model's grid on one validation task."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from driftcal.errors import DivergedError, DriftcalError, TooLittleDataError
from driftcal.evaluation.fitting import Fit, Fitter, ModelSpec
from driftcal.evaluation.stacks import within_memory
from driftcal.files import canonical, read_json, text_digest, write_json
from driftcal.limits import DEFAULT_MEMORY_GB
from driftcal.models.validation import Validation

log = logging.getLogger(__name__)


@dataclass
class Point:
    settings: dict[str, Any]
    #: ok, failed, dropped, or no_data where there was nothing to train or validate on.
    status: str = "no_data"
    score: float | None = None
    epochs: int | None = None
    stops_early: bool = True
    problem: str | None = None


@dataclass
class Tuning:
    type: str
    metric: str
    points: list[Point]

    @property
    def best(self) -> Point | None:
        """Of equal scores, the first in the grid's sorted order."""
        scored = [point for point in self.points if point.status == "ok"]
        return max(scored, key=lambda point: point.score or 0, default=None)

    @property
    def spec(self) -> ModelSpec | None:
        best = self.best
        return ModelSpec(self.type, best.settings, best.epochs, best.stops_early) if best else None

    @classmethod
    def of(cls, saved: dict[str, Any]) -> "Tuning":
        return cls(saved["type"], saved["metric"], [Point(**point) for point in saved["points"]])


def tune(
    kind: str,
    grid: list[dict[str, Any]],
    validation: Validation,
    fitter: Fitter | None = None,
    threads: int = 1,
    checkpoints: Path | None = None,
) -> Tuning:
    """Each finished point is kept in `checkpoints`, and a point found there is not run again."""
    if validation.task.is_empty:
        log.warning("too little data to train and validate on")
        return Tuning(kind, validation.metric, [Point(settings) for settings in grid])
    fitter = fitter or Fitter(validation.task.training, DEFAULT_MEMORY_GB)
    specs = {text_digest(canonical(settings)): ModelSpec(kind, settings) for settings in grid}
    largest = max(r.require_memory(fitter.training, fitter.limit_gb) for r in specs.values())
    threads = max(1, min(threads, int(fitter.limit_gb * 2**30 // max(largest, 1))))
    if checkpoints and any(spec.build().competes for spec in specs.values()):
        # Each point's result then rests on all the others, so only a whole grid is taken up.
        checkpoints /= text_digest(canonical(sorted(specs)))
        if len(_finished(checkpoints, list(specs))) < len(specs):
            shutil.rmtree(checkpoints, ignore_errors=True)
    done = _finished(checkpoints, list(specs)) if checkpoints else {}
    if done:
        log.info("resuming: %d of %d grid points are finished", len(done), len(grid))
    left = [spec for name, spec in specs.items() if name not in done]
    for point, fit in _search(left, validation, fitter, threads):
        name = text_digest(canonical(point.settings))
        done[name] = point
        so_far = Tuning(kind, validation.metric, [done[one] for one in specs if one in done])
        if fit and so_far.best is point:
            fitter.keep("tuned", fit)
        del fit  # Or it would stay in memory while the next one is fitted.
        if checkpoints:
            write_json(checkpoints / f"{name}.json", asdict(point))
        result = point.problem or f"{validation.metric} {point.score:.4f}"
        log.info("point %d of %d: %s: %s", len(done), len(grid), canonical(point.settings), result)
    tuning = Tuning(kind, validation.metric, [done[name] for name in specs])
    if all(point.status == "failed" for point in tuning.points):
        raise DriftcalError(f"every grid point of {kind} failed: {tuning.points[0].problem}")
    return tuning


def _finished(checkpoints: Path, names: list[str]) -> dict[str, Point]:
    done = {}
    for name in names:
        with suppress(OSError, ValueError):
            done[name] = Point(**read_json(checkpoints / f"{name}.json"))
    return done


Searched = tuple[Point, Fit | None]


def _search(
    specs: list[ModelSpec], validation: Validation, fitter: Fitter, threads: int
) -> Iterator[Searched]:
    stacks = defaultdict(list)
    for spec in specs:
        stacks[spec.build().stack_key()].append(spec)
    alone = stacks.pop(None, [])
    for stack in stacks.values():
        for part in within_memory(stack, fitter.training, fitter.limit_gb, threads):
            yield from _together(part, validation, threads)
    if threads == 1 or not alone or not alone[0].build().threaded:
        yield from (_alone(spec, validation, fitter) for spec in alone)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        for future in as_completed(pool.submit(_alone, one, validation, fitter) for one in alone):
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _alone(spec: ModelSpec, validation: Validation, fitter: Fitter) -> Searched:
    calls: list[None] = []

    def validate(model: Any) -> float:
        calls.append(None)
        return validation(model)

    try:
        fit = fitter.fit(spec, validate)
        score = validation(fit.model)
    except TooLittleDataError as error:
        return Point(spec.settings, problem=str(error)), None
    except (DivergedError, FloatingPointError, OverflowError, np.linalg.LinAlgError) as error:
        return Point(spec.settings, "failed", problem=str(error) or type(error).__name__), None
    epochs = fit.model.epochs
    return Point(spec.settings, "ok", score, epochs, bool(calls) or epochs is not None), fit


def _together(specs: list[ModelSpec], validation: Validation, threads: int) -> Iterator[Searched]:
    models: list[Any] = [spec.build() for spec in specs]
    for place, status, score, epochs, model in models[0].search(models, validation, threads):
        problem = "its numbers overflowed: lower learning_rate" if status == "failed" else None
        point = Point(specs[place].settings, status, score, epochs, problem=problem)
        yield point, model and Fit(specs[place], True, model)
