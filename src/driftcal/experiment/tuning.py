"""A full search of one model's grid on one validation task."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from driftcal.errors import DivergedError, DriftcalError
from driftcal.experiment.fitting import Recipe
from driftcal.files import canonical, read_json, text_digest, write_json
from driftcal.limits import DEFAULT_MEMORY_GB
from driftcal.metrics.validation import Validation
from driftcal.models.registry import MODELS, build, model_class

log = logging.getLogger(__name__)


@dataclass
class Point:
    settings: dict[str, Any]
    #: ok, failed, or no_data where there was nothing to train or validate on.
    status: str = "no_data"
    score: float | None = None
    epochs: int | None = None
    problem: str | None = None


@dataclass
class Tuning:
    type: str
    metric: str
    points: list[Point]

    @property
    def best(self) -> Point | None:
        """Of equal scores, the first in the grid's sorted order."""
        scored = [point for point in self.points if point.score is not None]
        return max(scored, key=lambda point: point.score or 0, default=None)

    @property
    def recipe(self) -> Recipe | None:
        return Recipe(self.type, self.best.settings, self.best.epochs) if self.best else None

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> "Tuning":
        saved = read_json(path)
        return cls(saved["type"], saved["metric"], [Point(**point) for point in saved["points"]])


def tune(
    kind: str,
    grid: list[dict[str, Any]],
    validation: Validation,
    threads: int = 1,
    memory_gb: float = DEFAULT_MEMORY_GB,
    checkpoints: Path | None = None,
) -> Tuning:
    """Each finished point is kept in `checkpoints`, and a point found there is not run again."""
    if validation.task.is_empty:
        log.warning("too little data to train and validate on")
        return Tuning(kind, validation.metric, [Point(settings) for settings in grid])
    recipes = [Recipe(kind, settings) for settings in grid]
    largest = max(recipe.require_memory(validation.task.training, memory_gb) for recipe in recipes)
    threads = max(1, min(threads, int(memory_gb * 2**30 // max(largest, 1))))
    names = [text_digest(canonical(settings)) for settings in grid]
    saved = checkpoints.glob("*.json") if checkpoints else ()
    done = {path.stem: Point(**read_json(path)) for path in saved if path.stem in names}
    if done:
        log.info("resuming: %d of %d grid points are finished", len(done), len(grid))
    left = [recipe for name, recipe in zip(names, recipes, strict=True) if name not in done]
    for point in _search(left, validation, threads):
        name = text_digest(canonical(point.settings))
        done[name] = point
        if checkpoints:
            write_json(checkpoints / f"{name}.json", asdict(point))
        result = point.problem or f"{validation.metric} {point.score:.4f}"
        log.info("point %d of %d: %s: %s", len(done), len(grid), canonical(point.settings), result)
    tuning = Tuning(kind, validation.metric, [done[name] for name in names])
    if tuning.best is None:
        raise DriftcalError(f"every grid point of {kind} failed: {tuning.points[0].problem}")
    return tuning


def _search(recipes: list[Recipe], validation: Validation, threads: int) -> Iterator[Point]:
    stacks = defaultdict(list)
    for recipe in recipes:
        stacks[_stack_key(recipe)].append(recipe)
    alone = stacks.pop(None, [])
    for stack in stacks.values():
        yield from _together(stack, validation)
    if threads == 1 or not alone or not getattr(model_class(alone[0].type), "threaded", False):
        yield from (_alone(recipe, validation) for recipe in alone)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        for future in as_completed(pool.submit(_alone, recipe, validation) for recipe in alone):
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _stack_key(recipe: Recipe) -> Any:
    if recipe.type not in MODELS:
        return None
    return getattr(build(recipe.type, recipe.settings), "stack_key", lambda: None)()


def _alone(recipe: Recipe, validation: Validation) -> Point:
    try:
        model = recipe.fit(validation.task.training, validation)
        score = validation(model)
    except (DivergedError, FloatingPointError, OverflowError, np.linalg.LinAlgError) as error:
        return Point(recipe.settings, "failed", problem=str(error) or type(error).__name__)
    epochs = getattr(model, "epochs", None)
    return Point(
        recipe.settings, "ok", score, int(epochs) if isinstance(epochs, Integral) else None
    )


def _together(recipes: list[Recipe], validation: Validation) -> Iterator[Point]:
    models = [build(recipe.type, recipe.settings) for recipe in recipes]
    for place, score, epochs in model_class(recipes[0].type).search(models, validation):
        if score is None:
            yield Point(recipes[place].settings, "failed", problem="its numbers overflowed")
        else:
            yield Point(recipes[place].settings, "ok", score, epochs)
