"""`end: last_whole`, against the date at which each log was made to stop being whole."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from support.logs import saved, synthetic
from support.project import Project, config

import driftcal
from driftcal import DriftcalError

STRAY = datetime(2099, 1, 1, tzinfo=UTC)


def hourly(until, *later):
    """Return a row for every hour from 1 January 2024, a Monday, and one for each later time."""
    first, last = datetime(2024, 1, 1, 0, 30, tzinfo=UTC), datetime.fromisoformat(until + "Z")
    times = [*pl.datetime_range(first, last, "1h", eager=True), *later]
    rows = [(f"u{number % 7}", f"i{number % 50}", time) for number, time in enumerate(times)]
    return pl.DataFrame(rows, ["user", "item", "time"], orient="row")


@pytest.fixture
def load(project):
    return lambda rows, **dataset: driftcal.load(**saved(project.folder, rows, **dataset))


@pytest.mark.parametrize(
    ("rows", "size", "dataset", "end"),
    [
        (hourly("2024-01-28T23:30"), "1w", {}, None),
        (hourly("2024-01-28T23:30", STRAY), "1w", {}, "2024-01-28"),
        (hourly("2024-01-30T23:30"), "1w", {}, "2024-01-28"),
        (hourly("2024-02-02T23:30", STRAY), "1w", {}, "2024-01-28"),
        (hourly("2024-01-09T07:30"), "6h", {}, "2024-01-09T05:30"),
        (hourly("2024-01-20T07:30"), "3d", {}, "2024-01-17"),
        (hourly("2024-01-09T15:30"), "1d", {}, "2024-01-08"),
        (hourly("2024-01-09T15:30"), "1d", {"timezone": "Asia/Shanghai"}, None),
        (hourly("2024-01-09T23:30"), "1d", {"timezone": "Asia/Shanghai"}, "2024-01-09"),
        (hourly("2024-02-13T23:30"), "1w", {"prepare": [{"until": "2024-01-30"}]}, "2024-01-28"),
    ],
)
def test_the_log_ends_with_its_newest_whole_window(load, rows, size, dataset, end):
    data = load(rows, **dataset)
    for anchor in ("calendar", "latest"):
        followed, dated = (
            driftcal.cut(data, size, 2, anchor=anchor, end=given).table
            for given in ("last_whole", end)
        )
        assert followed.equals(dated)


def test_windows_of_each_user_lose_only_stray_dates(load):
    data = load(hourly("2024-01-30T23:30", STRAY))
    table = driftcal.cut(data, "1w", 1, anchor="user", end=" Last_Whole").table
    assert table["time"].max() == datetime(2024, 1, 30, 23, 30, tzinfo=UTC)


def test_a_forward_split_tests_on_the_newest_whole_window(load):
    data = load(hourly("2024-01-30T23:30"))
    split = driftcal.forward(data, "1w", end="LAST_WHOLE", repeats="allow")
    period = split.samples["period-0"].period_summary
    assert (period["start"], period["end"]) == ("2024-01-22", "2024-01-28")


def test_bad_ends_are_explained(load):
    rows = hourly("2024-01-09T23:30")
    with pytest.raises(DriftcalError, match=r"end: write 'last' as .*, or give last_whole"):
        driftcal.cut(load(rows), "1d", 1, end="last")
    with pytest.raises(DriftcalError, match="left after 'until: 2023-01-01'"):
        driftcal.cut(load(rows, prepare=[{"until": "2023-01-01"}]), "1d", 1, end="last_whole")


@pytest.mark.parametrize("protocol", ["forward", "in_window"])
def test_a_study_has_the_tables_of_the_date(tmp_path, protocol):
    rows = synthetic()
    # `prepare` removes the late user, who must still decide where the log ends.
    late = rows.head(1).with_columns(user=pl.lit("late"), time=rows["time"].max() + timedelta(0.5))
    steps = [{"min_user_interactions": 2}]
    dataset = saved(tmp_path, pl.concat([rows, late]), prepare=steps)
    dataset = {"interactions": dataset["interactions"] | {"path": tmp_path / "log.csv"}}
    tables = []
    for end in ("last_whole", "2024-01-08"):
        windows = {"size": "1d", "lengths": [2], "end": end}
        given = config(dataset | {"prepare": steps}, protocol=protocol, windows=windows)
        tables.append(Project(tmp_path / end).compute(given).tables())
    assert tables[0] == tables[1]
    assert b"windows.end: 2024-01-08,1," in tables[0]["s/tables/preparation.csv"]
