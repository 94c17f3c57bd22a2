"""Tables of several files: folders as warehouses write them, and archives."""

import gzip
import zipfile
from datetime import UTC, datetime

import polars as pl
import pytest
from support.logs import events, loaded, read

from driftcal import DriftcalError

TIMES = [datetime(2023, 7, day, 22, 30, tzinfo=UTC) for day in (1, 2, 3)]
ROWS = pl.DataFrame({"user": ["10", "20", "30"], "item": ["a", "b", "c"], "time": TIMES})


def write_parquet(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows.write_parquet(path)


@pytest.mark.parametrize("path", ["_out", "_out/**/*", "_out/*"])
def test_hidden_and_empty_parts_are_skipped_and_counted(tmp_path, path):
    folder = tmp_path / "_out"
    write_parquet(folder / "_day=1/query_0001", ROWS[:1])
    (folder / "part-1.csv.gz").write_bytes(gzip.compress(ROWS[1:2].write_csv().encode()))
    (folder / "stream-2023").write_text(ROWS[2:].write_ndjson())
    for copy in ("_temporary/0/part.parquet", "part-3.parquet.tmp"):
        write_parquet(folder / copy, ROWS)
    write_parquet(folder / ".spark-staging/part.parquet", ROWS)
    write_parquet(folder / "part-4.parquet", ROWS[:0])
    (folder / "_SUCCESS").touch()
    (folder / "part-5.csv.gz").write_bytes(gzip.compress(b""))
    (folder / "6.json").write_text("\n")
    rows, warnings = loaded(tmp_path / path)
    assert rows.equals(ROWS)
    assert f"Skipped {2 if '*' in path else 3} hidden or temporary files" in warnings
    assert "Skipped 2 empty files" in warnings


@pytest.mark.filterwarnings("ignore:'time' is blank")
def test_partitions_at_any_depth_are_columns(tmp_path):
    for kind, day in (
        ("buy%20now", "2023-07-01"),
        ("view", "2023-07-02"),
        ("buy%20now", "__HIVE_DEFAULT_PARTITION__"),
    ):
        write_parquet(tmp_path / f"log/Kind={kind}/shard/time={day}/0.parquet", ROWS.drop("time"))
    data = read(tmp_path / "log", None, where={"kind": ["buy now"]})
    assert events(data).equals(ROWS.with_columns(time=datetime(2023, 7, 1, tzinfo=UTC)))
    assert [step["removed"] for step in data.log.summary["steps"]] == [0, 3, 0, 0, 3]
    with pytest.raises(DriftcalError, match=r"no column 'kinds'.*'item', 'Kind', 'time'"):
        read(tmp_path / "log", None, where={"kinds": ["view"]})


def test_a_column_that_was_added_later_is_empty_before(tmp_path):
    write_parquet(tmp_path / "log/0.parquet", ROWS[:1])
    write_parquet(
        tmp_path / "log/1.parquet", ROWS[1:].with_columns(status=pl.Series(["paid", "void"]))
    )
    rows, warnings = loaded(tmp_path / "log", where={"status": {"not": ["void"]}})
    assert rows.equals(ROWS[:2]) and "'status' is missing from 1 file" in warnings


def test_a_folder_whose_files_do_not_match_is_not_called_missing(tmp_path):
    write_parquet(tmp_path / "0.parquet", ROWS)
    with pytest.raises(DriftcalError, match=r"no file named \*\.csv .* such as 0\.parquet"):
        loaded(tmp_path, member="*.csv")


def test_each_member_that_the_error_offers_can_be_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "log.zip", "w") as archive:
        archive.writestr("a/log.csv", ROWS[:1].write_csv())
        archive.writestr("b/log.csv", ROWS[1:].write_csv())
        archive.writestr("b/.DS_Store", "")
    with pytest.raises(DriftcalError, match=r"one of: a/log\.csv, b/log\.csv$"):
        loaded(tmp_path / "log.zip")
    assert loaded(tmp_path / "log.zip", member="b/log.csv")[0].equals(ROWS[1:])
