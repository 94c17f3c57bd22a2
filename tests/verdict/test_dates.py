"""The dates that a verdict and a summary say they rest on."""

from datetime import UTC, datetime

import polars as pl
import pytest
from support.logs import daily, saved
from support.project import config

from driftcal.config.windows import Size
from driftcal.protocols.samples.time_spans import TimeSpan
from driftcal.reporting.sentences import dates
from driftcal.verdict.dates import VerdictTimes

# Each row is at noon in UTC, from 1 to 5 January.
ROWS = daily(
    [["ax", "bx", "dy", "dz", "dw", "dv"], ["ay", "bz"], ["az", "by"], ["aw", "bv"], ["av", "bw"]]
)


def verdict_on(project, rows=ROWS, dataset=None, **study):
    given = config(saved(project.folder, rows, **dataset or {}), **{"min_users": 2} | study)
    return project.compute(given).verdict()


def period(start, end):
    return {"start": f"2024-01-0{start}", "end": f"2024-01-0{end}"}


@pytest.mark.parametrize(
    ("study", "status", "validation"),
    [
        ({}, "ok", period(4, 4)),
        ({"verdict": {"evidence": "pooled"}}, "ok", period(3, 4)),
        ({"verdict": {"evidence": "pooled"}, "min_users": 9}, "insufficient_data", period(4, 4)),
        ({"verdict": {"require": {"ndcg": 2}}}, "requirements_not_met", period(4, 4)),
    ],
)
def test_validation_covers_the_periods_behind_the_choice(project, study, status, validation):
    verdict = verdict_on(project, folds=2, **study)
    assert verdict["status"] == status
    assert verdict["dates"] == {
        "first": "2024-01-01",
        "last": "2024-01-05",
        "validation": validation,
        "test": period(5, 5),
    }
    opening = "The study used rows from 2024-01-01 to 2024-01-05, with those "
    assert sum(sentence.startswith(opening) for sentence in verdict["sentences"][1:]) == 1


def test_days_are_those_of_the_used_rows_in_the_datasets_zone(project):
    """In Auckland, each row falls on the next day. The only user of the first day is filtered."""
    early = ROWS.head(1).with_columns(user=pl.lit("e"), time=datetime(2023, 12, 30, tzinfo=UTC))
    dataset = {"timezone": "Pacific/Auckland", "prepare": [{"min_user_interactions": 2}]}
    windows = {"size": "1d", "lengths": [1], "end": "2024-01-07"}
    verdict = verdict_on(project, pl.concat([early, ROWS]), dataset, windows=windows)
    assert verdict["dates"] == {
        "first": "2024-01-02",
        "last": "2024-01-06",
        "validation": period(6, 6),
        "test": {"start": None, "end": None},
    }
    assert verdict["sentences"][1] == (
        "The study used rows from 2024-01-02 to 2024-01-06, with those of 2024-01-06 for "
        "validation and none for the test."
    )


def test_clock_times_are_given_only_for_windows_within_a_day():
    hour = 3600 * 10**6
    spans = TimeSpan(0, 30 * hour), TimeSpan(20 * hour, 22 * hour), TimeSpan(23 * hour, 30 * hour)
    times = VerdictTimes(*spans, zone="Europe/Paris")
    assert list(dates.of_verdict(times, Size.of("6h"))) == [
        "The study used rows from 1970-01-01 01:00 to 1970-01-02 07:00, with those from 1970-01-01 "
        "21:00 to 1970-01-01 23:00 for validation and those from 1970-01-02 00:00 to 1970-01-02 "
        "07:00 for the test (time zone Europe/Paris)."
    ]
    assert "to 1970-01-02 07:00:00 for" in next(dates.of_verdict(times, Size.of("30s")))
    assert ":" not in next(dates.of_verdict(times, Size.of("1d")))


@pytest.mark.parametrize(("protocol", "first"), [("in_window", 4), ("leave_last_out", 1)])
def test_a_study_without_a_verdict_gives_the_dates_of_its_samples(project, protocol, first):
    project.compute(config(saved(project.folder, ROWS), protocol=protocol))
    summary = (project.results / "s/summary.txt").read_text()
    assert f"\nThe study used rows from 2024-01-0{first} to 2024-01-05.\n" in summary


def test_a_log_without_times_has_no_dates(project):
    dataset = saved(project.folder, ROWS)
    del dataset["interactions"]["time"]
    project.compute(config(dataset, protocol="random"))
    assert "The study used" not in (project.results / "s/summary.txt").read_text()
