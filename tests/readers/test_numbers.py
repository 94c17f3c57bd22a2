"""Ratings and other numbers: their marks, their precision and their missing values."""

import json

import polars as pl
import pytest
from support.logs import events, loaded, read

from driftcal import DriftcalError


def test_the_rating_threshold_is_inclusive_in_any_precision(tmp_path):
    rows = pl.DataFrame(
        {"user": [1, 2], "item": [1, 1], "r": pl.Series([0.9, 0.89], dtype=pl.Float32)}
    )
    rows.write_parquet(tmp_path / "log.parquet")
    data = read(tmp_path / "log.parquet", None, time=None, rating="r", min_rating=0.9)
    assert events(data)["user"].to_list() == ["1"]


def test_a_mark_for_thousands_is_dropped_only_between_thousands(tmp_path):
    content = "user;item;r\n1;a;1.234,5\n2;a;4,5\n"
    settings = {"time": None, "rating": "r", "decimal": ","}
    rows = events(read(tmp_path / "log.csv", content, **settings))
    assert rows["rating"].to_list() == [1234.5, 4.5]
    with pytest.raises(DriftcalError, match=r"line 4: .*'4\.5' is not a number with decimal: ','"):
        read(tmp_path / "log.csv", content + "3;a;4.5\n", **settings)


def test_the_decimal_setting_leaves_columns_of_numbers_alone(tmp_path):
    rows = pl.DataFrame(
        {"user": [1, 2, 3], "item": "a", "r": pl.Series([1.125] * 3, dtype=pl.Float32)}
    )
    rows.write_parquet(tmp_path / "log.parquet")
    rows, _ = loaded(tmp_path / "log.parquet", time=None, rating="r", decimal=",")
    assert rows["rating"].to_list() == [1.125] * 3


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_missing_ratings_are_counted(tmp_path, name):
    ratings = enumerate([5, float("nan"), "n/a", "NULL", 1])
    if name == "log.csv":
        lines = ["user,item,r", *(f"{user},a,{rating}" for user, rating in ratings)]
    else:
        lines = [json.dumps({"user": user, "item": "a", "r": rating}) for user, rating in ratings]
    rows, _ = loaded(tmp_path / name, "\n".join(lines), time=None, rating="r")
    assert rows["rating"].to_list() == [5, None, None, None, 1]
    liked, _ = loaded(tmp_path / name, time=None, rating="r", min_rating=2)
    assert len(liked) == 1
