"""Warnings that a log or its categories are not what their settings take them for."""

import re
from collections import Counter

import polars as pl
import yaml

from driftcal.counting import counted
from driftcal.datasets.ids import split_cells
from driftcal.datasets.storage import collect
from driftcal.readers.data_warnings import add_warning

# Up to three IDs count as guests' if each has 3% of the rows, and three times those of anyone else.
_MOST_GUESTS = 3
_GUEST_SHARE = 0.03
_GUEST_FACTOR = 3
#: Something that holds for this share of the rows or cells is too frequent to ignore.
_OFTEN = 0.1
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
#: Categories count as paths or lists if this share of them has a piece that another has too.
_COMPOUND_SHARE = 0.3
_PATH_SEPARATORS = (">", "»", "/", "\\", "::", ".")
_LIST_SEPARATORS = {",": "commas", ";": "semicolons"}


def guests(row_counts: pl.DataFrame) -> list[tuple[str, float]]:
    """Return the users with too many rows to be one person, each with their share of all rows.

    `row_counts` has the columns `user`, as text, and `rows`.
    """
    top = row_counts.sort("rows", "user", descending=[True, False]).head(_MOST_GUESTS + 1)
    total = int(row_counts["rows"].sum())
    for guest_count in reversed(range(1, len(top))):
        rows_of_last_guest, rows_of_next_user = top["rows"][guest_count - 1 : guest_count + 1]
        if (
            rows_of_last_guest >= _GUEST_SHARE * total
            and rows_of_last_guest >= _GUEST_FACTOR * rows_of_next_user
            and guest_count <= len(row_counts) / 2
        ):
            candidates = top.head(guest_count).select("user", "rows")
            return [(user, rows / total) for user, rows in candidates.iter_rows()]
    return []


def check_guests(users: pl.Series, events: pl.LazyFrame, column: str) -> None:
    """Warn of each of the log's `guests`."""
    row_counts = collect(events.group_by("user").len("rows"))
    for user, share in guests(row_counts.with_columns(users.gather(row_counts["user"]))):
        add_warning(
            f"The user '{user}' has {share:.0%} of the rows, as an ID for guests or a robot does. "
            + _how_to_leave_out(column, user)
        )


def check_placeholders(ids: pl.Series, events: pl.LazyFrame, column: str) -> None:
    """Warn of IDs such as NULL. `ids` are the log's users or its items."""
    role = ids.name
    for position in ids.str.contains(_PLACEHOLDER).arg_true():
        rows = collect(events.select((pl.col(role) == position).sum())).item()
        add_warning(
            f"The {role} '{ids[position]}', in {counted(rows, 'row')}, looks like a placeholder "
            f"for no value, but counts as a real {role}. "
            + _how_to_leave_out(column, ids[position])
        )


def _how_to_leave_out(column: str, value: str) -> str:
    # Within a list, YAML quotes the name just as it must be quoted within braces.
    key = yaml.safe_dump([column], default_flow_style=True, allow_unicode=True).strip()[1:-1]
    quoted = "'" + value.replace("'", "''") + "'"
    return f"To leave those rows out, set where: {{{key}: {{not: [{quoted}]}}}}."


def check_lists_in_cells(items: pl.Series, column: str) -> None:
    """Warn if the items' IDs seem to be lists of several items.

    An ID may have pieces too, as 17|red has. What gives lists away is that pieces change places.
    """
    cells = items.gather_every(len(items) // _SAMPLED_CELLS + 1)
    for separator in (",", ";", "|", r"\s"):
        pieces = split_cells(cells, separator)
        is_list = pieces.list.len() > 1
        if separator == r"\s":  # The words of titles change places too, but few have a digit.
            is_list &= pieces.list.eval(pl.element().str.contains(r"\d")).list.all()
        if is_list.sum() < max(3, _OFTEN * len(cells)):
            continue
        if _pieces_change_places(pieces.filter(is_list)):
            add_warning(
                f"The cells of '{column}' seem to hold several items, such as "
                f"'{cells.filter(is_list)[0][:80]}', and each whole cell counts as one item. If "
                "they are lists, export the log with a row for each user and item."
            )
            return


def _pieces_change_places(lists: pl.Series) -> bool:
    """Return whether pieces often come again, and then often away from their most usual place."""
    occurrences = (
        lists.to_frame("piece")
        .with_columns(place=pl.int_ranges(pl.col("piece").list.len()))
        .explode("piece", "place")
    )
    counts = occurrences.group_by("piece", "place").len()
    at_usual_place = int(counts.group_by("piece").agg(pl.col("len").max())["len"].sum())
    repeats = len(occurrences) - occurrences["piece"].n_unique()
    moved = len(occurrences) - at_usual_place
    return repeats >= _OFTEN * len(occurrences) and moved >= _MOVED_SHARE * repeats


def check_blanks(column: str, blanks: int, rows: int, rows_read: int, effect: str) -> None:
    """Warn of a column that is often blank in the `rows` that earlier filters have left.

    `effect` is a clause on what becomes of the blank rows.
    """
    if blanks == 0 or blanks < _OFTEN * rows:
        return
    among = f"{rows:,} rows" if rows == rows_read else f"the {rows:,} rows that other filters left"
    add_warning(
        f"'{column}' is blank in {blanks:,} of {among} ({blanks / rows:.0%}), {effect}. If "
        "the export gives it once for several rows, as for an order's items, fill it in first."
    )


def check_categories(names: list[str], source: str) -> None:
    """Warn if the categories' names seem to be paths, such as Home > Bath, or lists."""
    for separator in (*_PATH_SEPARATORS, *_LIST_SEPARATORS):
        compound = _names_that_share_a_piece(names, separator)
        if len(compound) < max(2, _COMPOUND_SHARE * len(names)):
            continue
        advice = f"categories.split: '{separator}' for every part"
        if separator in _PATH_SEPARATORS:
            kind = "paths"
            top_level = f"^[^{re.escape(separator[0])}]+"
            advice = f"categories.pattern: '{top_level}' for the top level, or {advice}"
        else:
            kind = f"lists with {_LIST_SEPARATORS[separator]}"
        add_warning(
            f"The categories of {source} look like {kind}, such as '{compound[0]}', and each "
            f"whole one counts as a category. Set {advice}."
        )
        return


def _names_that_share_a_piece(names: list[str], separator: str) -> list[str]:
    """A plain name may hold a comma. Only the same word in several names gives a list away."""
    pieces_by_name = {name: {piece.strip() for piece in name.split(separator)} for name in names}
    has_letter = re.compile(r"[^\W\d]").search
    uses = Counter(
        piece for pieces in pieces_by_name.values() for piece in pieces if has_letter(piece)
    )
    return [
        name
        for name, pieces in pieces_by_name.items()
        if len(pieces) > 1 and any(uses[piece] > 1 for piece in pieces)
    ]
