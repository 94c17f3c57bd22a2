"""Reading lists from a TREC run, whose lines are like `u17 Q0 i42 1 0.93 my-system`."""

import polars as pl

from driftcal.config.datasets import Table
from driftcal.datasets.ids import positions
from driftcal.datasets.log import Ids
from driftcal.datasets.trec_escapes import SPACES, unescaped
from driftcal.errors import DriftcalError
from driftcal.readers.part import Part
from driftcal.readers.streams import open_text

_FIELDS = ("user", "Q0", "item", "rank", "score", "tag")


def read(part: Part, table: Table) -> pl.DataFrame:
    """Return the columns line, user, item and order, which is lowest for the highest score."""
    with open_text(part, table.encoding) as text:
        fields = pl.Series(text.readlines(), dtype=pl.String).str.extract_all(f"[^{SPACES}]+")
    rows = fields.to_frame("fields").with_row_index("line", 1)
    rows = rows.filter(pl.col("fields").list.len() > 0).select(
        "line",
        user=_field("user"),
        item=_field("item"),
        rank=_field("rank").cast(pl.Float64, strict=False),
        order=-_field("score").cast(pl.Float64, strict=False).fill_nan(None),
    )
    malformed = rows.filter(pl.any_horizontal(pl.all().is_null()))
    if len(malformed):
        raise DriftcalError(
            f"{part}, line {malformed['line'][0]}: a TREC run has the fields user, Q0, item, rank, "
            "score and tag, of which rank and score are numbers. For a table with a row for each "
            "user and item, name its columns as user, item and rank"
        )
    return rows.drop("rank")


def undo_escapes(run: pl.DataFrame, ids: Ids) -> pl.DataFrame:
    """Return the run with driftcal's escapes undone, unless fewer of its IDs then match the log.

    Other systems escape nothing, and their IDs may hold a %20 of their own.
    """
    changed = run.with_columns(unescaped(pl.col("user", "item")))
    return changed if _count_known(changed, ids) >= _count_known(run, ids) else run


def _field(name: str) -> pl.Expr:
    return pl.col("fields").list.get(_FIELDS.index(name), null_on_oob=True)


def _count_known(run: pl.DataFrame, ids: Ids) -> int:
    users = positions(run["user"].unique(), ids.users)
    items = positions(run["item"].unique(), ids.items)
    return users.count() + items.count()
