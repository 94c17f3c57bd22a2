"""A study: one dataset and protocol, crossed with histories, models, re-rankers and seeds."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from driftcal import limits
from driftcal.config.base import Count, Integer, Keyword, Name, Number, Settings, as_list, unquoted
from driftcal.config.grids import Grid, ModelGrid, RerankerGrid, type_name
from driftcal.config.paper import Paper
from driftcal.config.segments import SegmentsFile
from driftcal.config.windows import Distinct, Size, Windows


def _labelled(given: Any) -> Any:
    """A label's `type` defaults to the label, and a bare `module:Class` is labelled `class`."""
    if isinstance(given, str | list):
        kinds = [given] if isinstance(given, str) else map(str, given)
        given = {kind.partition(":")[2].lower() or kind: {"type": kind} for kind in kinds}
    if not isinstance(given, dict):
        return {} if given is None else given
    labelled = {}
    for label in sorted(given, key=str):
        if not isinstance(given[label], dict | None):
            raise ValueError(f"{label}: expected keys and values, not {given[label]!r}")
        labelled[str(label)] = {"type": label} | (given[label] or {})
    return labelled


def _chained(given: Any) -> Any:
    """`after` may be the label of another re-ranker, which stands for all its settings."""
    labelled = _labelled(given)
    if not isinstance(labelled, dict):
        return labelled  # pydantic says what is wrong with it.

    def spelled_out(label: str, chain: list[str]) -> Any:
        grid = labelled[label]
        first = grid.get("after")
        if not isinstance(first, str) or first not in labelled:
            return grid
        if first in chain:
            raise ValueError(f"{label}: after leads in a circle, back to {first}")
        return grid | {"after": spelled_out(first, [*chain, first]) | {"models": None}}

    return {label: spelled_out(label, [label]) for label in labelled}


def _seeds(value: Any) -> Any:
    """A number stands for so many seeds, from 0 on."""
    value = unquoted(value)
    if isinstance(value, list):
        return value
    if type(value) is not int or not 1 <= value <= limits.MAX_SEEDS:
        raise ValueError(f"give a number from 1 to {limits.MAX_SEEDS:,}, or a list; not {value!r}")
    return list(range(value))


Labelled = BeforeValidator(_labelled)


class Calibration(Settings):
    #: The share of the user's own distribution mixed into the list's, which keeps the KL finite.
    smoothing: Annotated[Number, Field(gt=0, lt=1)] = 0.01
    base: Annotated[Number, Field(gt=1)] = 2


class Study(Settings):
    """Any other key is a setting of the protocol."""

    model_config = ConfigDict(extra="allow")

    dataset: str
    protocol: Annotated[str, BeforeValidator(type_name)]
    windows: Windows | None = None
    models: Annotated[dict[Name, ModelGrid], Labelled] = Field(default_factory=dict)
    rerankers: Annotated[dict[Name, RerankerGrid], BeforeValidator(_chained)] = Field(
        default_factory=dict
    )
    #: Reported beside the usual ones.
    metrics: Annotated[dict[Name, Grid], Labelled] = Field(default_factory=dict)
    top_k: Annotated[Count, Field(le=limits.MAX_TOP_K)] = 10
    #: Other lengths of a list at which every metric is reported too.
    cutoffs: Annotated[
        list[Annotated[Count, Field(le=limits.MAX_TOP_K)]],
        BeforeValidator(as_list),
        Distinct,
        Field(max_length=limits.MAX_CUTOFFS),
    ] = Field(default_factory=list)
    seeds: Annotated[
        list[Annotated[Integer, Field(ge=0, lt=2**63)]],
        BeforeValidator(_seeds),
        Distinct,
        Field(min_length=1, max_length=limits.MAX_SEEDS),
    ] = Field(default_factory=lambda: [0])
    calibration: Calibration = Field(default_factory=Calibration)
    segments: SegmentsFile | None = None
    #: Whose lists are made and saved: those of all users, or only of those who are evaluated.
    save_lists: Annotated[Literal["all", "evaluated"], Keyword] = "all"
    save_scores: bool = False
    save_trec: bool = False
    paper: Paper | None = None

    @property
    def depth(self) -> int:
        """The length of the lists that are saved."""
        return max([self.top_k, *self.cutoffs])

    @property
    def windowing(self) -> Windows:
        """`windows`, for code that runs only under a protocol that has them."""
        assert self.windows is not None
        return self.windows

    @property
    def window_size(self) -> Size | None:
        return self.windows.duration if self.windows else None

    def with_joint_paper(self, joint: Paper) -> "Study":
        """Return the study with a comparison's `paper`, which gains its own names and bibtex."""
        own = self.paper or Paper()
        paper = joint.model_copy(update={"names": own.names | joint.names, "bibtex": own.bibtex})
        return self.model_copy(update={"paper": paper})

    def rerankers_of(self, model: str) -> dict[str, RerankerGrid]:
        return {
            label: grid
            for label, grid in self.rerankers.items()
            if grid.models is None or model in grid.models
        }
