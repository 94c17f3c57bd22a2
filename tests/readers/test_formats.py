"""How a file's format is recognised."""

import gzip
import pickle
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from support.logs import loaded

from driftcal import DriftcalError
from driftcal.readers.formats import registry


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("log.xlsx", b"no workbook", "as a spreadsheet"),
        ("log/000000_0", b"Obj\x01rest", "Avro file"),
        ("log.pkl", pickle.dumps({}), "Python pickle"),
        # Without mtime, the clock is in the test's ID, on which parallel workers must agree.
        ("log.csv", gzip.compress(b"user,item,time", mtime=0), "compressed with gzip"),
        ("log.tar.gz", gzip.compress(b"x" * 9999, mtime=0)[:30], "not a whole tar archive"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, message):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DriftcalError, match=message):
        loaded(tmp_path / name.partition("/")[0])


def test_a_sqlite_database_is_named(tmp_path):
    with closing(sqlite3.connect(tmp_path / "data.db")) as database:
        database.execute("create table log (user, item, time)")
    with pytest.raises(DriftcalError, match="is a SQLite database"):
        loaded(tmp_path / "data.db")


class ArrowFormat:
    """It stands in for the module of a new format."""

    SUFFIXES = (".arrow",)
    MAGIC = b"ARROW1"

    def header(self, part, table, expected):
        return pl.read_ipc(part.path).columns

    def batches(self, part, table, wanted):
        yield pl.read_ipc(part.path).select(wanted).with_row_index("#line", 1)


@pytest.mark.parametrize("name", ["log.arrow", "part-00000"])
def test_a_format_needs_only_its_entry_in_the_registry(tmp_path, monkeypatch, name):
    rows = pl.DataFrame({"user": ["1", "2"], "item": ["a", "b"]})
    rows.write_ipc(tmp_path / name)
    with pytest.raises(DriftcalError, match="is an Arrow file"):
        loaded(tmp_path / name, time=None)
    monkeypatch.setattr(registry, "FORMATS", [*registry.FORMATS, ArrowFormat()])
    assert loaded(tmp_path / name, time=None)[0].equals(rows)
