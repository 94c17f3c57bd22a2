"""Models, re-rankers and metrics as a config names them: a type, and settings that may be lists."""

import itertools
import math
import random
import re
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from driftcal.config.base import Count, Integer, Settings, as_list, parse
from driftcal.errors import DriftcalError
from driftcal.files import canonical
from driftcal.limits import MAX_GRID_POINTS
from driftcal.seeds import derive

#: It returns whether the class of a type name has a setting of a given name.
HasSetting = Callable[[str, str], bool]


def type_name(given: Any) -> str:
    """Built-in names ignore letter case. An import path does not."""
    text = str(given).strip()
    return text if ":" in text else text.lower()


class ReservedKeys(Settings):
    """The keys beside a method's settings that are meant for driftcal, and not for the class."""

    #: The data files that the method opens. Its jobs rerun when their content changes.
    files: list[Annotated[str, Field(min_length=1)]] = Field(default_factory=list)
    #: The number of grid points to draw at random, if not all are to run.
    sample: Count | None = None


class Grid(Settings):
    """A method's type and settings. Each combination of the settings' values is a grid point.

    Only the method's class can tell whether `files` or `sample` is a setting of its own. So those
    keys are among the axes at first, until `with_reserved_keys` takes them out.
    """

    type: Annotated[str, BeforeValidator(type_name)]
    #: Every key that is not a field, as a list of values.
    axes: dict[str, list[Any]]
    reserved: ReservedKeys = Field(default_factory=ReservedKeys)
    #: The seed by which `sample` draws its points.
    sample_seed: int = 0

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        """Override the check of `Settings`: a key that is no field is gathered under `axes`."""
        if not isinstance(given, dict):
            return given
        written_fields = cls.model_fields.keys() - {"axes", "reserved", "sample_seed"}
        fields = {key: value for key, value in given.items() if key in written_fields}
        axes = {key: as_list(value) for key, value in given.items() if key not in fields}
        if stray := [key for key in axes if not isinstance(key, str)]:
            raise ValueError(f"{stray[0]} is no setting. Put several values in brackets: [1, 2]")
        if empty := [key for key, values in axes.items() if not values]:
            raise ValueError(f"{empty[0]} is an empty list")
        return fields | {"axes": {key: list(map(_number, values)) for key, values in axes.items()}}

    @model_serializer
    def _as_written(self) -> dict[str, Any]:
        return self.written()

    def written(self) -> dict[str, Any]:
        """Return the grid as a config would have it."""
        return {"type": self.type, **self.axes, **self.reserved.model_dump(exclude_defaults=True)}

    def with_reserved_keys(self, has_setting: HasSetting, seed: int) -> Self:
        """Return the grid with `files` and `sample` out of its axes, unless the class has them."""
        axes, keys = dict(self.axes), self.reserved.dump()
        for key in ReservedKeys.model_fields:
            if key in axes and not has_setting(self.type, key):
                values = axes.pop(key)
                keys[key] = values[0] if key == "sample" and len(values) == 1 else values
        reserved = parse(ReservedKeys, keys)
        grid = self.model_copy(update={"axes": axes, "reserved": reserved, "sample_seed": seed})
        if grid.point_count > MAX_GRID_POINTS:
            raise DriftcalError(
                f"the grid has {grid.point_count:,} points, over the limit of {MAX_GRID_POINTS:,}; "
                f"shorten the list of {max(axes, key=lambda key: len(axes[key]))}, or draw fewer "
                "points with sample"
            )
        return grid

    @property
    def files(self) -> list[str]:
        return self.reserved.files

    @property
    def size(self) -> int:
        """The number of all combinations of the settings' values."""
        return math.prod(map(len, self.axes.values()))

    @property
    def point_count(self) -> int:
        """The number of the points that run."""
        return min(self.size, self.reserved.sample or self.size)

    @property
    def is_sampled(self) -> bool:
        return self.point_count < self.size

    @property
    def points(self) -> list[dict[str, Any]]:
        """The points that run. A larger `sample` adds to the points of a smaller one."""
        if not self.is_sampled:
            return points(self.axes)
        generator = random.Random(derive(self.sample_seed, "grid points"))
        drawn: set[int] = set()
        while len(drawn) < self.point_count:
            drawn.add(generator.randrange(self.size))
        return [_point_at(index, self.axes) for index in sorted(drawn)]

    @property
    def points_to_check(self) -> list[dict[str, Any]]:
        """The points that run and, in a sampled grid, one more for each value of each setting."""
        if not self.is_sampled:
            return self.points
        first = _point_at(0, self.axes)
        with_each_value = [
            first | {key: value} for key, values in self.axes.items() for value in values
        ]
        return self.points + with_each_value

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
        return self.point_count * (self.after.count if self.after else 1)

    @property
    def files(self) -> list[str]:
        """Its own files, and those of the chain before it."""
        return self.reserved.files + (self.after.files if self.after else [])

    def with_reserved_keys(self, has_setting: HasSetting, seed: int) -> Self:
        after = self.after.with_reserved_keys(has_setting, seed) if self.after else None
        return super().with_reserved_keys(has_setting, seed).model_copy(update={"after": after})

    def written(self) -> dict[str, Any]:
        """`weight` and `profile` stay lists, as columns of the tables."""
        written: dict[str, Any] = {"type": self.type, "models": self.models}
        if self.after:
            written["after"] = self.after.written()
        for key, values in self.axes.items():
            is_single = len(values) == 1 and not isinstance(values[0], list)
            written[key] = values[0] if is_single and key not in ("weight", "profile") else values
        return written | self.reserved.model_dump(exclude_defaults=True)


def points(axes: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """Return every combination of the settings' values."""
    keys = sorted(axes)
    combinations = itertools.product(*(axes[key] for key in keys))
    return [dict(zip(keys, values, strict=True)) for values in combinations]


def _point_at(index: int, axes: dict[str, list[Any]]) -> dict[str, Any]:
    """Return `points(axes)[index]` without listing the points, which may be billions."""
    point = {}
    for key in sorted(axes, reverse=True):
        index, place = divmod(index, len(axes[key]))
        point[key] = axes[key][place]
    return dict(sorted(point.items()))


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
