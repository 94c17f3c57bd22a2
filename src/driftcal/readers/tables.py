"""Any supported table as a stream of data frames, so that none is ever in memory whole."""

import re
from collections.abc import Iterator
from types import ModuleType

import polars as pl

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.readers import archives, folders
from driftcal.readers.columns import find, present
from driftcal.readers.formats import delimited, delta, json_rows, parquet, spreadsheet
from driftcal.readers.notices import counted, note
from driftcal.readers.part import Part
from driftcal.readers.text import first_bytes

_BY_SUFFIX: dict[str, ModuleType] = {
    **dict.fromkeys((".parquet", ".pq", ".parq"), parquet),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), json_rows),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), spreadsheet),
}
#: For parts whose names do not tell, as Athena's and Firehose's.
_BY_START = {b"PAR1": parquet, b'{"': json_rows}
_EXPORT = "Export its table as Parquet or CSV"
#: By a pattern for their first bytes, files that cannot be read as they are, and what to do.
_UNREAD = {
    rb"ORC[\n\x11]": f"an ORC file. {_EXPORT}",
    rb"Obj\x01": f"an Avro file. {_EXPORT}",
    rb"ARROW1": f"an Arrow file. {_EXPORT}",
    rb"SQLite format 3\0": f"a SQLite database. {_EXPORT}",
    rb"(?s).{0,8}DUCK.\0": f"a DuckDB database. {_EXPORT}",
    rb"\0\x01\0\0Standard (Jet|ACE) DB": f"an Access database. {_EXPORT}",
    rb"PGDMP\x01": f"a PostgreSQL dump. {_EXPORT}",
    rb"\x89HDF\r\n": f"an HDF5 file. {_EXPORT}",
    rb"\x93NUMPY": f"a NumPy file. {_EXPORT}",
    rb"\x80[\x02-\x05]": f"a Python pickle. {_EXPORT}",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive. Unpack it",
    rb"\x1f\x8b": "compressed with gzip. Add .gz to its name, or unpack it",
    rb"PK\x03\x04": "a zip archive or a workbook. Unpack it, or end its name in .zip or .xlsx",
}
#: The most rows of data that a sheet holds, with a header and without.
_FULL_SHEET = (2**20 - 1, 2**20)


def format_of(part: Part) -> ModuleType:
    if part.delta_files:
        return delta
    if named := [_BY_SUFFIX[suffix] for suffix in part.suffixes if suffix in _BY_SUFFIX]:
        return named[-1]
    start = first_bytes(part)
    if unread := [problem for magic, problem in _UNREAD.items() if re.match(magic, start)]:
        raise DriftcalError(f"{part} is {unread[0]}")
    return next((kind for magic, kind in _BY_START.items() if start.startswith(magic)), delimited)


def parts(table: Table) -> Iterator[Part]:
    """Those with any content. A worker with no rows leaves a part that has none."""
    empty, has_any = [], False
    for file in folders.file_parts(table):
        if file.delta_files:
            yield file
            return
        for part in archives.unpacked(file, table.member):
            if is_filled := bool(first_bytes(part)):
                yield part
            else:
                empty.append(str(part))
            has_any |= is_filled
    if not has_any:
        raise DriftcalError(f"{empty[0] if len(empty) == 1 else table.path} is empty")
    if empty:
        note(f"Skipped {counted(len(empty), 'empty file')} of {table.path}, such as {empty[0]}.")


def header(table: Table, expected: list[str], part: Part | None = None) -> list[str]:
    """The first part's column names. `expected` ones help to find a header below a title."""
    part = part or next(parts(table))
    own = format_of(part).header(part, table, expected)
    return own + [name for name in part.partition if not present([name], own, part)]


def require(table: Table, wanted: list[str]) -> None:
    """It reads on only while a column is still to be found."""
    found: set[str] = set()
    if len(present(wanted, header(table, wanted), table.path)) < len(wanted):
        for _ in batches(table, wanted, found):
            if found >= set(wanted):
                return


def batches(
    table: Table, wanted: list[str], found: set[str] | None = None
) -> Iterator[tuple[Part, pl.DataFrame]]:
    """The `wanted` columns under those names, then `#line`. Blank rows are left out.

    Text is trimmed, and empty text is null. So is a column in the Parquet and JSON parts that were
    written before it was added. `found` gains the columns as they turn up.
    """
    found = set() if found is None else found
    lacking: dict[str, list[str]] = {name: [] for name in wanted}
    for part in parts(table):
        own, rows = set[str](), 0
        for frame in _with_partition(part, table, wanted):
            own, rows = own | set(frame.columns), rows + len(frame)
            found |= own
            columns = (
                frame.get_column(name, default=pl.Series(name).extend_constant(None, len(frame)))
                for name in wanted
            )
            yield part, pl.DataFrame([*map(_trimmed, columns), frame["#line"].cast(pl.UInt32)])
        for name in set(wanted) - own if rows else ():
            lacking[name].append(str(part))
        if rows in _FULL_SHEET and format_of(part) in (delimited, spreadsheet):
            note(f"{part} has as many rows as a spreadsheet holds, so one may have cut it short.")
    for name, names in lacking.items():
        if name not in found and names:
            # Only formats that always name their columns get this far.
            find(name, header(table, wanted), names[0], advice="")
        elif names:
            note(
                f"The column '{name}' is missing from {counted(len(names), 'file')}, such as "
                f"{names[0]}, and counts as empty there."
            )


def _with_partition(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    """A column in the file itself comes before one in its path."""
    kind, keys = format_of(part), list(part.partition)
    in_path = {name: keys[place] for name, place in present(wanted, keys, part).items()}
    if in_path:
        own = present(list(in_path), kind.header(part, table, wanted), part)
        in_path = {name: key for name, key in in_path.items() if name not in own}
    constants = [pl.lit(part.partition[key]).alias(name) for name, key in in_path.items()]
    for frame in kind.batches(part, table, [name for name in wanted if name not in in_path]):
        yield frame.with_columns(constants)


def _trimmed(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        return column.cast(pl.String).str.strip_chars().replace("", None)
    return column.fill_nan(None) if column.dtype.is_float() else column
