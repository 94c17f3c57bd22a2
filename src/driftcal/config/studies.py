"""A study: one dataset and protocol, crossed with histories, models, re-rankers and seeds."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from driftcal import limits
from driftcal.config.base import Count, Integer, Keyword, Name, Settings, Share, unquoted
from driftcal.config.datasets import Items
from driftcal.config.grids import ModelGrid, RerankerSweep
from driftcal.config.windows import Distinct, Size, Windows
from driftcal.errors import DriftcalError, suggest
from driftcal.metrics.calibration import Calibration
from driftcal.protocols.task import History

FORWARD_ONLY = ("horizon", "folds", "repeats", "min_users", "tolerance", "available")


def _labelled(make: Callable[[str, dict[str, Any]], Any]) -> BeforeValidator:
    def read(given: Any) -> Any:
        if isinstance(given, str | list):
            given = dict.fromkeys([given] if isinstance(given, str) else map(str, given))
        if not isinstance(given, dict):
            return {} if given is None else given
        made = {}
        for label in sorted(given, key=str):
            if not isinstance(given[label], dict | None):
                raise ValueError(f"{label}: expected keys and values, not {given[label]!r}")
            try:
                made[str(label)] = make(str(label), given[label] or {})
            except DriftcalError as error:
                raise ValueError(f"{label}: {error}") from None
        return made

    return BeforeValidator(read)


def _seeds(value: Any) -> Any:
    value = unquoted(value)
    if isinstance(value, list):
        return value
    if type(value) is not int or not 1 <= value <= limits.MAX_SEEDS:
        raise ValueError(f"give a number from 1 to {limits.MAX_SEEDS:,}, or a list; not {value!r}")
    return list(range(value))


class Study(Settings):
    dataset: str
    protocol: Annotated[Literal["in_window", "random", "forward"], Keyword]
    windows: Windows | None = None
    models: Annotated[dict[Name, ModelGrid], _labelled(ModelGrid.of), Field(min_length=1)]
    rerankers: Annotated[dict[Name, RerankerSweep], _labelled(RerankerSweep.of)] = Field(
        default_factory=dict
    )
    top_k: Annotated[Count, Field(le=limits.MAX_TOP_K)] = 10
    seeds: Annotated[
        list[Annotated[Integer, Field(ge=0, lt=2**63)]],
        BeforeValidator(_seeds),
        Distinct,
        Field(min_length=1, max_length=limits.MAX_SEEDS),
    ] = Field(default_factory=lambda: [0])
    calibration: Calibration = Field(default_factory=Calibration)
    horizon: Count = 1
    folds: Annotated[Count, Field(le=limits.MAX_FOLDS)] = 1
    repeats: Annotated[Literal["mask", "allow"], Keyword] = "mask"
    min_users: Annotated[Count, Field(ge=2)] = 50
    tolerance: Share = 0.1
    available: Items | None = None

    @model_validator(mode="after")
    def _fits_protocol(self) -> Self:
        if self.protocol == "random" and self.windows:
            raise ValueError("windows has no meaning under protocol: random, which ignores time")
        if self.protocol != "random" and not self.windows:
            raise ValueError(f"protocol: {self.protocol} needs windows: {{size: 1d, lengths: 7}}")
        if self.protocol == "forward":
            if self.cut.anchor == "user":
                raise ValueError(
                    "protocol: forward cannot use anchor: user, which would train on other "
                    "users' futures"
                )
            return self
        misplaced = [key for key in FORWARD_ONLY if key in self.model_fields_set]
        if self.windows and self.windows.half_lives:
            misplaced.append("half_lives")
        for sweep in self.rerankers.values():
            if sweep.type == "trending":
                misplaced.append("the trending re-ranker")
            if "all" in sweep.options.get("profile", []):
                misplaced.append("profile: all")
        if misplaced:
            raise ValueError(f"{misplaced[0]} has a meaning only under protocol: forward")
        return self

    @model_validator(mode="after")
    def _rerankers_fit(self) -> Self:
        for label, sweep in self.rerankers.items():
            if label == "none":
                raise ValueError("rerankers: the label 'none' stands for the plain model")
            for model in sweep.models or []:
                if model not in self.models:
                    raise ValueError(
                        f"rerankers.{label}.models: no model '{model}'. "
                        f"{suggest(model, self.models)}"
                    )
            if sweep.options.get("candidates", self.top_k) < self.top_k:
                raise ValueError(f"rerankers.{label}.candidates must be at least top_k")
        return self

    @property
    def cut(self) -> Windows:
        """`windows`, for the protocols that have them."""
        assert self.windows is not None
        return self.windows

    @property
    def histories(self) -> list[History]:
        if not self.windows:
            return [History()]
        return [
            *(History("window", length) for length in self.windows.lengths),
            *(History("decay", half_life) for half_life in self.windows.half_lives),
            *([History()] if self.protocol == "forward" else []),
        ]

    @property
    def size(self) -> Size | None:
        return self.windows.step if self.windows else None

    def sweeps_of(self, model: str) -> dict[str, dict[str, Any]]:
        """By label, the `type` and `options` of each re-ranker that applies to a model."""
        return {
            label: {"type": sweep.type, "options": sweep.options}
            for label, sweep in self.rerankers.items()
            if sweep.models is None or model in sweep.models
        }

    def criterion(self, has_categories: bool) -> str:
        """The metric by which summaries and figures pick a history."""
        return "miscalibration" if self.protocol == "in_window" and has_categories else "ndcg"

    def dump(self) -> dict[str, Any]:
        """With every default filled in, in the form that a config takes."""
        hidden = set() if self.protocol == "forward" else set(FORWARD_ONLY)
        return self.model_dump(mode="json", exclude=hidden) | {
            "models": {
                label: {"type": model.type, **model.grid} for label, model in self.models.items()
            },
            "rerankers": {
                label: {"type": sweep.type, "models": sweep.models, **sweep.options}
                for label, sweep in self.rerankers.items()
            },
        }
