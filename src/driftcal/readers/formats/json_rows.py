"""JSON Lines, and a JSON array of objects. Every value is read as text."""

import io
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.readers.columns import find_present
from driftcal.readers.part import Part
from driftcal.readers.streams import CHUNK_CHARACTERS, open_text

SUFFIXES: tuple[str, ...] = (".json", ".jsonl", ".ndjson")
MAGIC: bytes | None = b'{"'

#: The keys in about so many characters at a file's start count as its header.
_HEADER_CHARACTERS = 1 << 18


class _Chunk(NamedTuple):
    """Lines that should each hold one object."""

    lines: list[str]
    line_numbers: list[int]


def header(part: Part, table: Table, expected: list[str]) -> list[str]:
    """Return the keys of the first rows. `batches` also finds those that come later."""
    chunk = next(_chunks(part, table, _HEADER_CHARACTERS), None)
    return _keys(chunk, part) if chunk else []


def batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    """Yield the rows. In an array, `#line` is an object's number."""
    keys = header(part, table, wanted)
    for chunk in _chunks(part, table, CHUNK_CHARACTERS):
        if len(find_present(wanted, keys, part)) < len(wanted):
            keys = list(dict.fromkeys(keys + _keys(chunk, part)))
        stored_names = find_present(wanted, keys, part)
        rows = _parse(chunk, list(stored_names.values()), part)
        columns = {name: rows[key] for name, key in stored_names.items()}
        yield pl.DataFrame(columns | {"#line": chunk.line_numbers})


def _chunks(part: Part, table: Table, size: int) -> Iterator[_Chunk]:
    """Yield the lines that are not blank, in chunks of about `size`. An array is one chunk."""
    with open_text(part, table.encoding) as text:
        first_line = 1
        is_first_chunk = True
        while lines := text.readlines(size):
            numbers = [
                number for number, line in enumerate(lines, first_line) if not line.isspace()
            ]
            chunk = _Chunk([lines[number - first_line] for number in numbers], numbers)
            first_line += len(lines)
            if not chunk.lines:
                continue
            if is_first_chunk and chunk.lines[0].lstrip().startswith("["):
                chunk = _array_as_chunk("".join(lines) + text.read(), part)
            is_first_chunk = False
            if chunk.lines:
                yield chunk


def _array_as_chunk(text: str, part: Part) -> _Chunk:
    try:
        rows = _load(text)
    except json.JSONDecodeError as error:
        raise DriftcalError(f"{part}, line {error.lineno}: it is no valid JSON array") from None
    return _Chunk([json.dumps(row) + "\n" for row in rows], list(range(1, len(rows) + 1)))


def _parse(chunk: _Chunk, keys: list[str], part: Part) -> pl.DataFrame:
    """Return a column of text for each key."""
    schema = dict.fromkeys(keys or [""], pl.String)  # polars needs at least one column.
    try:
        return pl.read_ndjson(io.BytesIO("".join(chunk.lines).encode()), schema=schema)
    except pl.exceptions.PolarsError:
        # Python's slower parser accepts the NaN that Python writes, and names a faulty line.
        rows = _objects(chunk, part)
        return pl.DataFrame(
            {key: [_as_text(row.get(key)) for row in rows] for key in schema}, schema
        )


def _keys(chunk: _Chunk, part: Part) -> list[str]:
    return list(dict.fromkeys(key for row in _objects(chunk, part) for key in row))


def _objects(chunk: _Chunk, part: Part) -> list[dict[str, Any]]:
    rows = []
    for line, number in zip(chunk.lines, chunk.line_numbers, strict=True):
        try:
            row = _load(line)
        except ValueError:
            row = None
        if not isinstance(row, dict):
            raise DriftcalError(
                f"{part}, line {number}: JSON needs one valid object a line, or an array of them"
            )
        rows.append(row)
    return rows


def _load(text: str) -> Any:
    """Parse JSON, with None for NaN and Infinity."""
    return json.loads(text, parse_constant=lambda _: None)


def _as_text(value: object) -> str | None:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
