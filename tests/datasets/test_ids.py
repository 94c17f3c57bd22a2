"""IDs that have been through a float or a spreadsheet."""

import polars as pl
import pytest
from support.logs import loaded


def load_users(tmp_path, users):
    """What `loaded` gives for a log with a row for each of these users."""
    text = "user;item\n" + "".join(f"{user};a\n" for user in users)
    return loaded(tmp_path / "log.csv", text, time=None)


def load_items(tmp_path, items):
    text = "user;item\n" + "".join(f"{user};{item}\n" for user, item in enumerate(items))
    return loaded(tmp_path / "log.csv", text, time=None)


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (
            ["11", "11.0", "011", "0.00", "1e+05", "100000", "1.2345678E7", "12e10"],
            ["0", "011", "100000", "11", "12345678", "12e10"],
        ),
        (["1", "1.0", "1.5"], ["1", "1.0", "1.5"]),
    ],
)
def test_a_float_makes_no_new_id(tmp_path, ids, expected):
    rows, warnings = load_users(tmp_path, ids)
    assert rows["user"].unique().sort().to_list() == expected and "spreadsheet" not in warnings


@pytest.mark.parametrize(
    "ids",
    [
        ["5.90123E+12", "77"],
        ["5,90123E+12"],
        [f"{123456789012345 + n}0000" for n in range(5)],
        [f"{float(7**21 + 9999 * n):.1f}" for n in range(5)],
        ["3-Feb", "A-1", "B-1"],
    ],
)
def test_damaged_ids_get_a_warning(tmp_path, ids):
    assert "A spreadsheet or a float seems to have changed" in load_items(tmp_path, ids)[1]


def test_long_ids_that_keep_their_digits_get_no_warning(tmp_path):
    items = [*(str(7**21 + 9999 * n) for n in range(5)), "12E4", "Feb-2024"]
    assert load_items(tmp_path, items)[1] == ""


@pytest.mark.parametrize(("largest", "warns"), [(2.0**24, False), (2.0**25, True)])
def test_floats_too_large_for_every_digit_get_a_warning(tmp_path, largest, warns):
    rows = pl.DataFrame({"user": pl.Series([1, largest], dtype=pl.Float32), "item": ["a", "b"]})
    rows.write_parquet(tmp_path / "log.parquet")
    assert ("floats too large" in loaded(tmp_path / "log.parquet", time=None)[1]) == warns
