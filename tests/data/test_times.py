from datetime import UTC, datetime

import pytest
from support.logs import events, read

from driftcal import DriftcalError

EXPECTED = [datetime(2020, 7, 5, tzinfo=UTC), datetime(2020, 7, 25, tzinfo=UTC)]


def times(tmp_path, values, **settings):
    content = "user;item;time\n" + "".join(f"{n};x;{value}\n" for n, value in enumerate(values))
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
    assert times(tmp_path, ["03/04/2020"], time_format="%m/%d/%Y") == [
        datetime(2020, 3, 4, tzinfo=UTC)
    ]


def test_times_a_second_apart_stay_apart(tmp_path):
    first, second = times(tmp_path, [1600000000, 1600000001])
    assert (second - first).total_seconds() == 1


def test_the_time_zone_places_only_times_without_an_offset(tmp_path):
    values = ["2020-07-05 02:00", "2020-07-25T00:00:00Z"]
    assert times(tmp_path, values, timezone="Europe/Berlin") == EXPECTED


def test_an_hour_that_summer_time_skips_is_kept(tmp_path):
    found = times(tmp_path, ["2020-03-29 02:30"], timezone="Europe/Berlin")
    assert found == [datetime(2020, 3, 29, 1, 30, tzinfo=UTC)]
