import pytest
from support.logs import events, read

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
