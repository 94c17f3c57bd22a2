from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.logs import read, saved, synthetic
from support.matrices import seeds

import driftcal
from driftcal import DriftcalError


def log(tmp_path, rows, **settings):
    content = "user,item,time\n" + "".join(f"{user},{item},{time}\n" for user, item, time in rows)
    return read(tmp_path / "log.csv", content, **settings)


def numbers(tmp_path, times, size, length, users="aaaaa", timezone=None, **settings):
    data = log(tmp_path, zip(users, range(9), times, strict=False), timezone=timezone)
    return driftcal.cut(data, size, length, **settings).table.sort("item")["window"].to_list()


NIGHT = ["2020-07-03T01:00Z", "2020-07-02T23:00Z", "2020-07-02T01:00Z", "2020-07-01T12:00Z"]


def test_the_three_anchors(tmp_path):
    assert numbers(tmp_path, NIGHT, "1d", 3) == [1, 2, 2, 3]
    assert numbers(tmp_path, NIGHT, "1d", 2, anchor="latest") == [1, 1, 2, 2]
    assert numbers(tmp_path, NIGHT, "1d", 1, users="aabb", anchor="user") == [1, 1, 1, 1]


def test_days_are_those_of_the_time_zone(tmp_path):
    assert numbers(tmp_path, NIGHT, "1d", 3, timezone="Asia/Shanghai") == [1, 1, 2, 3]


def test_half_years_and_weeks_follow_the_calendar(tmp_path):
    assert numbers(
        tmp_path, ["2020-07-01", "2020-06-30", "2020-01-01", "2019-12-31"], "6mo", 3
    ) == [1, 2, 2, 3]
    assert numbers(tmp_path, ["2020-07-06", "2020-07-05", "2020-06-29", "2020-06-28"], "1w", 3) == [
        1,
        2,
        2,
        3,
    ]


def test_a_repeat_is_collapsed_after_the_end_is_cut(tmp_path):
    data = log(tmp_path, [("a", "x", f"2020-07-0{day}") for day in (1, 2, 3)])
    table = driftcal.cut(data, "1d", 2, end=date(2020, 7, 2)).table
    assert table.rows() == [("a", "x", datetime(2020, 7, 2, tzinfo=UTC), 1)]


def test_stray_dates(tmp_path):
    body = [("a", day, f"2020-07-0{day}") for day in range(1, 6)]
    with pytest.raises(DriftcalError, match="the log spans 5 "):
        driftcal.cut(log(tmp_path, [*body, ("a", "old", "1970-01-01")]), "1d", 6)
    late = log(tmp_path, [*body, ("a", "new", "2099-01-01")])
    with pytest.raises(DriftcalError, match=r"line 7.*windows\.end: 2020-07-05"):
        driftcal.cut(late, "1d", 2)
    assert len(driftcal.cut(late, "1d", 2, end="2020-07-05").table) == 2


@given(
    seeds,
    st.sampled_from(["6h", "1d", "3d", "1w", "1mo"]),
    st.sampled_from(["calendar", "latest", "user"]),
)
def test_windows_partition_the_log_in_time_order(tmp_path_factory, seed, size, anchor):
    random, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("log")
    hours = np.arange(0, 2400, 20) + random.integers(0, 20, 120)
    rows = [
        (n % 4, n, datetime(2020, 2, 1) + timedelta(hours=int(hour)))
        for n, hour in enumerate(hours)
    ]
    data = log(folder, rows)
    with pytest.raises(DriftcalError, match="the log spans") as refusal:
        driftcal.cut(data, size, 1000, anchor=anchor)
    span = int(str(refusal.value).partition("spans ")[2].split()[0])
    whole = driftcal.cut(data, size, span, anchor=anchor).table
    assert sorted(whole["item"].cast(int)) == list(range(120))
    for _, own in whole.sort("time").group_by("user" if anchor == "user" else pl.lit(0)):
        assert own["window"].is_sorted(descending=True)
        assert own["window"][-1] == 1
    length = int(random.integers(1, span + 1))
    assert driftcal.cut(data, size, length, anchor=anchor).table.equals(
        whole.filter(pl.col("window") <= length)
    )


def prepared(project, rows, *steps):
    data = driftcal.load(**saved(project.folder, rows, prepare=list(steps)))
    return driftcal.cut(data).sample, data.log.ids


def test_steps_apply_in_their_order(project):
    rows = pl.DataFrame({"user": list("aabbc"), "item": list("xyxzz"), "time": "2020-01-01"})
    items, users = {"min_item_interactions": 2}, {"min_user_interactions": 2}
    assert len(prepared(project, rows, items, users)[0].user) == 2
    assert len(prepared(project, rows, users, items)[0].user) == 2
    assert prepared(project, rows, items, users)[0].shape == (1, 2)
    assert prepared(project, rows, users, items)[0].shape == (2, 1)


def test_yearly_bounds_hold_in_every_year(project):
    years = {
        "steady": [2010, 2011],
        "gone": [2010, 2010],
        "eager": [2010, 2011, 2011, 2011],
        "old": [2009, 2010, 2011],
    }
    rows = [
        (user, f"i{n}", f"{year}-06-01")
        for user, own in years.items()
        for n, year in enumerate(own)
    ]
    bounds = {"min_user_interactions_per_year": 1, "max_user_interactions_per_year": 2}
    frame = pl.DataFrame(rows, ["user", "item", "time"], orient="row")
    sample, ids = prepared(project, frame, {"since": "2010-01-01", "until": "2011-12-31"}, bounds)
    assert ids.users.gather(sample.user_codes).to_list() == ["old", "steady"]


def test_sampling_depends_on_the_seed_and_not_on_row_order(project):
    rows = synthetic()
    first, shuffled, other = (
        prepared(project, frame, {"sample_users": 10, "seed": seed})[0].user_codes.tolist()
        for frame, seed in ((rows, 1), (rows.reverse(), 1), (rows, 2))
    )
    assert len(first) == 10
    assert first == shuffled != other


def test_the_advised_end_leaves_out_a_stray_time_on_the_same_day(tmp_path):
    body = [("a", number, f"2020-07-05 00:0{number % 5}") for number in range(200)]
    late = log(tmp_path, [*body, ("a", "new", "2020-07-05 23:00")])
    end = "2020-07-05T00:04:00+00:00"
    with pytest.raises(DriftcalError) as refusal:
        driftcal.cut(late, "1min", 5)
    assert str(refusal.value).endswith(f"windows.end: {end}")
    assert len(driftcal.cut(late, "1min", 5, end=end).table) == 200
