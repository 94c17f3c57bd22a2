"""The key `segments` of a study: a file that divides the users, by their country for example."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from driftcal.config.datasets import IdTable, Texts

#: What every study ranks its users by, to cut them into thirds. The second needs categories.
THIRDS_BY = ("activity", "entropy")
#: The names of those thirds.
THIRDS = ("low", "mid", "high")
#: The fewest evaluated users on whom a verdict or a segment is judged, unless `min_users` is set.
MIN_USERS = 50
#: The other columns of segments.parquet, and the name of the segment of all users.
_TAKEN_NAMES = (*THIRDS_BY, "user", "fold", "split", "all")


def segment_name(column: str, value: str) -> str:
    """Return a segment's name in the tables, such as country_DE or activity_low."""
    return f"{column}_{value}"


class SegmentsFile(IdTable):
    noun = "user"
    user: str
    #: The columns whose values name segments.
    segment: Annotated[Texts, Field(min_length=1)]

    @model_validator(mode="after")
    def _free_names(self) -> Self:
        for column in self.segment:
            if column == self.user or self.segment.count(column) > 1:
                raise ValueError(f"the column '{column}' is named twice")
            if column in _TAKEN_NAMES:
                raise ValueError(
                    f"driftcal's own segments and tables use the name '{column}'. Rename that "
                    "column in the file"
                )
        return self

    @property
    def wanted(self) -> list[str]:
        return [self.user, *self.segment]
