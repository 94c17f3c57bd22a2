"""The supported file formats, and how a part's format is recognised."""

import re
from collections.abc import Iterator
from typing import Protocol

import polars as pl

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.readers.formats import delimited, delta, frame, json_rows, parquet, spreadsheet
from driftcal.readers.part import Part
from driftcal.readers.streams import first_bytes


class Format(Protocol):
    """What the module of a file format defines. `table` holds the user's settings for the file."""

    #: The suffixes of its files' names in lower case, such as (".parquet", ".pq").
    SUFFIXES: tuple[str, ...]
    #: The bytes that its files start with, for those with no known suffix, as Athena writes them.
    MAGIC: bytes | None

    def header(self, part: Part, table: Table, expected: list[str]) -> list[str]:
        """Return the column names. The `expected` ones help to find a header below a title."""

    def batches(self, part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
        """Yield the rows, with the `wanted` columns under those names, and with `#line`.

        `#line` is the number by which a message points at a row, from 1. A wanted column that the
        part lacks may be left out.
        """


FORMATS: list[Format] = [
    delimited,
    delta,
    json_rows,
    parquet,
    spreadsheet,
]

_EXPORT = "Export its table as Parquet or CSV"
#: By a pattern for their first bytes, files that cannot be read as they are, and what to do.
_UNSUPPORTED = {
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


def format_of(part: Part) -> Format:
    """Return a part's format: by its last known suffix, or else by its first bytes.

    What nothing recognises is read as delimited text.
    """
    if part.frame is not None:
        return frame
    if part.delta_files:
        return delta
    for suffix in reversed(part.suffixes):
        for file_format in FORMATS:
            if suffix in file_format.SUFFIXES:
                return file_format
    start = first_bytes(part)
    for file_format in FORMATS:
        if file_format.MAGIC and start.startswith(file_format.MAGIC):
            return file_format
    for pattern, description in _UNSUPPORTED.items():
        if re.match(pattern, start):
            raise DriftcalError(f"{part} is {description}")
    return delimited
