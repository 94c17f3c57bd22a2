"""Where a dataset comes from, and how it is prepared."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    PrivateAttr,
    Tag,
    model_validator,
)

from driftcal.config.base import Count, Integer, Keyword, Number, Settings, Share, as_list
from driftcal.config.prepare import Step
from driftcal.config.sources import SOURCES
from driftcal.errors import suggest

Texts = Annotated[list[str], BeforeValidator(as_list)]
#: The texts that true and false stand for under `where`.
BOOLEANS = {True: ["true", "yes", "on", "1"], False: ["false", "no", "off", "0"]}


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"unknown encoding '{name}'; try latin-1, cp1252 or utf-16") from None
    return name


def _timezone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"unknown time zone '{name}'; write it like Europe/Berlin or UTC"
        ) from None


Timezone = Annotated[str, AfterValidator(_timezone)]


def _source(name: str) -> str:
    if name not in SOURCES:
        raise ValueError(f"unknown source '{name}'. {suggest(name, SOURCES)}")
    return name


def _as_texts(given: Any) -> list[str]:
    """YAML turns `yes` and `true` alike into a boolean, so one stands for all its spellings."""
    texts = []
    for value in as_list(given):
        texts += BOOLEANS[value] if isinstance(value, bool) else [str(value)]
    return texts


class Bounds(Settings):
    """A condition under `where` that is not a list of the values to keep."""

    above: Number | None = None
    below: Number | None = None
    but: Annotated[list[str], BeforeValidator(_as_texts)] = Field(default_factory=list, alias="not")

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.above is None and self.below is None and not self.but:
            raise ValueError("give above, below or not")
        return self


def by_shape(given: Any) -> str:
    """Return which of two forms a setting has, so that an error speaks of that form alone."""
    return "[keys]" if isinstance(given, dict | Settings) else "[values]"


Condition = Annotated[
    Annotated[list[str], BeforeValidator(_as_texts), Tag("[values]")]
    | Annotated[Bounds, Tag("[keys]")],
    Discriminator(by_shape),
]


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"'{text}' is no regular expression: {error}") from None
    return text


def _path(given: Any) -> str:
    if hasattr(given, "shape") or hasattr(given, "collect"):
        raise ValueError("expected the path of a file. Only load and run take a frame in its place")
    return str(given or "")


class Table(Settings):
    """A file, folder or archive that holds a table, and how to read it."""

    path: Annotated[str, BeforeValidator(_path), Field(min_length=1)]
    member: Texts = Field(default_factory=list)
    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8"
    separator: Annotated[str, Field(min_length=1)] | None = None
    columns: list[str] | None = None
    quotes: Annotated[Literal["doubled", "backslash", "none"] | None, Keyword] = None
    sheet: str | None = None
    _frame: Any = PrivateAttr(default=None)

    @property
    def frame(self) -> Any:
        """The polars or pandas frame that stands for the file. `path` is then only its name."""
        return self._frame

    def with_frame(self, frame: Any) -> Self:
        table = self.model_copy()
        table._frame = frame
        return table


class Interactions(Table):
    user: str
    item: str
    time: str | None = None
    time_format: str | None = None
    #: The column that says what kind of event a row is, such as a view or a purchase.
    event: str | None = None
    rating: str | None = None
    min_rating: Number | None = None
    decimal: Literal[".", ","] | None = None
    where: dict[str, Condition] = Field(default_factory=dict)
    layout: Annotated[Literal["table", "netflix"], Keyword] = "table"

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.min_rating is not None and self.rating is None:
            raise ValueError("min_rating needs rating, the name of the rating column")
        if self.time_format and self.time is None:
            raise ValueError("time_format needs time, the name of the time column")
        if self.user == self.item:
            raise ValueError(f"user and item both name the column '{self.user}'")
        return self

    @property
    def wanted(self) -> list[str]:
        """The names of the columns to read."""
        names = (self.user, self.item, self.time, self.event, self.rating, *self.where)
        return list(dict.fromkeys(name for name in names if name))


class IdTable(Table):
    """A table about the log's items or users, which names them by their IDs."""

    #: What its rows are about: item or user. The key of that name gives the column of IDs.
    noun: ClassVar[str]

    @property
    def id_column(self) -> str:
        return getattr(self, self.noun)

    @property
    def wanted(self) -> list[str]:
        return [self.id_column]


class Items(IdTable):
    """A table with a column of item IDs."""

    noun = "item"
    item: str


class Categories(Items):
    category: str | list[str]
    split: Annotated[str, Field(min_length=1)] | None = None
    pattern: Annotated[str, AfterValidator(_pattern)] | None = None
    ignore: Texts = Field(default_factory=list)

    @property
    def wanted(self) -> list[str]:
        return list(dict.fromkeys([self.item, *as_list(self.category)]))


class Names(Items):
    name: str

    @property
    def wanted(self) -> list[str]:
        return list(dict.fromkeys([self.item, self.name]))


class Synthetic(Settings):
    users: Count = 600
    items: Count = 400
    categories: Count = 12
    interactions: Count = 40_000
    days: Count = 14
    drift: Share = 1
    switch: Count = 6
    seed: Integer = 0

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if not self.users <= self.interactions <= self.users * self.items // 2:
            raise ValueError("interactions must lie between users and half of users × items")
        if self.drift and self.switch >= self.days:
            raise ValueError(f"switch ({self.switch}) must be fewer than days ({self.days})")
        return self


class Dataset(Settings):
    interactions: Interactions | None = None
    categories: Categories | None = None
    names: Names | None = None
    source: Annotated[str, Keyword, AfterValidator(_source)] | None = None
    synthetic: Synthetic | None = None
    timezone: Timezone | None = None
    prepare: list[Step] = Field(default_factory=list)
    path: str | None = None
    mirror: str | None = None
    checksums: dict[str, Annotated[str, Field(pattern=r"^(md5|sha256|git):[0-9a-f]+$")]] = Field(
        default_factory=dict
    )
    optional: bool = False

    @model_validator(mode="after")
    def _complete(self) -> Self:
        origins = self.interactions, self.source, self.synthetic
        if sum(origin is not None for origin in origins) != 1:
            raise ValueError("give exactly one of interactions, source and synthetic")
        if not self.source and (self.path or self.mirror or self.checksums):
            raise ValueError("path, mirror and checksums belong with a named source")
        if self.synthetic and self.categories:
            raise ValueError("a synthetic log has categories of its own")
        for step in self.prepare:
            if step.kind == "rating" and not self._has("rating"):
                raise ValueError("the min_rating step needs a rating column")
            if step.kind in ("dates", "user_interactions_per_year") and not self.has_time:
                raise ValueError(f"the {next(iter(step.given))} step needs a time column")
        return self

    def _has(self, column: str) -> bool:
        if self.source:
            return column in SOURCES[self.source].interactions.settings
        if self.interactions:
            return bool(getattr(self.interactions, column))
        return column == "time"  # A synthetic log has times and no ratings.

    @property
    def has_time(self) -> bool:
        return self._has("time")

    @property
    def has_events(self) -> bool:
        return self._has("event")

    @property
    def has_categories(self) -> bool:
        if self.categories or self.synthetic:
            return True
        return self.source is not None and SOURCES[self.source].categories is not None

    @property
    def zone(self) -> str:
        return self.timezone or (SOURCES[self.source].timezone if self.source else "UTC")
