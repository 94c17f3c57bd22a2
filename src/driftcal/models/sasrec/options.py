"""SASRec's settings."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from driftcal.config.base import Count, Integer, Keyword, Number, Settings


class SASRecOptions(Settings):
    embedding_size: Count = 64
    layers: Count = 2
    heads: Count = 2
    #: How many of a user's last items the network reads.
    max_length: Annotated[Count, Field(le=2000)] = 50
    dropout: Annotated[Number, Field(ge=0, le=0.95)] = 0.3
    learning_rate: Annotated[Number, Field(gt=0)] = 0.002
    #: It counts steps from one item to the next, and not sequences.
    batch_size: Count = 2048
    max_epochs: Count = 200
    patience: Annotated[Integer, Field(ge=0)] = 10
    device: Annotated[Literal["cpu", "cuda"], Keyword] = "cpu"

    @model_validator(mode="after")
    def _heads_share_evenly(self) -> Self:
        if self.embedding_size % self.heads:
            raise ValueError(
                f"embedding_size ({self.embedding_size}) must be a multiple of heads ({self.heads})"
            )
        return self
