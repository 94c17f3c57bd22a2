"""Window sizes and history settings."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from driftcal.config.base import Count, Keyword, Number, Settings, as_list, moment, unquoted
from driftcal.errors import DriftcalError
from driftcal.limits import MAX_HISTORIES

#: As `windows.end`, this ends the log with its newest whole window, whichever that is in a run.
LAST_WHOLE = "last_whole"


class _Unit(NamedTuple):
    noun: str
    #: On average, for months and years.
    seconds: int


_UNITS = {
    "s": _Unit("second", 1),
    "m": _Unit("minute", 60),
    "h": _Unit("hour", 3600),
    "d": _Unit("day", 86_400),
    "w": _Unit("week", 7 * 86_400),
    "mo": _Unit("month", 2_629_800),
    "y": _Unit("year", 12 * 2_629_800),
}


class Size(NamedTuple):
    """The length of a window, such as 6 hours."""

    number: int
    unit: str

    @classmethod
    def of(cls, text: Any) -> "Size":
        # A capital M could be minutes or months.
        match = re.fullmatch(r"([1-9]\d{0,5}) ?(m|(?i:s|min|h|d|w|mo|q|y))", str(text).strip())
        if not match:
            raise ValueError(f"write the window size '{text}' like 6h, 1d, 1w, 6mo or 1y")
        number, unit = int(match[1]), match[2].lower().replace("min", "m")
        size = cls(3 * number, "mo") if unit == "q" else cls(number, unit)
        if size.seconds > 200 * _UNITS["y"].seconds:
            raise ValueError(f"the window size '{text}' is longer than 200 years")
        return size

    def __str__(self) -> str:
        return f"{self.number}{self.unit}"

    @property
    def seconds(self) -> int:
        return self.number * _UNITS[self.unit].seconds

    @property
    def microseconds(self) -> float:
        return 1e6 * self.seconds

    @property
    def noun(self) -> str:
        return _UNITS[self.unit].noun

    @property
    def has_clock_unit(self) -> bool:
        """Whether it is in hours or less, so that a date alone cannot say where a window ends."""
        return self.unit in ("s", "m", "h")

    def phrase(self, windows: float) -> str:
        """Return so many windows in calendar units, such as '18 months'."""
        amount = windows * self.number
        return f"{amount:g} {self.noun}{'' if amount == 1 else 's'}"


def require_span(timeline: dict[str, Any], count: int, setting: str) -> None:
    """Refuse a number of windows that a timeline, given by its summary, does not have."""
    if count > timeline["span"]:
        raise DriftcalError(
            f"{setting} needs {count} windows of {timeline['size']}, but the log spans "
            f"{timeline['span']} ({timeline['start']} to {timeline['end']}). "
            "Ask for fewer, or lower windows.size"
        )


def _lengths(value: Any) -> Any:
    """A number stands for all lengths from 1 to that number."""
    value = unquoted(value)
    if isinstance(value, list | tuple):
        return value
    if type(value) is not int or value < 1:
        raise ValueError(f"give a number of windows such as 14, or a list; not {value!r}")
    if value > MAX_HISTORIES:
        raise ValueError(
            f"{value:,} lengths are over the limit of {MAX_HISTORIES:,}; list fewer, such as "
            "[1, 2, 4, 8], or raise windows.size"
        )
    return list(range(1, value + 1))


def _end(value: Any) -> str:
    if str(value).strip().lower() == LAST_WHOLE:
        return LAST_WHOLE
    try:
        return moment(value)
    except ValueError as error:
        raise ValueError(f"{error}, or give {LAST_WHOLE}") from None


Distinct = AfterValidator(lambda values: sorted(set(values)))


class Cutting(Settings):
    """How a log is cut, whatever lengths are then studied."""

    size: Annotated[str, BeforeValidator(lambda text: str(Size.of(text)))]
    anchor: Annotated[Literal["calendar", "latest", "user"], Keyword] = "calendar"
    end: Annotated[str, BeforeValidator(_end)] | None = Field(
        default=None, examples=[LAST_WHOLE, "2020-09-05", "2020-09-05T18:00"]
    )

    @property
    def duration(self) -> Size:
        """`size` as a number and a unit."""
        return Size.of(self.size)


Lengths = Annotated[
    list[Annotated[Number, Field(ge=0.01, le=1e5)]], BeforeValidator(as_list), Distinct
]


class Windows(Cutting):
    lengths: Annotated[list[Count], BeforeValidator(_lengths), Distinct] = Field(
        default_factory=list
    )
    half_lives: Lengths = Field(default_factory=list)
    #: The lengths of other kinds of history, by import path.
    histories: dict[str, Lengths] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        if sum(map(len, self.by_kind.values())) > MAX_HISTORIES:
            raise ValueError(
                f"lengths, half_lives and histories are over the limit of {MAX_HISTORIES:,}"
            )
        return self

    @property
    def by_kind(self) -> dict[str, Sequence[float]]:
        """The lengths to try for each kind of history."""
        return {"window": self.lengths, "decay": self.half_lives, **self.histories}

    @property
    def cutting(self) -> Cutting:
        return Cutting(size=self.size, anchor=self.anchor, end=self.end)
