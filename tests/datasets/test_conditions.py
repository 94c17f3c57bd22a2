"""The rows that `where` and missing values remove, and how they are counted."""

import pytest
from support.logs import events, loaded, read

from driftcal import DriftcalError

ORDERS = """user;item;time;Quantity
a;x;2024-01-01;2
a;POST;2024-01-01;1
b;y;2024-01-02;-1
guest;z;2024-01-02;0,5
c;w;2024-01-03;
c;v;2024-01-03;0
"""


@pytest.mark.parametrize(
    ("where", "items"),
    [
        ({"Quantity": {"above": 0}}, "POST x z"),
        ({"quantity": {"above": -1, "below": 1}}, "v z"),
        ({"item": {"not": "post"}, "user": {"not": ["guest", "b"]}}, "v w x"),
        ({"Quantity": {"below": 2, "not": [0]}}, "POST y z"),
    ],
)
@pytest.mark.filterwarnings("ignore:.* is blank")
def test_rows_are_kept_by_bounds_and_exceptions(tmp_path, where, items):
    kept = events(read(tmp_path / "orders.csv", ORDERS, where=where))
    assert sorted(kept["item"]) == items.split()


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"Quantity": [">0"]}, r"write \{Quantity: \{above: 0\}\}"),
        ({"Quantity": {"abov": 0}}, "above"),
        ({"item": {"above": 0}}, "line 2.*'x'"),
    ],
)
def test_a_condition_that_cannot_hold_is_explained(tmp_path, where, message):
    with pytest.raises(DriftcalError, match=message):
        read(tmp_path / "orders.csv", ORDERS, where=where)


FLAGGED = "user,item,event,is_test,sent\na,x,view,t,Yes\nb,y,buy,f,no\nc,z,buy,f,no\n"


@pytest.mark.parametrize(
    ("where", "warning"),
    [
        (
            {"is_test": {"not": [True]}},
            "no row matches 'true'. The column 'is_test' holds 'f', 't'.",
        ),
        (
            {"event": ["buy", "bye"]},
            "no row matches 'bye'. The column 'event' holds 'buy', 'view'.",
        ),
        ({"sent": {"not": [True, "maybe"]}}, "no row matches 'maybe'."),
    ],
)
def test_a_value_that_matches_no_row_gets_a_warning(tmp_path, where, warning):
    assert warning in loaded(tmp_path / "log.csv", FLAGGED, time=None, where=where)[1]


@pytest.mark.parametrize(
    "where",
    [
        {"sent": [True, False]},
        {"event": ["BUY"]},
        # The only t is in a row that the first condition has removed.
        {"event": ["buy"], "is_test": {"not": ["t"]}},
    ],
)
def test_a_value_that_matches_any_row_gets_none(tmp_path, where):
    assert loaded(tmp_path / "log.csv", FLAGGED, time=None, where=where)[1] == ""


def test_a_filter_that_leaves_nothing_shows_the_columns_values(tmp_path):
    with pytest.raises(DriftcalError, match=r"bye removed 3; 'event' holds 'buy', 'view'$"):
        read(tmp_path / "log.csv", FLAGGED, time=None, where={"event": ["bye"]})


@pytest.mark.filterwarnings("ignore:.* is blank")
def test_rows_with_gaps_and_other_events_are_counted(tmp_path):
    content = (
        "user,item,time,event\na,x,2020-01-01,Purchase\n,x,2020-01-01,purchase\n"
        "a,,2020-01-01,purchase\nb,x,,purchase\nc,x,2020-01-01,refund\n"
    )
    data = read(tmp_path / "log.csv", content, where={"event": ["purchase"]})
    assert events(data)["user"].to_list() == ["a"]
    assert {step["step"]: step["removed"] for step in data.log.summary["steps"]} == {
        "read": 0, "where event: purchase": 1, "no user": 1, "no item": 1, "no time": 1,
    }  # fmt: skip


def test_blanks_are_counted_among_the_rows_that_other_filters_left(tmp_path):
    rows = [f"{number},x,buy" for number in range(9)] + ["9,x,view"]
    text = "\n".join(["user,item,event", ",x,buy", *rows])
    assert "blank" not in loaded(tmp_path / "log.csv", text, time=None)[1]
    warnings = loaded(tmp_path / "log.csv", time=None, where={"event": ["buy"]})[1]
    assert "'user' is blank in 1 of the 10 rows that other filters left (10%)" in warnings
    assert "0000-00-00" not in warnings
