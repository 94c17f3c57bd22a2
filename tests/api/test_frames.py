import re
import subprocess
import sys
import uuid
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.logs import COLUMNS, events

import driftcal
from driftcal.readers.frames import to_polars

pytestmark = pytest.mark.filterwarnings("ignore:.* is blank in", "ignore:The user '7' has")

ROWS = pl.DataFrame(
    {
        "user": ["a", " b ", None, "c", ""],
        "item": [1, 2, 2, 3, 1],
        "time": [datetime(2024, 3, day, 23, 30) for day in range(1, 6)],
        "rating": [5.0, 1.5, 4, float("nan"), 3],
    }
)
KINDS = {"polars": pl.DataFrame.clone, "lazy": pl.DataFrame.lazy, "pandas": pl.DataFrame.to_pandas}


@pytest.mark.parametrize("kind", KINDS)
def test_a_frame_gives_what_its_file_gives(tmp_path, kind):
    ROWS.write_csv(tmp_path / "log.csv")
    keys = {"min_rating": 2, "timezone": "Asia/Tokyo"}
    of_file = driftcal.load(tmp_path / "log.csv", **COLUMNS, rating="rating", **keys)
    of_frame = driftcal.load(KINDS[kind](ROWS.rename(str.upper)), **keys)
    assert events(of_frame).equals(events(of_file))
    assert events(of_frame).rows() == [("a", "1", 5, datetime(2024, 3, 1, 14, 30, tzinfo=UTC))]
    assert of_frame.log.summary["steps"] == of_file.log.summary["steps"]
    assert of_frame.log.left_out.disliked.collect().equals(of_file.log.left_out.disliked.collect())


def test_columns_and_conditions_are_named_in_the_table_or_beside_it():
    frame = ROWS.rename({"user": "customer"}).with_columns(kind=pl.Series(list("xyxxx")))
    keys = {"user": "customer", "where": {"kind": "x"}, "time": None, "rating": None}
    for data in (driftcal.load(interactions={"path": frame, **keys}), driftcal.load(frame, **keys)):
        assert events(data).rows() == [("a", "1"), ("c", "3")]
        assert data.interactions == data.settings.interactions
        assert (data.interactions.user, data.interactions.where) == ("customer", {"kind": ["x"]})


def test_data_keeps_the_table_of_a_named_source(tmp_path):
    (tmp_path / "u.data").write_text("1\t2\t5\t881250949\n")
    tags = pl.DataFrame({"item": [2], "category": ["x"]})
    data = driftcal.load(source="ml-100k", path=tmp_path, categories=tags)
    assert (data.interactions.user, data.interactions.rating) == ("userId", "rating")


UUID = "12345678-1234-5678-1234-567812345678"


@pytest.mark.parametrize(
    ("column", "ids"),
    [
        (pd.Series([7.0, np.nan, 8.0]), ["7", "8"]),
        (pd.Series([2**60 + 1, None, 8], dtype="Int64"), [str(2**60 + 1), "8"]),
        (pd.Series(["x", pd.NA, "y"], dtype="string"), ["x", "y"]),
        (pd.Series([7, None, 8], dtype="int64[pyarrow]"), ["7", "8"]),
        (pd.Series(pd.Categorical(["x", None, "y"], ["y", "unused", "x"])), ["x", "y"]),
        (pd.Series(pd.Categorical([7, None, "x"])), ["7", "x"]),
        (pd.Series([7, "7", 7.0, "x", None, np.nan, pd.NA, pd.NaT]), ["7", "x"]),
        (pd.Series([2**70, 1], dtype=object), ["1", str(2**70)]),
        (pd.Series([uuid.UUID(UUID), None]), [UUID]),
        (pd.Series(pd.arrays.SparseArray([7, 0])), ["0", "7"]),
        (pl.Series([Decimal("7.00"), Decimal("8.50")]), ["7", "8.5"]),
        (pl.Series([uuid.UUID(UUID), None], dtype=pl.Object), [UUID]),
        (pl.Series(["y", "x"], dtype=pl.Enum(["y", "unused", "x"])), ["x", "y"]),
    ],
)
def test_ids_of_any_type_become_text(column, ids):
    library = pl if isinstance(column, pl.Series) else pd
    frame = library.DataFrame({"user": column, "item": ["i"] * len(column)})
    assert driftcal.load(frame).log.ids.users.to_list() == ids


NAIVE = pd.Series(pd.to_datetime(["2024-03-01 01:00", None, "2024-03-02 01:00"]))
ZONED = NAIVE.dt.tz_localize("Europe/Berlin").dt.tz_convert("America/New_York")
EAST = timezone(timedelta(hours=3))


@pytest.mark.parametrize(
    "times",
    [
        NAIVE,
        NAIVE.astype("datetime64[s]"),
        NAIVE.dt.to_period("h"),
        ZONED,
        ZONED.astype("category"),
        ZONED.astype(object),
        pl.Series(ZONED),
        pd.Series([datetime(2024, 3, 1, 3, tzinfo=EAST), datetime(2024, 3, 2, 1)], dtype=object),
    ],
)
def test_a_time_with_no_zone_is_in_the_datasets(times):
    library = pl if isinstance(times, pl.Series) else pd
    frame = library.DataFrame({"time": times, "user": "u", "item": "i"})
    read = events(driftcal.load(frame, timezone="Europe/Berlin"))["time"]
    assert read.to_list() == [datetime(2024, 3, day, tzinfo=UTC) for day in (1, 2)]


def test_a_named_index_is_a_column_and_the_frame_is_left_as_it_was():
    frame = ROWS.to_pandas().assign(unread=[1j, {}, [], object(), "x"]).set_index(["user", "time"])
    before = frame.copy()
    assert events(driftcal.load(frame)).equals(events(driftcal.load(ROWS)))
    pd.testing.assert_frame_equal(frame, before)
    both = ROWS.to_pandas().set_index("user", drop=False)
    assert to_polars(both, "rows").columns == ROWS.columns


def test_categories_and_names_may_be_frames():
    items = pd.DataFrame({"Item": [1.0, 2.0], "category": [["x", "y"], ["y"]], "title": ["A", "B"]})
    data = driftcal.load(ROWS, categories=items, names={"path": items, "name": "title"})
    assert data.categories.toarray().tolist() == [[0.5, 0.5], [0, 1], [0, 0]]
    assert sorted(data.names.rows()) == [("1", "A"), ("2", "B")]


@pytest.mark.parametrize(
    ("frame", "keys", "message"),
    [
        (ROWS.drop("user"), {}, "the frame has no column 'user'. Its columns are: 'item', 'time'"),
        (ROWS, {"item": "sku"}, "the frame has no column 'sku'"),
        (ROWS, {"usr": "user"}, "Did you mean 'user'"),
        (ROWS.clear(), {}, "the frame has no rows to use"),
        (pd.DataFrame(columns=["user", "item", "time"]), {}, "the frame has no rows to use"),
        (pd.DataFrame(), {}, "the frame is empty"),
        (
            ROWS.to_pandas().assign(rating=[1, "good", 3, 4, 5]),
            {},
            "the frame, row 1 (counting from 0): the rating 'good' is not a number",
        ),
        (
            ROWS.to_pandas().assign(time=[date(2024, 3, 1)] * 3 + ["soon"] * 2),
            {},
            "the frame, row 3 (counting from 0): ",
        ),
        (pd.DataFrame([[1, 2, 3]], columns=["user", "item", "item"]), {}, "2 columns named 'item'"),
        (ROWS.lazy().with_columns(pl.col("user").cast(int)), {}, "cannot compute the frame"),
        (ROWS.lazy().select("absent"), {}, "cannot compute the frame"),
        (ROWS.to_numpy(), {}, "interactions must be a polars or pandas DataFrame"),
        ({"path": ROWS, "user": "user"}, {"user": "item"}, "user is given both"),
        (ROWS, {"categories": ROWS}, "the frame under categories has no column 'category'"),
    ],
)
def test_a_bad_frame_gets_a_clear_error(frame, keys, message):
    with pytest.raises(driftcal.DriftcalError, match=re.escape(message)):
        driftcal.load(frame, **keys)


def test_a_frame_is_refused_where_only_a_file_will_do():
    with pytest.raises(driftcal.DriftcalError, match="Only load and run take a frame"):
        driftcal.forward(driftcal.load(ROWS), "1d", available={"path": ROWS, "item": "item"})


def test_to_polars_refuses_what_is_no_frame():
    with pytest.raises(driftcal.DriftcalError, match="rows must be a polars or pandas DataFrame"):
        to_polars(ROWS["user"], "rows")


def test_a_polars_frame_is_not_copied_and_needs_no_pandas():
    program = (
        "import sys, polars; from driftcal.readers.frames import to_polars;"
        "frame = polars.DataFrame({'a': 1});"
        "print(to_polars(frame, 'rows') is frame, 'pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True False\n"


def test_data_shows_its_size_and_its_local_dates():
    zoned = ROWS.with_columns(pl.col("time").dt.replace_time_zone("UTC"), item=pl.lit("<b>"))
    data = driftcal.load(zoned, timezone="Asia/Tokyo")
    assert repr(data) == "<Data: 3 rows, 3 users, 1 item, from 2024-03-02 to 2024-03-05>"
    assert "&lt;b&gt;" in data._repr_html_()
    assert "2024-03-02 08:30" in data._repr_html_()
    assert repr(driftcal.load(ROWS, time=None)) == "<Data: 3 rows, 3 users, 3 items>"
