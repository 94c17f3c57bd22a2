"""JSON Lines."""

import json

import pytest
from support.logs import events, loaded, read

from driftcal import DriftcalError


def test_numbers_keep_their_digits_and_a_bad_line_is_named(tmp_path):
    content = '{"user": 1234567890123456789, "item": 18446744073709551615, "time": 1600000000}\n'
    rows = events(read(tmp_path / "log.jsonl", content))
    assert rows.select("user", "item").row(0) == ("1234567890123456789", "18446744073709551615")
    with pytest.raises(DriftcalError, match="line 2"):
        read(tmp_path / "log.jsonl", content + '{"user": 1, "item": , "time": 1600000000}')


def test_keys_may_come_late_and_lists_are_no_ids(tmp_path):
    view = {"user": "[deleted]", "item": 1, "time": 1600000000, "cart": [{"id": 1}]}
    text = "\n".join(map(json.dumps, [view] * 5000 + [view | {"Status": "paid"}]))
    rows, warnings = loaded(tmp_path / "log.jsonl", text, where={"status": ["paid"]})
    assert len(rows) == 1 and "'status' is blank in 5,000 of 5,001 rows" in warnings
    with pytest.raises(DriftcalError, match="no column 'state'"):
        loaded(tmp_path / "log.jsonl", where={"state": ["paid"]})
    with pytest.raises(DriftcalError, match="'cart' holds lists or nested objects"):
        loaded(tmp_path / "log.jsonl", item="cart")
