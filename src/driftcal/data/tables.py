"""Any supported file as a stream of data frames, so that none is ever in memory whole."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import polars as pl

from driftcal.config.datasets import Table
from driftcal.data import delimited
from driftcal.data.columns import find
from driftcal.data.locate import Part
from driftcal.data.text import open_bytes, open_text
from driftcal.errors import DriftcalError

_PARQUET_ROWS = 1_000_000
_SPREADSHEETS = {".xlsx", ".xls", ".ods"}


def _format(part: Part) -> str:
    suffixes = set(part.suffixes)
    if suffixes & _SPREADSHEETS:
        raise DriftcalError(f"{part} is a spreadsheet; save it as CSV")
    if suffixes & {".parquet", ".pq", ".parq"}:
        return "parquet"
    return "json" if suffixes & {".json", ".jsonl", ".ndjson"} else "delimited"


def is_delimited(part: Part) -> bool:
    return _format(part) == "delimited"


def header(part: Part, table: Table, expected: list[str]) -> list[str]:
    """The file's column names. `expected` ones help to find a header below a title."""
    if _format(part) == "parquet":
        with _parquet(part) as file:
            return list(file.schema_arrow.names)
    if is_delimited(part):
        return delimited.layout(part, table, expected).names
    with open_text(part, table.encoding) as text:
        rows = _objects(list(islice(text, 1000)), 1, part)
    if not any(rows):
        raise DriftcalError(f"{part} is empty")
    return list(dict.fromkeys(key for row in rows for key in row))


def batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    """The `wanted` columns under those names, then `#line`. Blank rows are left out.

    Text is trimmed, and empty text is null. In Parquet, `#line` is the row's number.
    """
    if is_delimited(part):
        layout = delimited.layout(part, table, wanted)
        names = [str(find(name, layout.names, part)) for name in wanted]
        frames = (
            frame.filter(pl.any_horizontal(pl.exclude("line").str.strip_chars() != "")).rename(
                {"line": "#line"}
            )
            for frame in delimited.batches(part, table, layout)
        )
    else:
        found = header(part, table, wanted)
        names = [found[find(name, found, part)] for name in wanted]
        read = _parquet_batches if _format(part) == "parquet" else _json_batches
        frames = (frame for frame in read(part, table, list(dict.fromkeys(names))))
    for frame in frames:
        columns = (
            _trimmed(frame[name]).alias(as_) for name, as_ in zip(names, wanted, strict=True)
        )
        yield pl.DataFrame([*columns, frame["#line"].cast(pl.UInt32)])


def _trimmed(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        return column.cast(pl.String).str.strip_chars().replace("", None)
    return column.fill_nan(None) if column.dtype.is_float() else column


def as_text(column: pl.Series, part: Part) -> pl.Series:
    """IDs and other labels as text. A whole number reads the same whatever its type."""
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise DriftcalError(f"{part}: the column '{column.name}' holds lists, not single values")
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


@contextmanager
def _parquet(part: Part) -> Iterator[Any]:
    import pyarrow.parquet

    try:
        with open_bytes(part) as stream:
            yield pyarrow.parquet.ParquetFile(stream, pre_buffer=False)
    except pyarrow.ArrowException as error:
        raise DriftcalError(f"cannot read {part} as Parquet: {error}") from None


def _parquet_batches(part: Part, _: Table, names: list[str]) -> Iterator[pl.DataFrame]:
    with _parquet(part) as file:
        row = 1
        for batch in file.iter_batches(_PARQUET_ROWS, columns=names, use_threads=False):
            yield pl.DataFrame(batch).with_row_index("#line", row)
            row += len(batch)


def _json_batches(part: Part, table: Table, names: list[str]) -> Iterator[pl.DataFrame]:
    with open_text(part, table.encoding) as text:
        first = 1
        while lines := text.readlines(delimited.CHUNK_CHARACTERS):
            numbers = [number for number, line in enumerate(lines, first) if not line.isspace()]
            data = io.BytesIO("".join(lines[number - first] for number in numbers).encode())
            try:
                if numbers:
                    frame = pl.read_ndjson(data, schema=dict.fromkeys(names, pl.String))
                    yield frame.with_columns(pl.Series("#line", numbers))
            except pl.exceptions.PolarsError as error:
                _objects(lines, first, part)
                raise DriftcalError(f"cannot read {part} as JSON Lines: {error}") from None
            first += len(lines)


def _objects(lines: list[str], first: int, part: Part) -> list[dict[str, object]]:
    rows = []
    for number, line in enumerate(lines, first):
        try:
            # JSON has no NaN or Infinity, and `int` refuses them.
            row = {} if line.isspace() else json.loads(line, parse_constant=int)
        except ValueError:
            row = None
        if not isinstance(row, dict):
            raise DriftcalError(f"{part}, line {number}: JSON Lines needs one valid object a line")
        rows.append(row)
    return rows
