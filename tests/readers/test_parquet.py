"""Parquet's types, as warehouses and pandas write them."""

import uuid
from datetime import UTC, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.logs import loaded

from driftcal import DriftcalError

TIMES = [datetime(2023, 7, day, 22, 30, tzinfo=UTC) for day in (1, 2, 3)]
ROWS = pl.DataFrame({"user": ["10", "20", "30"], "item": ["a", "b", "c"], "time": TIMES})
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
def test_every_type_gives_the_same_rows(tmp_path, kind):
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
    column = pa.array([user.bytes for user in ids], pa.uuid())
    table = ROWS.to_arrow().set_column(0, "user", column)
    pq.write_table(table, tmp_path / "log.parquet", store_schema=False)
    assert loaded(tmp_path / "log.parquet")[0]["user"].to_list() == list(map(str, ids))


def test_only_a_file_that_may_lack_a_header_is_advised_to_name_its_columns(tmp_path):
    ROWS.write_parquet(tmp_path / "log.parquet")
    with pytest.raises(DriftcalError, match=r"Its columns are: 'user', 'item', 'time'$"):
        loaded(tmp_path / "log.parquet", item="sku")
    with pytest.raises(DriftcalError, match="If it has no header"):
        loaded(tmp_path / "log.csv", ROWS.write_csv(), item="sku")
