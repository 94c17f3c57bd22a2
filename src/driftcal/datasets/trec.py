"""Reading TREC runs, and the spelling of IDs in the TREC files that driftcal writes."""

import polars as pl

from driftcal.config.datasets import Table
from driftcal.datasets.ids import positions
from driftcal.datasets.log import Ids
from driftcal.errors import DriftcalError
from driftcal.readers.part import Part
from driftcal.readers.text import open_text

#: trec_eval splits a line at these. Other white space, such as a no-break space, is part of an ID.
_SPACES = " \t\n\r\f\v"
_ESCAPES = {sign: f"%{ord(sign):02X}" for sign in f"%{_SPACES}"}


def escaped(ids: pl.Expr) -> pl.Expr:
    """The IDs with their white space and % spelled as in a URL."""
    return ids.str.replace_many(_ESCAPES)


def unescaped(rows: pl.DataFrame, ids: Ids) -> pl.DataFrame:
    """The rows of a run with its escapes undone, unless the log has more of the unchanged IDs.

    Other systems escape nothing, and their IDs may hold a %20 of their own.
    """
    undone = {escape: sign for sign, escape in _ESCAPES.items()}
    plain = rows.with_columns(pl.col("user", "item").str.replace_many(undone))

    def matches(run: pl.DataFrame) -> int:
        return sum(
            positions(run[known.name].unique(), known).count() for known in (ids.users, ids.items)
        )

    return plain if matches(plain) >= matches(rows) else rows


def read_run(part: Part, table: Table) -> pl.DataFrame:
    """The columns line, user, item and order, which is lowest for the highest score."""
    with open_text(part, table.encoding) as text:
        cells = pl.Series(text.readlines(), dtype=pl.String).str.extract_all(f"[^{_SPACES}]+")
    rows = cells.to_frame("cells").with_row_index("line", 1).filter(pl.col("cells").list.len() > 0)
    user, item, rank, score = (pl.col("cells").list.get(n, null_on_oob=True) for n in (0, 2, 3, 4))
    rows = rows.select(
        "line",
        user=user,
        item=item,
        rank=rank.cast(pl.Float64, strict=False),
        order=-score.cast(pl.Float64, strict=False).fill_nan(None),
    )
    if len(wrong := rows.filter(pl.any_horizontal(pl.all().is_null()))):
        raise DriftcalError(
            f"{part}, line {wrong['line'][0]}: a TREC run has the fields user, Q0, item, rank, "
            "score and tag, of which rank and score are numbers. For a table with a row for each "
            "user and item, name its columns as user, item and rank"
        )
    return rows.drop("rank")
