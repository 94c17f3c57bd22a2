"""How a `forward` study chooses what to recommend, and what it ships."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Discriminator, Field, Tag

from driftcal.config.base import Count, Keyword, Number, Settings, as_list
from driftcal.config.datasets import Items, Texts, by_shape
from driftcal.config.windows import Distinct
from driftcal.limits import MAX_FOLDS


class Rule(Settings):
    evidence: Annotated[Literal["newest", "pooled"], Keyword] = "newest"
    prefer: Annotated[list[str], BeforeValidator(as_list)] = Field(default=["miscalibration"])
    #: By metric, the worst value that is allowed.
    require: dict[str, Annotated[Number | Literal["baseline"], Keyword]] = Field(
        default_factory=dict
    )
    #: The label of a model to compare the recommendation with.
    against: str | None = None


class Retraining(Settings):
    #: In windows.
    ages: Annotated[
        list[Count], BeforeValidator(as_list), Distinct, Field(min_length=1, max_length=MAX_FOLDS)
    ]


class Ship(Settings):
    """Any other key is a setting of the re-ranker."""

    model_config = ConfigDict(extra="allow")

    model: str
    history: str | None = None
    reranker: str = "none"


Excluded = Annotated[
    Annotated[Texts, Tag("[values]")] | Annotated[Items, Tag("[keys]")], Discriminator(by_shape)
]
