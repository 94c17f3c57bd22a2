"""How the rows of an update are checked."""

from datetime import UTC, date, datetime, timedelta

import pandas as pd
import polars as pl
import pytest
from support.serving import EARLY, fit, items_of, row

import driftcal

WALL_CLOCK = datetime(2024, 1, 8, 9, 30)
IN_UTC = datetime(2024, 1, 8, 8, 30, tzinfo=UTC)
SHOP = {
    "user": "Customer",
    "rating": "stars",
    "min_rating": 3,
    "where": {"Quantity": {"above": 0}, "Customer": {"not": ["guest"]}},
    "timezone": "Europe/Berlin",
}


@pytest.fixture(scope="module")
def saved_shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    rows = EARLY.with_columns(stars=5, Quantity=1).rename({"user": "Customer"})
    guest = rows.head(1).with_columns(Customer=pl.lit("guest"))
    fit(rows=pl.concat([rows, guest]), dataset=SHOP).save(folder)
    return folder


@pytest.fixture
def shop(saved_shop):
    return driftcal.Recommender.load(saved_shop)


@pytest.mark.parametrize(
    "rows",
    [
        row("new", "7", WALL_CLOCK),
        row("new", 7, IN_UTC),
        row(" new ", 7.0, "2024-01-08 09:30"),
        row("new", "7.0", "2024-01-08T10:30:00+02:00"),
        row("new", 7, int(IN_UTC.timestamp())),
        row("new", 7, WALL_CLOCK).rename({"user": "CUSTOMER", "time": "Time"}).lazy(),
        row("new", 7, WALL_CLOCK, Quantity="2", rating="4,5", note=[1]),
        pd.DataFrame({"user": ["new"], "item": [7], "time": pd.to_datetime([WALL_CLOCK])}),
    ],
)
@pytest.mark.parametrize("has_conditions", [True, False])
def test_every_spelling_of_a_row_is_the_same_row(shop, rows, has_conditions):
    if not has_conditions:
        shop._reader.settings = shop._reader.settings.model_copy(update={"where": {}})
    shop.update(rows)
    assert shop.last_time == IN_UTC
    assert (shop.log.users.ids[-1], shop.log.catalogue.index.ids[-1]) == ("new", "7")


def test_a_date_is_its_first_instant_in_the_datasets_zone(shop):
    shop.update(row("new", "i01", date(2024, 1, 9)))
    assert shop.last_time.isoformat() == "2024-01-09T00:00:00+01:00"


def test_times_may_be_in_the_datasets_format_or_in_a_plain_one():
    rows = EARLY.with_columns(pl.col("time").dt.strftime("%d/%m/%Y"))
    recommender = fit(rows=rows, dataset={"time_format": "%d/%m/%Y"})
    for text, day in (("09/01/2024", 9), ("2024-01-10", 10)):
        recommender.update(row("u001", "i01", text))
        assert recommender.last_time.date() == date(2024, 1, day)


@pytest.mark.parametrize(("pattern", "month"), [("%d/%m/%Y", 2), ("%m/%d/%Y", 3)])
def test_the_order_of_day_and_month_that_the_log_has_shown_is_kept(pattern, month, tmp_path):
    rows = EARLY.with_columns(pl.col("time").dt.offset_by("10d").dt.strftime(pattern))
    fit(rows=rows).save(tmp_path)
    recommender = driftcal.Recommender.load(tmp_path)
    recommender.update(row("u001", "i01", "03/02/2024"))
    assert recommender.last_time.month == month


@pytest.mark.parametrize(
    "text", ["2024-03-31 02:30", "2024-10-27T02:30:00", "2024-06-01", "2024-06-01T10:00:00.25Z"]
)
def test_the_quick_reading_of_times_is_the_readers_also_when_the_clocks_change(shop, text):
    column, reader = pl.Series([text]), shop._reader
    assert reader._plain_times(column) == reader._parsed_times(column, pl.Series([1]))
    typed = pl.Series([datetime.fromisoformat(text)])
    assert reader._plain_times(typed) == reader._plain_times(column)


def test_more_rows_of_the_export_are_read_by_its_columns_though_one_is_called_item():
    rows = EARLY.with_columns(sku=pl.col("item"), item=pl.lit("A title"))
    recommender = fit(rows=rows, dataset={"item": "sku"})
    first, second = items_of(recommender, "u001", k=2)
    recommender.update(row("u001", "A title", sku=first))
    recommender.update(row("u001", second))
    assert not {first, second, "A title"} & set(items_of(recommender, "u001", k=100))
    assert "A title" not in items_of(recommender, "u002", k=100)


def test_ids_with_a_point_stay_apart_where_the_log_has_such_ids():
    rows = pl.concat(map(row, "acdb", ["1", "1.0", "1.5", "x"]))
    recommender = fit(rows=rows, dataset={"categories": None})
    recommender.update(pl.concat([row("b", "1.0"), row("a", "2.0")]))
    assert sorted(items_of(recommender, "b")) == ["1", "1.5", "2.0"]


def test_a_row_months_ahead_is_refused_however_long_the_log_is():
    now = datetime.now(UTC)
    rows = pl.concat([row("a", f"i{days}", now - timedelta(days)) for days in range(0, 900, 3)])
    with pytest.raises(driftcal.DriftcalError, match="lies in the future"):
        fit(rows=rows, dataset={"categories": None}, size="1w").update(
            row("a", "i0", now + timedelta(60))
        )


GOOD = row("u001", "hit", WALL_CLOCK)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (GOOD.drop("time"), "the frame has no column 'time'. Its columns are: 'user', 'item'"),
        (pl.concat([GOOD.cast(pl.String), row("u002", "i01", "soon")]), r"row 1 .*'soon'"),
        (row("u001", "hit", "03/04/2024"), "03/04/2024"),
        (GOOD.with_columns(stars=pl.lit("many")), "the rating 'many' is not a number"),
        (GOOD.with_columns(Quantity=pl.lit("1,234")), "may be a decimal or thousands"),
        (GOOD.with_columns(item=pl.lit(["a", "b"])), "holds lists"),
        (GOOD.with_columns(user=None), "no rows to use: it has 1 row with no user"),
        (pl.concat([GOOD, row("u002", "i01", datetime(2204, 1, 8))]), "2204-01-07 lies in the fu"),
        (GOOD.to_dicts(), "must be a polars or pandas DataFrame, not list"),
    ],
)
def test_bad_rows_are_named_and_change_nothing(shop, rows, message):
    before, last_time = shop.recommend(k=100), shop.last_time
    with pytest.raises(driftcal.DriftcalError, match=message):
        shop.update(rows)
    assert shop.recommend(k=100).equals(before)
    assert shop.last_time == last_time


def test_a_row_without_a_user_is_left_out_with_a_warning(shop):
    with pytest.warns(UserWarning, match="has left out 1 row with no user"):
        shop.update(pl.concat([GOOD, GOOD.with_columns(user=pl.lit(" "), item=pl.lit("other"))]))
    assert shop.log.later.item == ["hit"]


def test_rows_that_the_dataset_would_leave_out_and_no_rows_change_nothing(shop):
    before = shop.recommend()
    shop.update(row("u001", before["item"][0], WALL_CLOCK, Quantity=-1))
    shop.update(row("guest", before["item"][0], WALL_CLOCK))
    shop.update(GOOD.clear())
    assert shop.recommend().equals(before)


@pytest.mark.parametrize("user", ["u001", "critic"])
def test_a_low_rating_hides_the_item_from_its_user_and_counts_for_nothing_else(
    shop, user, tmp_path
):
    before, others = items_of(shop, user, k=11), shop.recommend(["u002", "nobody"])
    shop.update(pl.concat([row(user, item, WALL_CLOCK, rating=1) for item in (before[0], "later")]))
    assert shop.recommend(["u002", "nobody"]).equals(others)
    assert items_of(shop, user) == before[1:]
    shop.update(row("u003", "later"))
    shop.save(tmp_path)
    loaded = driftcal.Recommender.load(tmp_path)
    assert "later" in items_of(loaded, "u002", k=100)
    assert not {"later", before[0]} & set(items_of(loaded, user, k=100))


def test_a_row_of_today_is_taken_in_however_old_the_log_is():
    recommender = fit("blend")
    recommender.update(row("u001", "i01", datetime.now(UTC) + timedelta(hours=2)))
    assert len(items_of(recommender, "u002")) == 10
