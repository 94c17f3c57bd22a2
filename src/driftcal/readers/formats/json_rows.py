"""JSON Lines, and a JSON array of objects. Every value is read as text."""

import io
import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.readers.columns import present
from driftcal.readers.part import Part
from driftcal.readers.text import CHUNK_CHARACTERS, open_text

_HEAD_CHARACTERS = 1 << 18


def header(part: Part, table: Table, expected: list[str]) -> list[str]:
    """The keys of its first rows. `batches` also finds those that come later."""
    numbers, lines = next(_chunks(part, table, _HEAD_CHARACTERS), ([], []))
    return _keys(_objects(numbers, lines, part))


def batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    """In an array, `#line` is the object's number."""
    keys = header(part, table, wanted)
    for numbers, lines in _chunks(part, table, CHUNK_CHARACTERS):
        if len(present(wanted, keys, part)) < len(wanted):
            keys = list(dict.fromkeys(keys + _keys(_objects(numbers, lines, part))))
        names = {name: keys[place] for name, place in present(wanted, keys, part).items()}
        schema = dict.fromkeys(names.values() or [""], pl.String)
        try:
            frame = pl.read_ndjson(io.BytesIO("".join(lines).encode()), schema=schema)
        except pl.exceptions.PolarsError:
            # Python writes NaN, which is no JSON. Any other fault is named with its line.
            rows = _objects(numbers, lines, part)
            frame = pl.DataFrame(
                {key: [_text(row.get(key)) for row in rows] for key in schema}, schema
            )
        yield pl.DataFrame({name: frame[key] for name, key in names.items()} | {"#line": numbers})


def _chunks(part: Part, table: Table, size: int) -> Iterator[tuple[list[int], list[str]]]:
    """Lines that are not blank, and their numbers."""
    with open_text(part, table.encoding) as text:
        first, has_rows = 1, False
        while lines := text.readlines(size):
            numbers = [number for number, line in enumerate(lines, first) if not line.isspace()]
            if numbers and not has_rows and lines[numbers[0] - first].lstrip().startswith("["):
                rows = _array("".join(lines) + text.read(), part)
                if rows:
                    yield list(range(1, len(rows) + 1)), [json.dumps(row) + "\n" for row in rows]
                return
            if numbers:
                has_rows = True
                yield numbers, [lines[number - first] for number in numbers]
            first += len(lines)


def _array(text: str, part: Part) -> list[Any]:
    try:
        return list(json.loads(text, parse_constant=lambda _: None))
    except json.JSONDecodeError as error:
        raise DriftcalError(f"{part}, line {error.lineno}: it is no valid JSON array") from None


def _objects(numbers: list[int], lines: list[str], part: Part) -> list[dict[str, Any]]:
    rows = []
    for number, line in zip(numbers, lines, strict=True):
        try:
            row = json.loads(line, parse_constant=lambda _: None)
        except ValueError:
            row = None
        if not isinstance(row, dict):
            raise DriftcalError(
                f"{part}, line {number}: JSON needs one valid object a line, or an array of them"
            )
        rows.append(row)
    return rows


def _keys(rows: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def _text(value: Any) -> str | None:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
