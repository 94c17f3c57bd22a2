"""A file of lists that another system made. A config names it under `models`, as `type: lists`."""

from typing import Literal, Self

from pydantic import model_validator

from driftcal.config.datasets import Table


class ListsFile(Table):
    """With no column named, the file is a TREC run."""

    user: str | None = None
    item: str | None = None
    rank: str | None = None
    score: str | None = None
    decimal: Literal[".", ","] | None = None
    time: str | None = None
    time_format: str | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        is_named = any((self.user, self.item, self.rank, self.score, self.time))
        if is_named and not (self.user and self.item):
            raise ValueError("name both user and item, or no column at all for a TREC run")
        return self
