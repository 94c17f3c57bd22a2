"""Signs that a log or its categories are not what their settings take them for."""

import re
from collections import Counter

import polars as pl
import yaml

from driftcal.datasets.ids import pieces
from driftcal.datasets.parquet import collect
from driftcal.readers.notices import counted, note

# A guest's ID holds at least this share of the rows, and so many times those of any real user.
_GUEST_SHARE, _GUEST_LEAD, _MOST_GUESTS = 0.03, 3, 3
_OFTEN = 0.1
_LISTS = {",": "commas", ";": "semicolons"}
_PATHS = (">", "»", "/", "\\", "::", ".")
#: What databases, data frames and analytics tools write for no value. NA is a real ID too often.
_PLACEHOLDER = (
    r"^[(<\[]?(NULL|[Nn]ull|NONE|[Nn]one|-?(NAN|NaN|nan)|NaT|nil|undefined)[)>\]]?$"
    r"|^(?i)(#?n/a|<na>|\\N|\(not set\)|\(blank\))$"
)
#: Lists are looked for among at most so many of a column's distinct values.
_SAMPLED_CELLS = 20_000
#: In lists of two items in any order, half of the repeats are away from their piece's usual place,
#: and in sorted ones a quarter. In titles such as "Matrix, The (1999)", hardly any are.
_MOVED_SHARE = 0.2


def guests(rows: pl.DataFrame) -> list[tuple[str, float]]:
    """From each user's ID and number of rows, those who are seldom one person, with their share."""
    top = rows.sort(rows.columns[::-1], descending=[True, False]).head(_MOST_GUESTS + 1).rows()
    total = int(rows.to_series(1).sum())
    for count in range(len(top) - 1, 0, -1):
        least, next_one = top[count - 1][1], top[count][1]
        if (
            least >= _GUEST_SHARE * total
            and least >= _GUEST_LEAD * next_one
            and len(rows) >= 2 * count
        ):
            return [(user, own / total) for user, own in top[:count]]
    return []


def check_users(rows: pl.DataFrame, column: str) -> None:
    for user, share in guests(rows):
        note(
            f"The user '{user}' has {share:.0%} of the rows, as an ID for guests or a robot does. "
            + _how_to_leave_out(column, user)
        )


def check_placeholders(names: pl.Series, events: pl.LazyFrame, column: str) -> None:
    """`names` are the log's users or its items, and `events` has their places under that name."""
    for place in names.str.contains(_PLACEHOLDER).arg_true():
        rows = collect(events.select((pl.col(names.name) == place).sum())).item()
        note(
            f"The {names.name} '{names[place]}', in {counted(rows, 'row')}, looks like a "
            f"placeholder for no value, but counts as a real {names.name}. "
            + _how_to_leave_out(column, names[place])
        )


def _how_to_leave_out(column: str, value: str) -> str:
    key = yaml.safe_dump([column], default_flow_style=True, allow_unicode=True).strip()[1:-1]
    quoted = "'" + value.replace("'", "''") + "'"
    return f"To leave those rows out, set where: {{{key}: {{not: [{quoted}]}}}}."


def check_lists_in_cells(items: pl.Series, column: str) -> None:
    """An ID may have parts, as 17|red has. What gives lists away is that pieces change places."""
    cells = items.gather_every(len(items) // _SAMPLED_CELLS + 1)
    for separator in (",", ";", "|", r"\s"):
        split = pieces(cells, separator)
        is_list = split.list.len() > 1
        if separator == r"\s":  # The words of titles change places too.
            is_list &= split.list.eval(pl.element().str.contains(r"\d")).list.all()
        if is_list.sum() < max(3, _OFTEN * len(cells)):
            continue
        if _pieces_change_places(split.filter(is_list)):
            note(
                f"The cells of '{column}' seem to hold several items, such as "
                f"'{cells.filter(is_list)[0][:80]}', and each whole cell counts as one item. If "
                "they are lists, export the log with a row for each user and item."
            )
            return


def _pieces_change_places(lists: pl.Series) -> bool:
    """Whether pieces often come again, and then often away from their most usual place."""
    places = (
        lists.to_frame("piece")
        .with_columns(place=pl.int_ranges(pl.col("piece").list.len()))
        .explode("piece", "place")
    )
    counts = places.group_by("piece", "place").len()
    at_usual_place = int(counts.group_by("piece").agg(pl.col("len").max())["len"].sum())
    repeats = len(places) - places["piece"].n_unique()
    moved = len(places) - at_usual_place
    return repeats >= _OFTEN * len(places) and moved >= _MOVED_SHARE * repeats


def check_blanks(column: str, blank: int, rows: int, rows_read: int, fate: str) -> None:
    """`rows` are those of the `rows_read` that earlier filters have left."""
    if blank and blank >= _OFTEN * rows:
        among = (
            f"{rows:,} rows" if rows == rows_read else f"the {rows:,} rows that other filters left"
        )
        note(
            f"'{column}' is blank in {blank:,} of {among} ({blank / rows:.0%}), {fate}. If "
            "the export gives it once for several rows, as for an order's items, fill it in first."
        )


def check_categories(names: list[str], source: str) -> None:
    """A name may hold a comma. The same pieces in many names give a list or path away."""
    for sign in (*_PATHS, *_LISTS):
        split = [{piece.strip() for piece in name.split(sign)} for name in names]
        uses = Counter(piece for one in split for piece in one if re.search(r"[^\W\d]", piece))
        shared = [
            name
            for name, one in zip(names, split, strict=True)
            if len(one) > 1 and any(uses[p] > 1 for p in one)
        ]
        if len(shared) < max(2, 0.3 * len(names)):
            continue
        kind, level = f"lists with {_LISTS.get(sign)}", ""
        if sign in _PATHS:
            kind, level = (
                "paths",
                f"categories.pattern: '^[^{re.escape(sign[0])}]+' for the top level, or ",
            )
        note(
            f"The categories of {source} look like {kind}, such as '{shared[0]}', and each "
            f"whole one counts as a category. Set {level}categories.split: '{sign}' for "
            "every part."
        )
        return
