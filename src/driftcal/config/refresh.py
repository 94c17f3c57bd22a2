"""The key `refresh` of a `forward` study: how often lists might take in new rows."""

from itertools import combinations
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from driftcal.config.base import Settings, as_list
from driftcal.config.windows import Size
from driftcal.errors import DriftcalError
from driftcal.limits import MAX_INTERVALS, MAX_REFRESHES

#: In place of an interval, lists that stay as they were at the start of the period.
NEVER = "never"


def as_interval(given: Any) -> str:
    """Return the interval as it was spelled, or raise a ValueError if it is none."""
    text = str(given).strip()
    if text.lower() == NEVER:
        return NEVER
    try:
        Size.of(text)
    except ValueError:
        raise ValueError(
            f"write the interval '{text}' like 30m, 6h, 1d or 1w, or give never"
        ) from None
    return text


#: A length of time as the config spells it, or `NEVER`.
Interval = Annotated[str, BeforeValidator(as_interval)]


class Refresh(Settings):
    #: The intervals at which lists are measured, besides never.
    every: Annotated[
        list[Interval], BeforeValidator(as_list), Field(min_length=1, max_length=MAX_INTERVALS)
    ]

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        for first, second in combinations(self.intervals, 2):
            if Size.of(first).seconds == Size.of(second).seconds:
                raise ValueError(f"every lists one interval twice, as {first} and as {second}")
        if not self.intervals:
            raise ValueError("every needs an interval such as 1d, since never is always measured")
        return self

    @property
    def intervals(self) -> list[str]:
        return [interval for interval in self.every if interval != NEVER]

    @property
    def measured(self) -> list[str]:
        """`NEVER`, and then the intervals from the longest to the shortest."""
        return [NEVER, *sorted(self.intervals, key=lambda interval: -Size.of(interval).seconds)]

    @property
    def path_names(self) -> dict[str, str]:
        """By each of those intervals, how it is spelled in a path."""
        return {every: every if every == NEVER else str(Size.of(every)) for every in self.measured}


def require_within_period(interval: str, window: Size, horizon: int, key: str) -> None:
    """Refuse an interval that is longer than a period, or far too short. The error names `key`."""
    refreshes = horizon * window.seconds / Size.of(interval).seconds
    if refreshes < 1:
        raise DriftcalError(
            f"{key}: {interval} is longer than a period of {window.phrase(horizon)}, so no list "
            "would be refreshed. To measure older lists, use retraining.ages"
        )
    if refreshes > MAX_REFRESHES:
        raise DriftcalError(
            f"{key}: {interval} makes {refreshes:,.0f} refreshes in a period of "
            f"{window.phrase(horizon)}, over the limit of {MAX_REFRESHES:,}. Give a longer interval"
        )
