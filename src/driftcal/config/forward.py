"""The keys that a study has only under `protocol: forward`."""

from typing import Annotated, Any, Literal

from pydantic import Field

from driftcal.config.base import Count, Keyword, Settings, Share
from driftcal.config.datasets import Items
from driftcal.config.events import EventNames
from driftcal.config.refresh import NEVER, Refresh
from driftcal.config.segments import MIN_USERS
from driftcal.config.verdict import ItemList, Retraining, Ship, VerdictOptions
from driftcal.limits import MAX_FOLDS


class ForwardOptions(Settings):
    #: The windows in a period.
    horizon: Count = 1
    folds: Annotated[Count, Field(le=MAX_FOLDS)] = 1
    #: Whether a list may hold an item that its user has had.
    repeats: Annotated[Literal["mask", "allow"], Keyword] = "mask"
    #: The events to predict, if not all. The others are still history.
    target: EventNames | None = None
    #: Under all, a row on an item that is new after the cut-off counts as a miss.
    test_rows: Annotated[Literal["known_items", "all"], Keyword] = "known_items"
    #: The fewest evaluated users on whom a verdict may rest.
    min_users: Annotated[Count, Field(ge=2)] = MIN_USERS
    #: Ablations and older lists are measured on at most so many of a period's evaluated users.
    diagnostic_users: Annotated[Count, Field(ge=2)] | None = None
    #: The share of the best NDCG that the verdict may give up for its other aims.
    tolerance: Share = 0.1
    verdict: VerdictOptions | None = None
    retraining: Retraining | None = None
    refresh: Refresh | None = None
    ship: Ship | None = None
    available: ItemList | None = None
    exclude: ItemList | None = None

    @property
    def verdict_options(self) -> VerdictOptions:
        """The key `verdict`, or else its defaults."""
        return self.verdict or VerdictOptions()

    @property
    def ship_keys(self) -> dict[str, Any] | None:
        """The key `ship` as plain values."""
        if self.ship is None:
            return None
        # Without a value, `refresh` is left out, as it is in the shipments of earlier releases.
        keys = self.ship.dump()
        return {key: value for key, value in keys.items() if key != "refresh" or value is not None}

    @property
    def intervals(self) -> dict[str, str]:
        """Each interval of refreshing that the study names, with the key that names it."""
        keys = dict.fromkeys(self.refresh.intervals if self.refresh else [], "refresh.every")
        if self.ship and self.ship.refresh and self.ship.refresh != NEVER:
            keys.setdefault(self.ship.refresh, "ship.refresh")
        return keys

    @property
    def item_files(self) -> list[Items]:
        """The files that `available` and `exclude` name."""
        return [table for table in (self.available, self.exclude) if isinstance(table, Items)]
