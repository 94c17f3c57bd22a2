"""The horizontal axis of a figure that sweeps one setting of a re-ranker."""

import math
from numbers import Real
from typing import Any

import polars as pl

from driftcal.reporting.figures.facets import Sweep
from driftcal.reporting.paper.layout import WEIGHT
from driftcal.rerankers.rerankings import spelled

#: Values that span this ratio or more, such as 1, 4 and 16, would crowd on a linear axis.
_LOGARITHMIC_RATIO = 12
#: With more values than this, the axis has matplotlib's own ticks.
_MAX_TICKS = 7


class SettingAxis:
    """Numbers stand at their values. If any value is no number, all stand at equal distances."""

    def __init__(self, setting: str, sweeps: list[Sweep]) -> None:
        values = [value for sweep in sweeps if sweep.has_setting for value in sweep.values]
        numbers = sorted({value for value in values if _is_number(value)})
        others = [spelled(value) for value in values if not _is_number(value)]
        names = list(dict.fromkeys([*map(_name, numbers), *others]))
        self.is_logarithmic = False
        if others:
            self._positions = {name: float(place) for place, name in enumerate(names)}
        else:
            self._positions = {_name(number): float(number) for number in numbers}
            is_wide = bool(numbers) and 0 < _LOGARITHMIC_RATIO * numbers[0] <= numbers[-1]
            self.is_logarithmic = is_wide and setting != WEIGHT
        self.ticks: dict[float, str] = {}
        if others or (self.is_logarithmic and len(names) <= _MAX_TICKS):
            self.ticks = {position: name for name, position in self._positions.items()}

    def positions(self, sweep: Sweep) -> pl.Expr:
        """Return the x of each row that `Facet.along` gives for the sweep."""
        by_point = {
            point: self._positions[_name(value)] for point, value in enumerate(sweep.values)
        }
        return pl.col("point").replace_strict(by_point, return_dtype=pl.Float64)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _name(value: Any) -> str:
    return spelled(float(value) if _is_number(value) else value)
