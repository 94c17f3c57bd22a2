"""One step of a dataset's `prepare` list, which filters rows, users or items."""

from typing import Any, Self

from pydantic import model_validator

from driftcal.config.base import Count, Integer, Moment, Number, Settings

#: The words for a bound, by the first word of its key.
_BOUND_WORDS = {
    "min": "at least",
    "max": "at most",
    "since": "from",
    "until": "up to",
    "sample": "a random",
}
#: The words for what each kind of step keeps. The braces stand for its bounds.
_KEPT_WORDS = {
    "rating": "rows with a rating of {}",
    "dates": "rows {}",
    "user_interactions": "users with {} items",
    "user_interactions_per_year": "users with {} items in every year",
    "item_interactions": "items with {} users",
    "sample_users": "{} users",
    "sample_items": "{} items",
}


class Step(Settings):
    """One filter. Keys that share a step must bound the same quantity."""

    min_rating: Number | None = None
    since: Moment | None = None
    until: Moment | None = None
    min_user_interactions: Count | None = None
    max_user_interactions: Count | None = None
    min_user_interactions_per_year: Count | None = None
    max_user_interactions_per_year: Count | None = None
    min_item_interactions: Count | None = None
    sample_users: Count | None = None
    sample_items: Count | None = None
    seed: Integer | None = None

    @property
    def given(self) -> dict[str, Any]:
        """The keys that have a value."""
        return self.model_dump(exclude_none=True)

    @property
    def kind(self) -> str:
        """The quantity that it bounds, such as rating, dates or user_interactions."""
        return self._kinds().pop()

    @property
    def words(self) -> str:
        """What it keeps, such as 'users with at least 5 items'."""
        bounds = []
        for key, value in self.given.items():
            if key != "seed":
                amount = value if isinstance(value, str) else f"{value:,.12g}"
                bounds.append(f"{_BOUND_WORDS[key.partition('_')[0]]} {amount}")
        return _KEPT_WORDS[self.kind].format(" and ".join(bounds))

    def _kinds(self) -> set[str]:
        names = {key.removeprefix("min_").removeprefix("max_") for key in self.given} - {"seed"}
        return {"dates" if name in ("since", "until") else name for name in names}

    @model_validator(mode="after")
    def _one_filter(self) -> Self:
        if len(self._kinds()) != 1:
            raise ValueError("give each filter a step of its own, so that their order is clear")
        if self.seed is not None and not self.kind.startswith("sample"):
            raise ValueError("seed belongs with sample_users or sample_items")
        return self
