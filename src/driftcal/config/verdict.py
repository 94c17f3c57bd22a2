"""How a `forward` study chooses what to recommend."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from driftcal.config.base import Keyword, Number, Settings, as_list


class Rule(Settings):
    evidence: Annotated[Literal["newest", "pooled"], Keyword] = "newest"
    prefer: Annotated[list[str], BeforeValidator(as_list)] = Field(default=["miscalibration"])
    #: By metric, the worst value that is allowed.
    require: dict[str, Annotated[Number | Literal["baseline"], Keyword]] = Field(
        default_factory=dict
    )
