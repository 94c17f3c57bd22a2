"""Any supported table as a stream of data frames, so that it is never in memory whole."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from driftcal.config.datasets import Table
from driftcal.counting import counted
from driftcal.errors import DriftcalError
from driftcal.readers import archives, folders
from driftcal.readers.columns import column_index, find_present
from driftcal.readers.data_warnings import add_warning
from driftcal.readers.formats import delimited, spreadsheet
from driftcal.readers.formats.registry import format_of
from driftcal.readers.part import Part
from driftcal.readers.streams import first_bytes

#: The rows of data in a full sheet of Excel, with a header and without.
_FULL_SHEET_ROWS = (2**20 - 1, 2**20)


def batches(table: Table, wanted: list[str]) -> Iterator[tuple[Part, pl.DataFrame]]:
    """Yield the table's rows in batches, each with the part that it comes from.

    A batch has the `wanted` columns under those names, and then `#line`, the row's line number.
    Blank rows are left out, text is trimmed, and empty text is null. A column is also null in the
    Parquet and JSON parts that were written before it was added.
    """
    for part, batch in _raw_batches(table, wanted):
        columns = [_trimmed(_column_or_nulls(batch, name)) for name in wanted]
        yield part, pl.DataFrame([*columns, batch["#line"].cast(pl.UInt32)])


def header(table: Table, expected: list[str]) -> list[str]:
    """Return the first part's column names, and then those that only its path gives.

    The `expected` names help to find a header below a title.
    """
    part = next(parts(table))
    stored = format_of(part).header(part, table, expected)
    return stored + [name for name in part.partition if not find_present([name], stored, part)]


def require(table: Table, wanted: list[str]) -> None:
    """Refuse a table that lacks a wanted column, reading no further than it takes to tell."""
    if len(find_present(wanted, header(table, wanted), table.path)) == len(wanted):
        return
    missing = set(wanted)
    for _, batch in _raw_batches(table, wanted):
        missing -= set(batch.columns)
        if not missing:
            return


def parts(table: Table) -> Iterator[Part]:
    """Yield the parts that are not empty. A Spark worker with no rows leaves one that is."""
    if table.frame is not None:
        yield Part(Path(table.path), frame=table.frame)
        return
    empty_parts = []
    has_content = False
    for file in folders.file_parts(table):
        if file.delta_files:
            yield file
            return
        for part in archives.unpack(file, table.member):
            if first_bytes(part):
                has_content = True
                yield part
            else:
                empty_parts.append(str(part))
    if not has_content:
        raise DriftcalError(f"{empty_parts[0] if len(empty_parts) == 1 else table.path} is empty")
    if empty_parts:
        add_warning(
            f"Skipped {counted(len(empty_parts), 'empty file')} of {table.path}, such as "
            f"{empty_parts[0]}."
        )


def _raw_batches(table: Table, wanted: list[str]) -> Iterator[tuple[Part, pl.DataFrame]]:
    """Yield batches that may lack some wanted columns, and report those columns at the end."""
    table_columns: set[str] = set()
    parts_without: dict[str, list[str]] = {name: [] for name in wanted}
    for part in parts(table):
        part_columns: set[str] = set()
        row_count = 0
        for batch in _part_batches(part, table, wanted):
            part_columns.update(batch.columns)
            row_count += len(batch)
            yield part, batch
        table_columns |= part_columns
        if row_count:
            for name in set(wanted) - part_columns:
                parts_without[name].append(str(part))
        if row_count in _FULL_SHEET_ROWS and format_of(part) in (delimited, spreadsheet):
            add_warning(
                f"{part} has as many rows as a spreadsheet holds, so one may have cut it short."
            )
    for name, part_names in parts_without.items():
        if not part_names:
            continue
        if name in table_columns:
            add_warning(
                f"The column '{name}' is missing from {counted(len(part_names), 'file')}, such as "
                f"{part_names[0]}, and counts as empty there."
            )
        else:
            # `column_index` raises the error. Formats that get this far cannot lack a header.
            column_index(name, header(table, wanted), part_names[0], advice="")


def _part_batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    """Yield a part's batches. A column that the file lacks is taken from its path, if it can be."""
    file_format = format_of(part)
    from_path = find_present(wanted, list(part.partition), part)
    if from_path:
        stored = find_present(list(from_path), file_format.header(part, table, wanted), part)
        from_path = {name: key for name, key in from_path.items() if name not in stored}
    constants = [pl.lit(part.partition[key]).alias(name) for name, key in from_path.items()]
    from_file = [name for name in wanted if name not in from_path]
    for batch in file_format.batches(part, table, from_file):
        yield batch.with_columns(constants)


def _column_or_nulls(batch: pl.DataFrame, name: str) -> pl.Series:
    if name in batch.columns:
        return batch[name]
    return pl.Series(name).extend_constant(None, len(batch))


def _trimmed(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        return column.cast(pl.String).str.strip_chars().replace("", None)
    return column.fill_nan(None) if column.dtype.is_float() else column
