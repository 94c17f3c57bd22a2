"""Folders and Parquet types as warehouses write them, and spreadsheets."""

import gzip
import pickle
import sqlite3
import uuid
import zipfile
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from support.logs import events, loaded, read

from driftcal import DriftcalError
from driftcal.readers.formats.spreadsheet.date_systems import day_zero

TIMES = [datetime(2023, 7, day, 22, 30, tzinfo=UTC) for day in (1, 2, 3)]
ROWS = pl.DataFrame({"user": ["10", "20", "30"], "item": ["a", "b", "c"], "time": TIMES})


def put(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows.write_parquet(path)


@pytest.mark.parametrize("path", ["_out", "_out/**/*", "_out/*"])
def test_hidden_and_empty_parts_are_skipped_and_counted(tmp_path, path):
    folder = tmp_path / "_out"
    put(folder / "_day=1/query_0001", ROWS[:1])
    (folder / "part-1.csv.gz").write_bytes(gzip.compress(ROWS[1:2].write_csv().encode()))
    (folder / "stream-2023").write_text(ROWS[2:].write_ndjson())
    for copy in ("_temporary/0/part.parquet", "part-3.parquet.tmp"):
        put(folder / copy, ROWS)
    put(folder / ".spark-staging/part.parquet", ROWS)
    put(folder / "part-4.parquet", ROWS[:0])
    for name, content in {
        "_SUCCESS": b"",
        "part-5.csv.gz": gzip.compress(b""),
        "6.json": b"\n",
    }.items():
        (folder / name).write_bytes(content)
    rows, notices = loaded(tmp_path / path)
    assert rows.equals(ROWS)
    assert f"Skipped {2 if '*' in path else 3} hidden or temporary files" in notices
    assert "Skipped 2 empty files" in notices


def test_partitions_at_any_depth_are_columns(tmp_path):
    for kind, day in (
        ("buy%20now", "2023-07-01"),
        ("view", "2023-07-02"),
        ("buy%20now", "__HIVE_DEFAULT_PARTITION__"),
    ):
        put(tmp_path / f"log/Kind={kind}/shard/time={day}/0.parquet", ROWS.drop("time"))
    data = read(tmp_path / "log", None, where={"kind": ["buy now"]})
    assert events(data).equals(ROWS.with_columns(time=datetime(2023, 7, 1, tzinfo=UTC)))
    assert [step["removed"] for step in data.log.summary["steps"]] == [0, 3, 0, 0, 3]
    with pytest.raises(DriftcalError, match=r"no column 'kinds'.*'item', 'Kind', 'time'"):
        read(tmp_path / "log", None, where={"kinds": ["view"]})


def test_a_column_that_was_added_later_is_empty_before(tmp_path):
    put(tmp_path / "log/0.parquet", ROWS[:1])
    put(tmp_path / "log/1.parquet", ROWS[1:].with_columns(status=pl.Series(["paid", "void"])))
    rows, notices = loaded(tmp_path / "log", where={"status": {"not": ["void"]}})
    assert rows.equals(ROWS[:2]) and "'status' is missing from 1 file" in notices


NUMBERS = [Decimal(10), Decimal(20), Decimal(30)]
COLUMNS = {
    "decimal": ("user", pa.array(NUMBERS, pa.decimal128(38, 10))),
    "whole decimal": ("user", pa.array(NUMBERS, pa.decimal64(9, 0))),
    "decimal256": ("user", pa.array(NUMBERS, pa.decimal256(76, 38))),
    "float": ("user", pa.array([10.0, 20.0, 30.0])),
    "bytes": ("item", pa.array([b"a", b"b", b"c"])),
    "dictionary": ("item", pa.array(["a", "b", "c"]).dictionary_encode()),
    "offset": ("time", pa.array(TIMES, pa.timestamp("ns", "-03:30"))),
    "period": (
        "time",
        pa.array(pd.PeriodIndex([f"2023-07-0{day} 00:30" for day in (2, 3, 4)], freq="min").array),
    ),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_parquet_types(tmp_path, kind):
    name, column = COLUMNS[kind]
    table = ROWS.to_arrow().drop_columns(name).append_column(name, column)
    pq.write_table(
        table.append_column("unused", COLUMNS["decimal256"][1]), tmp_path / "log.parquet"
    )
    assert loaded(tmp_path / "log.parquet", timezone="Europe/Berlin")[0].equals(ROWS)


def test_int96_is_in_utc_whatever_the_zone(tmp_path):
    naive = ROWS.with_columns(pl.col("time").dt.replace_time_zone(None)).to_arrow()
    pq.write_table(naive, tmp_path / "log.parquet", use_deprecated_int96_timestamps=True)
    assert loaded(tmp_path / "log.parquet", timezone="Europe/Berlin")[0].equals(ROWS)


def test_uuids_are_spelled_as_usual(tmp_path):
    ids = [uuid.UUID(int=number * 7**44) for number in (1, 2, 3)]
    table = ROWS.to_arrow().set_column(0, "user", pa.array([one.bytes for one in ids], pa.uuid()))
    pq.write_table(table, tmp_path / "log.parquet", store_schema=False)
    assert loaded(tmp_path / "log.parquet")[0]["user"].to_list() == list(map(str, ids))


def workbook(path, **sheets):
    with xlsxwriter.Workbook(
        path, {"remove_timezone": True, "default_date_format": "d-mmm hh:mm"}
    ) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)


def test_a_spreadsheet_with_a_title_and_other_sheets(tmp_path):
    path, header = tmp_path / "log.xlsx", ["User", "Item", "Time"]
    rows = ROWS.cast({"user": pl.Int64}).rows()
    workbook(
        path, notes=[["Made up"]], blank=[], july=[[], ["Orders"], header, rows[0], [], *rows[1:]]
    )
    assert loaded(path)[0].equals(ROWS)
    workbook(
        path,
        first=[header, rows[0]],
        second=[[], header, *rows[1:]],
        third=[[], header, [1, "a", "soon"]],
    )
    with pytest.raises(DriftcalError, match=r"several sheets: first, second, third\. Set sheet"):
        loaded(path)
    assert loaded(path, sheet="[FS]*")[0].equals(ROWS)
    with pytest.raises(DriftcalError, match="line 3: cannot read the time 'soon'"):
        loaded(path, sheet="third")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("log.xlsx", b"no workbook", "as a spreadsheet"),
        ("log/000000_0", b"Obj\x01rest", "Avro file"),
        ("log.pkl", pickle.dumps({}), "Python pickle"),
        ("log.csv", gzip.compress(b"user,item,time"), "compressed with gzip"),
        ("log.tar.gz", gzip.compress(b"x" * 9999)[:30], "not a whole tar archive"),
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


@pytest.mark.parametrize(("is_1904", "first_of_march"), [(False, 45352), (True, 43890)])
def test_day_numbers_count_from_the_workbooks_own_first_day(tmp_path, is_1904, first_of_march):
    options = {"date_1904": is_1904, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(tmp_path / "log.xlsx", options) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["user", "item", "time"])
        sheet.write_row(1, 0, [1, "a", first_of_march + 0.5])
        sheet.write_row(2, 0, [2, "a", datetime(2024, 3, 1, 12)])
    times = loaded(tmp_path / "log.xlsx", time_format="excel")[0]["time"]
    assert times.to_list() == [datetime(2024, 3, 1, 12, tzinfo=UTC)] * 2


def test_the_date_system_of_binary_and_opendocument_workbooks(tmp_path):
    globals_start = bytes.fromhex("0908 1000 0006 0500") + bytes(12)
    assert day_zero(globals_start + bytes.fromhex("2200 0200 0100")) == date(1904, 1, 1)
    assert day_zero(globals_start + bytes.fromhex("2200 0200 0000 2200 0200 0100")).year == 1899
    with zipfile.ZipFile(tmp_path / "log.ods", "w") as archive:
        archive.writestr("content.xml", '<table:null-date table:date-value="1904-01-01"/>')
    assert day_zero((tmp_path / "log.ods").read_bytes()) == date(1904, 1, 1)


def test_each_member_that_the_error_offers_can_be_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "log.zip", "w") as archive:
        archive.writestr("a/log.csv", ROWS[:1].write_csv())
        archive.writestr("b/log.csv", ROWS[1:].write_csv())
        archive.writestr("b/.DS_Store", "")
    with pytest.raises(DriftcalError, match=r"one of: a/log\.csv, b/log\.csv$"):
        loaded(tmp_path / "log.zip")
    assert loaded(tmp_path / "log.zip", member="b/log.csv")[0].equals(ROWS[1:])


def test_a_folder_whose_files_do_not_match_is_not_called_missing(tmp_path):
    put(tmp_path / "0.parquet", ROWS)
    with pytest.raises(DriftcalError, match=r"no file named \*\.csv .* such as 0\.parquet"):
        loaded(tmp_path, member="*.csv")


def test_only_a_file_that_may_lack_a_header_is_advised_to_name_its_columns(tmp_path):
    put(tmp_path / "log.parquet", ROWS)
    with pytest.raises(DriftcalError, match=r"Its columns are: 'user', 'item', 'time'$"):
        loaded(tmp_path / "log.parquet", item="sku")
    with pytest.raises(DriftcalError, match="If it has no header"):
        loaded(tmp_path / "log.csv", ROWS.write_csv(), item="sku")


def test_the_decimal_setting_leaves_columns_of_numbers_alone(tmp_path):
    put(tmp_path / "log.parquet", ROWS.with_columns(r=pl.lit(1.125, pl.Float32)))
    rows = loaded(tmp_path / "log.parquet", rating="r", decimal=",")[0]
    assert rows["rating"].to_list() == [1.125] * 3
