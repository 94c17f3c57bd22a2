"""Models, re-rankers and metrics as a config names them: a type, and settings that may be lists."""

import itertools
import math
import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from driftcal.config.base import Count, Integer, Settings, as_list
from driftcal.errors import DriftcalError
from driftcal.files import canonical
from driftcal.limits import MAX_GRID_POINTS


def type_name(given: Any) -> str:
    """Built-in names ignore letter case. An import path does not."""
    text = str(given).strip()
    return text if ":" in text else text.lower()


class Grid(Settings):
    """A method's type and settings. Each combination of the settings' values is a grid point."""

    type: Annotated[str, BeforeValidator(type_name)]
    #: Every key that is not a field, as a list of values.
    axes: dict[str, list[Any]]

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        """Gather every key that is not a field under `axes`, in place of refusing it."""
        if not isinstance(given, dict):
            return given
        fields = {key: given[key] for key in cls.model_fields if key in given and key != "axes"}
        axes = {key: as_list(value) for key, value in given.items() if key not in fields}
        if stray := [key for key in axes if not isinstance(key, str)]:
            raise ValueError(f"{stray[0]} is no setting. Put several values in brackets: [1, 2]")
        if empty := [key for key, values in axes.items() if not values]:
            raise ValueError(f"{empty[0]} is an empty list")
        if (count := math.prod(map(len, axes.values()))) > MAX_GRID_POINTS:
            raise ValueError(
                f"the grid has {count:,} points, over the limit of {MAX_GRID_POINTS:,}; "
                f"shorten the list of {max(axes, key=lambda key: len(axes[key]))}"
            )
        return fields | {"axes": {key: list(map(_number, values)) for key, values in axes.items()}}

    @model_serializer
    def _as_written(self) -> dict[str, Any]:
        return self.written()

    def written(self) -> dict[str, Any]:
        """Return the grid as a config would have it."""
        return {"type": self.type, **self.axes}

    @property
    def points(self) -> list[dict[str, Any]]:
        return points(self.axes)

    def with_points(self, complete: list[dict[str, Any]]) -> Self:
        """Return the grid of these points, sorted so that the config's order decides nothing."""
        keys = dict.fromkeys(key for point in complete for key in point)
        axes = {key: _ordered([point.get(key) for point in complete]) for key in keys}
        return self.model_copy(update={"axes": axes})


class Resources(Settings):
    mem_mb: Count | None = None
    runtime: Count | None = None
    gpu: Annotated[Integer, Field(ge=0)] | None = None
    threads: Count | None = None


class ModelGrid(Grid):
    #: Left out of a dump, because no result depends on it.
    resources: Resources = Field(default_factory=Resources)

    @property
    def is_outside_lists(self) -> bool:
        """Whether the entry names a file of lists that another system made, and no model."""
        return self.type == "lists"

    @property
    def needs_gpu(self) -> bool:
        return "cuda" in self.axes.get("device", [])


def _typed(given: Any) -> Any:
    return {"type": given} if isinstance(given, str) else given


class RerankerGrid(Grid):
    models: Annotated[list[str], BeforeValidator(as_list)] | None = None
    #: In a chain, the re-ranker whose lists it works on.
    after: Annotated["RerankerGrid | None", BeforeValidator(_typed)] = None

    @property
    def count(self) -> int:
        """The number of its settings, times that of the chain before it."""
        return len(self.points) * (self.after.count if self.after else 1)

    def written(self) -> dict[str, Any]:
        """`weight` and `profile` stay lists, as columns of the tables."""
        written: dict[str, Any] = {"type": self.type, "models": self.models}
        if self.after:
            written["after"] = self.after.written()
        for key, values in self.axes.items():
            is_single = len(values) == 1 and not isinstance(values[0], list)
            written[key] = values[0] if is_single and key not in ("weight", "profile") else values
        return written


def points(axes: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """Return every combination of the settings' values."""
    keys = sorted(axes)
    combinations = itertools.product(*(axes[key] for key in keys))
    return [dict(zip(keys, values, strict=True)) for values in combinations]


def _number(value: Any) -> Any:
    """YAML 1.1 reads `1e-3` as text, which this turns into the number."""
    if isinstance(value, str) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+", value):
        return float(value)
    return value


def _ordered(values: list[Any]) -> list[Any]:
    """Return the distinct values, numbers by size and anything else by its JSON."""
    try:
        distinct = {canonical(value): value for value in values}
    except TypeError:
        raise DriftcalError(f"put quotes around the values {values}") from None
    if all(isinstance(value, int | float) for value in values):
        return sorted(distinct.values())
    return [distinct[key] for key in sorted(distinct)]
