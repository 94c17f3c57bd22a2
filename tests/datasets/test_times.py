"""The spellings of times, those that are ambiguous, and time zones."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from support.logs import events, loaded, read

from driftcal import DriftcalError
from driftcal.datasets import zones

EXPECTED = [datetime(2020, 7, 5, tzinfo=UTC), datetime(2020, 7, 25, tzinfo=UTC)]


def times(tmp_path, values, **settings):
    """The times that are read from a log with these values."""
    rows = "".join(f"{user};x;{value}\n" for user, value in enumerate(values))
    content = "user;item;time\n" + rows
    return events(read(tmp_path / "log.csv", content, **settings))["time"].to_list()


@pytest.mark.parametrize(
    "values",
    [
        ("1593907200", "1595635200"),
        ("1593907200000", "1595635200000"),
        ("1593907200.0", "1595635200,0"),
        ("2020-07-05", "2020-07-25 00:00:00"),
        ("2020-07-05T00:00:00Z", "2020-07-25T02:00:00+02:00"),
        ("2020-07-05T00:00", "2020-07-24 19:00:00.000-0500"),
        ("20200705", "20200725.0"),
        ("05.07.2020", "25.07.2020"),
        ("05/07/2020", "25/07/2020"),
        ("7/5/2020", "7/25/2020 12:00 AM"),
        ("5 Jul 2020", "July 25, 2020"),
        ("Sat Jul 04 17:00:00 -0700 2020", "Sat Jul 25 00:00:00 +0000 2020"),
    ],
    ids=str,
)
def test_every_spelling_gives_the_same_times(tmp_path, values):
    assert times(tmp_path, values) == EXPECTED


def test_dates_that_read_either_way_need_a_format(tmp_path):
    with pytest.raises(DriftcalError, match="time_format"):
        times(tmp_path, ["03/04/2020", "05/04/2020"])
    month_first = times(tmp_path, ["03/04/2020"], time_format="%m/%d/%Y")
    assert month_first == [datetime(2020, 3, 4, tzinfo=UTC)]


def test_times_a_second_apart_stay_apart(tmp_path):
    first, second = times(tmp_path, [1600000000, 1600000001])
    assert (second - first).total_seconds() == 1


def test_the_time_zone_places_only_times_without_an_offset(tmp_path):
    values = ["2020-07-05 02:00", "2020-07-25T00:00:00Z"]
    assert times(tmp_path, values, timezone="Europe/Berlin") == EXPECTED


def test_an_hour_that_summer_time_skips_is_kept(tmp_path):
    instants = times(tmp_path, ["2020-03-29 02:30"], timezone="Europe/Berlin")
    assert instants == [datetime(2020, 3, 29, 1, 30, tzinfo=UTC)]


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%d %H:%M:%S,%f", "%Y%m%d%H", "%d%m%Y", "%Y-%m", "%Y", "%Y%j",
        "%d.%m.%y %I %p", "%G-W%V-%u", "%Y%m%d%H%M%S%f", "%a %b %d %H:%M:%S %Y %z", "%y%m%d",
    ],
)  # fmt: skip
def test_pythons_patterns_read_as_in_python(tmp_path, pattern):
    zone = ZoneInfo("Asia/Kolkata")
    texts = [
        datetime(2005, month, 4, 15, 6, 7, 80_000, zone).strftime(pattern) for month in (3, 11)
    ]
    read_back = (datetime.strptime(text, pattern).replace(tzinfo=zone) for text in texts)
    assert times(tmp_path, texts, time_format=pattern, timezone=zone.key) == list(read_back)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("%F %T%.f", "2020-07-05 00:00:00.000"),
        ("%+", "2020-07-05T02:00:00+02:00"),
        ("%s", "1593907200"),
        ("%F %T.%f", "2020-07-05 00:00:00.000000000"),
        ("%F %T.%f", "2020-07-05 00:00:00"),
        ("%F %R %Z", "2020-07-05 00:00 UTC"),
        ("%F %R %Z", "2020-07-05 09:00 Asia/Tokyo"),
        ("%F %R%z", "2020-07-05 00:00Z"),
    ],
)
def test_the_patterns_of_polars_and_names_of_zones_are_read(tmp_path, pattern, text):
    assert times(tmp_path, [text], time_format=pattern) == EXPECTED[:1]


def test_a_zones_name_settles_the_hour_that_comes_twice(tmp_path):
    values = [f"Sun Oct 25 02:30:00 {name} 2020" for name in ("CEST", "CET")]
    pattern = "%a %b %d %T %Z %Y"
    instants = times(tmp_path, values, time_format=pattern, timezone="Europe/Berlin")
    assert [time.hour for time in instants] == [0, 1]
    with pytest.raises(DriftcalError, match=r"marked CES?T.*timezone"):
        times(tmp_path, values, time_format=pattern)


@pytest.mark.parametrize(
    ("values", "pattern"),
    [
        (["2023110708", "2023110923"], "%Y%m%d%H"),
        (["202311070815", "202311092359"], "%Y%m%d%H%M"),
        (["7112023", "25112023"], "%d%m%Y"),
        (["23.11.07", "23.11.19"], "%y.%m.%d"),
        (["23-Nov-07", "23-Nov-19"], "%y-%B-%d"),
    ],
)
def test_packed_dates_and_years_that_may_come_first_ask_for_their_pattern(
    tmp_path, values, pattern
):
    with pytest.raises(DriftcalError, match=f"time_format: '{pattern}'"):
        times(tmp_path, values)
    assert times(tmp_path, values, time_format=pattern)[0].date().isoformat() == "2023-11-07"
    assert times(tmp_path, ["05.07.20", "25.07.20"]) == EXPECTED


@pytest.mark.parametrize(
    "name",
    ["America/Vancouver", "Africa/Casablanca", "Australia/Lord_Howe", "Etc/GMT+5", "Pacific/Apia"],
)
def test_clocks_are_zoneinfos_in_both_directions(name):
    zone = ZoneInfo(name)
    walls = pl.concat(
        pl.datetime_range(datetime(year, 1, 1), datetime(year + 1, 2, 1), "30m", eager=True)
        for year in (2011, 2026, 2101)
    )
    seconds = [int(wall.replace(tzinfo=zone).timestamp()) for wall in walls]
    instants = pl.select(zones.localized(pl.lit(walls), name)).to_series()
    assert instants.dtype == zones.TIME
    assert instants.dt.epoch("us").to_list() == [second * 10**6 for second in seconds]
    back = pl.select(zones.wall_clock(pl.lit(instants), name)).to_series()
    expected = [datetime.fromtimestamp(second, zone).replace(tzinfo=None) for second in seconds]
    assert back.to_list() == expected


@pytest.mark.parametrize(
    "zero",
    ["0000-00-00", "0000-00-00 00:00:00.000", "00000000", "00.00.0000", "0001-01-01T00:00:00Z"],
)
@pytest.mark.filterwarnings("ignore:'time' is blank")
def test_a_zero_date_is_a_missing_time(tmp_path, zero):
    content = f"user,item,time\n1,x,2020-07-05\n2,x,{zero}\n3,x,2020-07-25\n"
    data = read(tmp_path / "log.csv", content)
    assert events(data)["time"].to_list() == EXPECTED
    assert data.log.summary["steps"][-1] == {"step": "no time", "removed": 1, "rows": 2}


def test_a_date_that_is_only_partly_zero_is_an_error(tmp_path):
    with pytest.raises(DriftcalError, match="line 3: cannot read the time '0000-07-25'"):
        times(tmp_path, ["2020-07-05", "0000-07-25"])


def test_packed_dates_that_read_either_way_are_offered_both_patterns(tmp_path):
    with pytest.raises(DriftcalError, match="time_format: '%d%m%Y' or time_format: '%m%d%Y'"):
        times(tmp_path, ["03042020", "05042020"])


@pytest.mark.parametrize("kind", [pl.Date, pl.Datetime("us"), pl.Datetime("us", "UTC")])
def test_the_first_day_of_the_year_1_is_missing_in_a_column_of_dates_too(tmp_path, kind):
    days = pl.Series([date(2020, 7, 5), date(1, 1, 1), date(2020, 7, 25)]).cast(kind)
    rows = pl.DataFrame({"user": ["1", "2", "3"], "item": "x", "time": days})
    rows.write_parquet(tmp_path / "log.parquet")
    kept, warnings = loaded(tmp_path / "log.parquet")
    assert kept["time"].to_list() == EXPECTED
    assert "1 of 3 rows (33%), which are left out. A time like NULL or 0000-00-00" in warnings
