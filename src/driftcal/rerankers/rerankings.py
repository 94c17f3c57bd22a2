"""The re-ranker settings that a study reports, and their names in tables and in sentences."""

import re
from numbers import Real
from typing import Any, NamedTuple

from driftcal.config.grids import RerankerGrid
from driftcal.rerankers.base import Plain, Reranker
from driftcal.rerankers.registry import RERANKERS

#: The options that have a column of their own in the tables, and the type that it holds.
_COLUMN_TYPES: dict[str, type] = {"weight": Real, "profile": str}


class RerankerKey(NamedTuple):
    """The key of a re-ranker setting in the tables: its values in three of their columns."""

    #: The label, and then any varied option that has no column, as in 'balanced.spread-2'.
    reranker: str = "none"
    weight: float | None = None
    profile: str | None = None


#: The key of a model's own lists.
PLAIN = RerankerKey()


class Reranking(NamedTuple):
    """One point of a re-ranker's grid in a study, with the re-ranker that is built from it."""

    reranker_key: RerankerKey
    #: The re-ranker's label and type in the config, and its options at this point.
    label: str
    type: str
    settings: dict[str, Any]
    reranker: Reranker
    #: Those of its options that the config gives several values for.
    varied: dict[str, Any]
    #: In a chain, the setting whose lists it works on.
    after: "Reranking | None" = None

    @property
    def bare_type(self) -> str:
        """The type without its module, such as 'mmr' for 'mine:MMR'."""
        return _bare_type(self.type)

    @property
    def chain(self) -> list["Reranking"]:
        """The settings that make its lists, in the order in which they run. It is the last."""
        if self.after is None:
            return [self]
        return [*self.after.chain, self]

    @property
    def identity(self) -> list[tuple[str, dict[str, Any]]]:
        """Each link's type and options. Settings that are equal in these make the same lists."""
        return [(link.type, link.own_settings) for link in self.chain]

    @property
    def own_settings(self) -> dict[str, Any]:
        """Its options, without those of the setting whose lists it works on."""
        return {key: value for key, value in self.settings.items() if key != "after"}

    @property
    def is_built_in(self) -> bool:
        """Whether no link of its chain is a class of the user's."""
        return all(link.type in ("none", *RERANKERS.built_in) for link in self.chain)

    @property
    def depends_on_length(self) -> bool:
        """Whether a longer list might start with other items. A chain's shortlist grows with it."""
        return self.after is not None or not self.reranker.fills_in_order

    @property
    def words(self) -> str:
        """Its name for people, such as 'twra 0.3 + balanced, spread 2, weight 0.1'."""
        if self.after is None:
            return self._with_options(self.label)
        return f"{self.after.words} + {self._with_options(self.bare_type)}"

    def _with_options(self, name: str) -> str:
        weight, profile = self.reranker_key.weight, self.reranker_key.profile
        columns = {key for key in _COLUMN_TYPES if getattr(self.reranker_key, key) is not None}
        others = [
            f"{key} {spelled(value)}" for key, value in self.varied.items() if key not in columns
        ]
        text = ", ".join([name, *others])
        if weight is not None:
            text += f", weight {weight:g}" if others else f" {weight:g}"
        if profile:
            text += f", {profile} profile"
        return text


def rerankings(grids: dict[str, RerankerGrid]) -> list[Reranking]:
    """Return the setting of the plain model, and then every setting of each labelled grid."""
    settings = [Reranking(PLAIN, "none", "none", settings={}, reranker=Plain(), varied={})]
    for label, grid in grids.items():
        settings += _expand(label, grid)
    return settings


def spelled(value: Any) -> str:
    """Return an option's value as text that is safe in a label or a file name."""
    return f"{value:.12g}" if isinstance(value, float) else re.sub(r"[^\w.-]+", "_", str(value))


def _expand(label: str, grid: RerankerGrid) -> list[Reranking]:
    """Return a setting for each point of the grid, after each setting of the grid it follows."""
    if grid.after is None:
        return [_reranking(label, grid, point, after=None) for point in grid.points]
    earlier = _expand(_bare_type(grid.after.type), grid.after)
    return [_reranking(label, grid, point, after) for after in earlier for point in grid.points]


def _reranking(
    label: str, grid: RerankerGrid, point: dict[str, Any], after: Reranking | None
) -> Reranking:
    columns = {key: point[key] for key in _COLUMN_TYPES if _has_column(grid, key)}
    varied = {key: value for key, value in point.items() if len(grid.axes[key]) > 1}
    settings = dict(point)
    name_parts = [label]
    if after and grid.after:
        settings["after"] = {"type": after.type, **after.settings}
        if grid.after.count > 1:
            after_parts = [spelled(part) for part in after.reranker_key if part is not None]
            name_parts.append("-".join(["after", *after_parts]))
    name_parts += [f"{key}-{spelled(value)}" for key, value in varied.items() if key not in columns]
    return Reranking(
        reranker_key=RerankerKey(".".join(name_parts), **columns),
        label=label,
        type=grid.type,
        settings=settings,
        reranker=RERANKERS.build(grid.type, point),
        varied=varied,
        after=after,
    )


def _has_column(grid: RerankerGrid, key: str) -> bool:
    """Return whether the grid has that option, with values that fit the option's column."""
    return key in grid.axes and all(
        isinstance(value, _COLUMN_TYPES[key]) for value in grid.axes[key]
    )


def _bare_type(type_name: str) -> str:
    return type_name.rpartition(":")[2].lower()
