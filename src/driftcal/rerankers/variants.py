"""The reported settings of a model's re-rankers, and their names."""

import re
from numbers import Real
from typing import Any, NamedTuple

from driftcal.config.grids import RerankerSweep
from driftcal.rerankers.base import Plain, Reranker
from driftcal.rerankers.registry import RERANKERS

_COLUMNS: dict[str, type] = {"weight": Real, "profile": str}


class Variant(NamedTuple):
    """One setting of a re-ranker, as the tables name it."""

    reranker: str = "none"
    weight: float | None = None
    profile: str | None = None


PLAIN = Variant()


class Reranking(NamedTuple):
    variant: Variant
    #: The re-ranker's label and type in the config, and its settings here.
    label: str
    type: str
    settings: dict[str, Any]
    reranker: Reranker
    #: Those of its settings that the config gives several values for.
    varied: dict[str, Any]
    #: In a chain, the setting whose lists it works on.
    after: "Reranking | None" = None

    @property
    def bare_type(self) -> str:
        return _bare(self.type)

    @property
    def chain(self) -> list["Reranking"]:
        """In the order in which they run."""
        return [*(self.after.chain if self.after else []), self]

    @property
    def depends_on_length(self) -> bool:
        """Whether a longer list might start with other items. A chain's shortlist grows with it."""
        return bool(self.after) or not self.reranker.fills_in_order

    @property
    def words(self) -> str:
        """For people, such as 'twra 0.3 + balanced, spread 2, weight 0.1'."""
        _, weight, profile = self.variant
        columns = {key for key in _COLUMNS if getattr(self.variant, key) is not None}
        more = [f"{key} {spelled(one)}" for key, one in self.varied.items() if key not in columns]
        text = ", ".join([self.bare_type if self.after else self.label, *more])
        text += "" if weight is None else f"{', weight' * bool(more)} {weight:g}"
        text += f", {profile} profile" if profile else ""
        return f"{self.after.words} + {text}" if self.after else text


def rerankings(sweeps: dict[str, RerankerSweep]) -> list[Reranking]:
    """The plain model, and then every setting of each re-ranker."""
    plain = Reranking(PLAIN, "none", "none", {}, Plain(), {})
    return [plain, *(one for label, sweep in sweeps.items() for one in _settings(label, sweep))]


def _settings(label: str, sweep: RerankerSweep) -> list[Reranking]:
    columns = {
        key
        for key, kind in _COLUMNS.items()
        if all(isinstance(value, kind) for value in sweep.axes.get(key, [None]))
    }
    firsts: list[Any] = _settings(_bare(sweep.after.type), sweep.after) if sweep.after else [None]
    found = []
    for first in firsts:
        before = [f"after-{_spelled_out(first)}"] if len(firsts) > 1 else []
        chained = {"after": {"type": first.type, **first.settings}} if first else {}
        for point in sweep.points:
            varied = {key: point[key] for key in point if len(sweep.axes[key]) > 1}
            more = (f"{key}-{spelled(one)}" for key, one in varied.items() if key not in columns)
            variant = Variant(".".join([label, *before, *more]), **{k: point[k] for k in columns})
            built = RERANKERS.build(sweep.type, point)
            found.append(
                Reranking(variant, label, sweep.type, point | chained, built, varied, first)
            )
    return found


def _bare(kind: str) -> str:
    return kind.rpartition(":")[2].lower()


def _spelled_out(setting: Reranking) -> str:
    return "-".join(spelled(part) for part in setting.variant if part is not None)


def spelled(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else re.sub(r"[^\w.-]+", "_", str(value))
