"""How a `forward` study chooses what to recommend, and what it ships."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Discriminator, Field, Tag, model_validator

from driftcal.config.base import Count, Keyword, Number, Settings, Share, as_list
from driftcal.config.datasets import Items, Texts, by_shape
from driftcal.config.refresh import Interval
from driftcal.config.windows import Distinct
from driftcal.limits import MAX_FOLDS

#: The two settings that every verdict is compared with.
Reference = Literal["baseline", "simple_rule"]


class VerdictOptions(Settings):
    """The key `verdict` of a study."""

    #: Whether to choose on the newest validation period, or on those of all folds.
    evidence: Annotated[Literal["newest", "pooled"], Keyword] = "newest"
    #: The metrics that decide among the settings that are accurate enough.
    prefer: Annotated[list[str], BeforeValidator(as_list)] = Field(default=["miscalibration"])
    #: By metric, the worst value that is allowed.
    require: dict[str, Annotated[Number | Reference, Keyword]] = Field(default_factory=dict)
    #: The setting that the choice should be no worse than in the preferred metrics.
    reference: Annotated[Reference, Keyword] = "baseline"
    #: The share of the lead in NDCG over the reference that the choice must keep.
    keep_lead: Share | None = None
    #: The label of a model to compare the recommendation with.
    against: str | None = None

    @property
    def names_simple_rule(self) -> bool:
        """Whether the simple rule is the reference or a limit, and so needs no test to compete."""
        return "simple_rule" in (self.reference, *self.require.values())


class Retraining(Settings):
    #: The ages, in windows, at which lists are measured.
    ages: Annotated[
        list[Count], BeforeValidator(as_list), Distinct, Field(min_length=1, max_length=MAX_FOLDS)
    ]


class Ship(Settings):
    """The setting to ship in place of the verdict's. Any other key is the re-ranker's."""

    model_config = ConfigDict(extra="allow")

    #: Without a model, the verdict's setting is shipped.
    model: str | None = None
    history: str | None = None
    reranker: str = "none"
    #: The interval of refreshing that the recommender is fitted for, if not the advised one.
    refresh: Interval | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        names_setting = self.history or self.reranker != "none" or self.model_extra
        if self.model is None and (names_setting or self.refresh is None):
            raise ValueError("model: this key is required, unless ship has only refresh")
        return self


#: A list of item IDs, or a file of them.
ItemList = Annotated[
    Annotated[Texts, Tag("[values]")] | Annotated[Items, Tag("[keys]")], Discriminator(by_shape)
]
