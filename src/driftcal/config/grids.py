"""Models and re-rankers as a config names them: a label, a type and settings."""

import itertools
import math
import re
from typing import Annotated, Any

from pydantic import Field

from driftcal.config.base import Count, Integer, Settings, as_list, parse
from driftcal.errors import DriftcalError
from driftcal.files import canonical
from driftcal.limits import MAX_GRID_POINTS
from driftcal.models.registry import MODELS, import_path, model_class
from driftcal.rerankers.registry import reranker_class


class Resources(Settings):
    mem_mb: Count | None = None
    runtime: Count | None = None
    gpu: Annotated[Integer, Field(ge=0)] | None = None
    threads: Count | None = None


class ModelGrid(Settings):
    type: str
    #: Every setting as a list of values, defaults included.
    grid: dict[str, list[Any]]
    resources: Resources

    @classmethod
    def of(cls, label: str, given: dict[str, Any]) -> "ModelGrid":
        axes = {key: as_list(value) for key, value in given.items()}
        for reserved in ("type", "resources"):
            axes.pop(reserved, None)
        kind = str(given.get("type", label))
        kind = kind if ":" in kind else kind.lower()
        import_path(kind)
        if empty := [key for key, values in axes.items() if not values]:
            raise DriftcalError(f"{empty[0]} is an empty list")
        if (count := math.prod(map(len, axes.values()))) > MAX_GRID_POINTS:
            raise DriftcalError(
                f"the grid has {count:,} points, over the limit of {MAX_GRID_POINTS:,}; "
                f"shorten the list of {max(axes, key=lambda key: len(axes[key]))}"
            )
        if kind in MODELS:
            checked = [parse(model_class(kind).Options, point).dump() for point in points(axes)]
            axes = {key: [point[key] for point in checked] for key in checked[0]}
        else:
            axes = {key: [_number(value) for value in values] for key, values in axes.items()}
        grid = {key: _ordered(values) for key, values in axes.items()}
        return cls(type=kind, grid=grid, resources=parse(Resources, given.get("resources")))

    @property
    def needs_gpu(self) -> bool:
        return "cuda" in self.grid.get("device", [])


def points(grid: dict[str, list[Any]]) -> list[dict[str, Any]]:
    keys = sorted(grid)
    combinations = itertools.product(*(grid[key] for key in keys))
    return [dict(zip(keys, values, strict=True)) for values in combinations]


def _number(value: Any) -> Any:
    """YAML 1.1 reads `1e-3` as text."""
    is_number = isinstance(value, str) and re.fullmatch(
        r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+", value
    )
    return float(value) if is_number else value


def _ordered(values: list[Any]) -> list[Any]:
    """Distinct and sorted, so that the order in the config decides nothing."""
    try:
        distinct = {canonical(value): value for value in values}
    except TypeError:
        raise DriftcalError(f"put quotes around the values {values}") from None
    if all(isinstance(value, int | float) for value in values):
        return sorted(distinct.values())
    return [distinct[key] for key in sorted(distinct)]


class RerankerSweep(Settings):
    type: str
    options: dict[str, Any]
    models: list[str] | None

    @classmethod
    def of(cls, label: str, given: dict[str, Any]) -> "RerankerSweep":
        kind = str(given.get("type", label)).lower()
        options = parse(reranker_class(kind).Options, {**given, "type": kind}).dump()
        del options["type"]
        return cls(type=kind, models=options.pop("models"), options=options)
