"""The archive, and how its lists are measured."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from support.logs import daily
from support.serving import ROWS, fit

import driftcal
from driftcal.readers import data_warnings
from driftcal.serving import archive, scorecard
from driftcal.stats.intervals import Estimate


def metadata(shipped, **more):
    keys = {"window_size": "1d", "horizon": 1, "repeats": "mask", "top_k": 10, "expected": 0.5}
    return archive.ArchiveMetadata(
        first_row=shipped, last_row=shipped, description="", verdict_sha256="", **keys | more
    )


def added(folder, shipped_lists, about):
    archive.add(folder, shipped_lists, about)
    return archive.contents(folder)


def lists(*entries):
    """From entries such as "a1x", which give the user a the item x at rank 1."""
    rows = [(user, int(rank), item) for user, rank, item in entries]
    return pl.DataFrame(rows, ["user", "rank", "item"], orient="row")


def scores(folder, sets, rows, **dataset):
    data = driftcal.load(rows, **dataset)
    span = scorecard.Span(rows["time"].min(), rows["time"].max())
    return scorecard.scores(sets, data.log, data.settings.prepare, span, folder / "scorecard.csv")


def noon(day):
    return datetime(2024, 1, day, 12, tzinfo=UTC)


DAYS = [["ax", "by", "cz", "dx"], ["ay", "ax", "bz", "bn", "cx", "dn", "ex"], ["az", "cy"]]
SHIPPED = lists("a1z", "a2y", "b1z", "b2x", "d1y")


@pytest.mark.parametrize(("repeats", "of_a"), [("mask", 0.63093), ("allow", 0.63093 / 1.63093)])
def test_a_case_worked_by_hand(tmp_path, repeats, of_a):
    """b scores 1, and c has no list. d has only a new item, e is new, and the last day is later."""
    sets = added(tmp_path, SHIPPED, metadata(noon(1), repeats=repeats))
    [score] = scores(tmp_path, sets, daily(DAYS))
    assert score.ndcg.users == 3
    assert score.ndcg.mean == pytest.approx((of_a + 1 + 0) / 3, abs=1e-5)


@pytest.mark.parametrize("keys", [{}, {"repeats": "allow", "horizon": 2}])
def test_lists_score_what_a_study_measures_for_them(tmp_path, keys):
    dataset = {"prepare": [{"min_item_interactions": 15}], "timezone": "Asia/Tokyo"}
    shipped = ROWS["time"].max() - timedelta(days=keys.get("horizon", 1))
    past = ROWS.filter(pl.col("time") <= shipped)
    made = (
        fit("ease", rows=past, dataset=dataset, **keys).recommend().filter(pl.col("user") > "u02")
    )
    [score] = scores(tmp_path, added(tmp_path, made, metadata(shipped, **keys)), ROWS, **dataset)
    split = driftcal.forward(driftcal.load(ROWS, **dataset), "1d", anchor="latest", **keys)
    with pytest.warns(UserWarning, match="No list was given"):
        by_user = driftcal.measure(split, made, per_user=True)["ndcg"]
    assert (score.ndcg.mean, score.ndcg.users) == (pytest.approx(by_user.mean()), len(by_user))
    assert score.ndcg.ci_low < score.ndcg.mean < score.ndcg.ci_high


@pytest.mark.parametrize(
    ("pause", "short_by", "has_passed"),
    [(600, 0, True), (600, 15, True), (5, 15, False), (600, 590, False), (600, 5000, False)],
)
def test_a_week_has_passed_if_the_log_stops_within_an_ordinary_pause_of_its_end(
    tmp_path, pause, short_by, has_passed
):
    """Both are in minutes. A twentieth of a week is 504."""
    times = [noon(8) - timedelta(minutes=minutes) for minutes in range(short_by, 11_000, pause)]
    rows = pl.DataFrame({"user": "a", "item": "x", "time": times})
    sets = added(tmp_path, SHIPPED, metadata(noon(1), window_size="1w"))
    assert len(scores(tmp_path, sets, rows)) == has_passed


def test_a_period_follows_the_zones_clocks(tmp_path):
    """The day on which Berlin's clocks go forward has 23 hours."""
    start = datetime(2024, 3, 30, 12, tzinfo=UTC)
    hours = [(0, "a", "x"), (0, "b", "y"), (23, "a", "y"), (23.5, "b", "x")]
    rows = [(user, item, start + timedelta(hours=hour)) for hour, user, item in hours]
    rows = pl.DataFrame(rows, ["user", "item", "time"], orient="row")
    sets = added(tmp_path, SHIPPED, metadata(start))
    assert scores(tmp_path, sets, rows, timezone="Europe/Berlin")[0].ndcg.users == 1
    assert scores(tmp_path, sets, rows)[0].ndcg.users == 2


def test_after_the_end_of_a_short_month_the_period_is_all_of_the_next(tmp_path):
    start = datetime(2023, 2, 28, 12, tzinfo=UTC)
    days = [(0, "a", "x"), (0, "b", "y"), (31, "a", "y"), (32, "b", "x")]
    rows = [(user, item, start + timedelta(days=day)) for day, user, item in days]
    rows = pl.DataFrame(rows, ["user", "item", "time"], orient="row")
    sets = added(tmp_path, SHIPPED, metadata(start, window_size="1mo"))
    assert scores(tmp_path, sets, rows)[0].ndcg.users == 1


def test_a_log_that_has_lost_its_start_is_used_with_a_warning_if_it_covers_the_period(tmp_path):
    about = metadata(noon(2)).model_copy(update={"first_row": noon(1)})
    sets = added(tmp_path, SHIPPED, about)
    assert scores(tmp_path, sets, daily([[], [], *DAYS])) == []
    with data_warnings.collected() as warnings:
        assert scores(tmp_path, sets, daily([[], *DAYS]))[0].ndcg.users == 3
    assert "The log now starts on 2024-01-02, later than" in warnings[0]


def test_a_recent_score_follows_corrections_and_none_is_lost_with_its_rows(tmp_path):
    sets = added(tmp_path, SHIPPED, metadata(noon(1)))
    first = scores(tmp_path, sets, daily([DAYS[0], ["cx"]]))
    scorecard.table(first).write_csv(tmp_path / "scorecard.csv")
    corrected = scores(tmp_path, sets, daily(DAYS))
    assert (first[0].ndcg.users, corrected[0].ndcg.users) == (1, 3)
    scorecard.table(corrected).write_csv(tmp_path / "scorecard.csv")
    much_later, cut_short, without_start = [DAYS[0], [], [], [], ["ax"]], DAYS[:1], [[], *DAYS[1:]]
    for days in (much_later, cut_short, without_start):
        assert scores(tmp_path, sets, daily(days)) == corrected


def test_each_set_is_archived_once_and_a_damaged_file_is_skipped_but_kept(tmp_path):
    for shipped, day in ((SHIPPED, 1), (SHIPPED, 1), (SHIPPED.head(2), 1), (SHIPPED, 2)):
        sets = added(tmp_path, shipped, metadata(noon(day)))
    names = ["0001-2024-01-01.parquet", "0002-2024-01-01.parquet", "0003-2024-01-02.parquet"]
    assert [lists.path.name for lists in sets] == names
    assert pl.read_parquet(sets[0].path).equals(SHIPPED)
    sets[2].path.write_text("cut")
    with data_warnings.collected() as warnings:
        sets = added(tmp_path, SHIPPED, metadata(noon(2)))
    assert [lists.path.name for lists in sets] == [*names[:2], "0004-2024-01-02.parquet"]
    assert f"{names[2]} is damaged" in warnings[0]
    assert (tmp_path / names[2]).read_text() == "cut"


@pytest.mark.parametrize(
    ("ci_high_by_day", "is_short"),
    [
        ([(1, 0.4), (2, 0.49)], True),
        ([(1, 0.4)], False),
        ([(1, 0.4), (1, 0.4)], False),
        ([(1, 0.4), (2, 0.5)], False),
        ([(1, 0.4), (2, 0.6), (3, 0.4)], False),
        ([(1, 0.4), (2, None)], False),
    ],
)
def test_falling_short_twice_running_takes_the_last_two_periods(ci_high_by_day, is_short):
    rows = [
        scorecard.Score(archive.ArchivedLists(None, metadata(noon(day))), Estimate(0.1, 0, ci_high))
        for day, ci_high in ci_high_by_day
    ]
    assert scorecard.is_short_twice_running(rows) == is_short
