"""The keys that a study has only under `protocol: forward`."""

from typing import Annotated, Literal

from pydantic import Field

from driftcal.config.base import Count, Keyword, Settings, Share
from driftcal.config.datasets import Items
from driftcal.config.verdict import Excluded, Retraining, Rule, Ship
from driftcal.limits import MAX_FOLDS


class ForwardOptions(Settings):
    horizon: Count = 1
    folds: Annotated[Count, Field(le=MAX_FOLDS)] = 1
    repeats: Annotated[Literal["mask", "allow"], Keyword] = "mask"
    min_users: Annotated[Count, Field(ge=2)] = 50
    tolerance: Share = 0.1
    verdict: Rule | None = None
    retraining: Retraining | None = None
    ship: Ship | None = None
    available: Items | None = None
    exclude: Excluded | None = None

    @property
    def item_files(self) -> list[Items]:
        """The files that `available` and `exclude` name."""
        return [table for table in (self.available, self.exclude) if isinstance(table, Items)]
