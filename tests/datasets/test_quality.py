"""Quotes, IDs and missing values, and the warnings about data that look wrong."""

import csv
import io
import json
import re

import polars as pl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.logs import loaded, saved, synthetic
from support.project import config

import driftcal
from driftcal import DriftcalError
from driftcal.readers import tables


def log(*rows, header="user,item,time,title"):
    return "\n".join([header, *rows]) + "\n"


@pytest.mark.parametrize("escapes", [False, True])
@given(st.lists(st.text('a"\\, \n', max_size=6), min_size=1, max_size=8))
def test_no_title_costs_a_row(tmp_path, escapes, titles):
    text, dialect = io.StringIO(), {"doublequote": False, "escapechar": "\\"} if escapes else {}
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n", **dialect)
    writer.writerows(
        [["user", "title", "item"], *([n, title, 7] for n, title in enumerate(titles))]
    )
    try:
        rows, _ = loaded(tmp_path / "log.csv", text.getvalue(), time=None)
    except DriftcalError as error:
        assert "Set quotes: backslash" in str(error)
        rows, _ = loaded(
            tmp_path / "log.csv", time=None, quotes="backslash" if escapes else "doubled"
        )
    assert rows.rows() == [(str(n), "7") for n in range(len(titles))]


def test_a_stray_quote_does_not_swallow_rows_in_silence(tmp_path):
    stray = log(
        '1,a,2020-01-01,"Weird Al', "2,a,2020-01-01,x", '3,a,2020-01-01,"Heroes', "4,a,2020-01-01,y"
    )
    with pytest.raises(DriftcalError, match=r"line 2: a quote opens.*quotes: none"):
        loaded(tmp_path / "log.csv", stray)
    assert len(loaded(tmp_path / "log.csv", quotes="none")[0]) == 4
    _, notices = loaded(tmp_path / "log.csv", stray.replace('"Heroes', 'Pipe 3"'))
    assert "line 2: a quoted cell holds lines that look like rows" in notices


def test_joined_files_and_nulls_invent_no_user(tmp_path):
    part = log(r"1,a", r"\N,b", header="user,item")
    rows, notices = loaded(tmp_path / "log.csv", part + part, time=None)
    assert rows.rows() == [("1", "a")] * 2 and "1 repeat of the header" in notices


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (
            ["11", "11.0", "011", "0.00", "1e+05", "100000", "1.2345678E7", "12e10"],
            ["0", "011", "100000", "11", "12345678", "12e10"],
        ),
        (["1", "1.0", "1.5"], ["1", "1.0", "1.5"]),
    ],
)
def test_a_float_makes_no_new_id(tmp_path, ids, expected):
    rows, notices = loaded(tmp_path / "log.csv", log(*(f"{one},a,2020-01-01" for one in ids)))
    assert rows["user"].unique().sort().to_list() == expected and "spreadsheet" not in notices


@pytest.mark.parametrize(
    "ids",
    [
        ["5.90123E+12", "77"],
        ["5,90123E+12"],
        [f"{123456789012345 + n}0000" for n in range(5)],
        [f"{float(7**21 + 9999 * n):.1f}" for n in range(5)],
        ["3-Feb", "A-1", "B-1"],
    ],
)
def test_ruined_ids_are_reported(tmp_path, ids):
    text = log(*(f"1;{one};2020-01-01" for one in ids), header="user;item;time")
    assert "A spreadsheet or a float seems to have changed" in loaded(tmp_path / "log.csv", text)[1]


def tagged(tmp_path, items, tags, **settings):
    (tmp_path / "log.csv").write_text(log(*(f"1,{item},2020-01-01" for item in items)))
    (tmp_path / "tags.json").write_text(
        json.dumps([{"item": item, "tag": tag} for item, tag in tags])
    )
    return driftcal.load(
        interactions={"path": tmp_path / "log.csv", "user": "user", "item": "item"},
        categories={"path": tmp_path / "tags.json", "item": "item", "category": "tag", **settings},
    ).categories.toarray()


def test_ids_match_across_files_or_say_why_not(tmp_path):
    name = "0a1b2c3d-0000-4000-8000-00000000000f"
    tags = [("7.0", "a"), ("8", "b"), (name.upper().replace("-", ""), "c")]
    with pytest.warns(UserWarning, match="'8', would match the log's but for leading zeros"):
        matrix = tagged(tmp_path, ["008", name, "7"], tags)
    assert matrix.tolist() == [[0, 0], [0, 1], [1, 0]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("tags", "advice", "setting", "count"),
    [
        (
            ["Home > Bath", "Home > Beds", "Toys > Cars"],
            r"paths.*pattern: '\^\[\^>\]\+'",
            {"pattern": "^[^>]+"},
            2,
        ),
        ([[["Home", "Bath"]], [["Home", "Beds"]], [["Toys", "Cars"]]], "paths", {"split": ">"}, 5),
        (["shop.tv", "shop.audio", "cars"], "paths", {"split": "."}, 4),
        (["jazz, soul", "soul", "rock, jazz"], "lists with commas.*split: ','", {"split": ","}, 3),
    ],
)
def test_categories_that_look_like_paths_or_lists_name_the_setting(
    tmp_path, tags, advice, setting, count
):
    with pytest.warns(UserWarning, match=advice):
        tagged(tmp_path, "abc", zip("abc", tags, strict=True))
    assert tagged(tmp_path, "abc", zip("abc", tags, strict=True), **setting).shape[1] == count
    assert (
        tagged(
            tmp_path, "abc", [("a", "comics, graphic"), ("b", "R&B/soul"), ("c", "poetry")]
        ).shape[1]
        == 3
    )


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_missing_ratings_are_counted(tmp_path, name):
    ratings = [5, float("nan"), "n/a", "NULL", 1]
    text = log(
        *(f"{n},a,2020-01-01,{one}" for n, one in enumerate(ratings)), header="user,item,time,r"
    )
    if name == "log.jsonl":
        text = "\n".join(
            json.dumps({"user": n, "item": "a", "time": "2020-01-01", "r": r})
            for n, r in enumerate(ratings)
        )
    assert loaded(tmp_path / name, text, rating="r")[0]["rating"].to_list() == [
        5,
        None,
        None,
        None,
        1,
    ]
    assert len(loaded(tmp_path / name, rating="r", min_rating=2)[0]) == 1


def test_json_keys_may_come_late_and_lists_are_no_ids(tmp_path):
    view = {"user": "[deleted]", "item": 1, "time": 1600000000, "cart": [{"id": 1}]}
    text = "\n".join(map(json.dumps, [view] * 5000 + [view | {"Status": "paid"}]))
    rows, notices = loaded(tmp_path / "log.jsonl", text, where={"status": ["paid"]})
    assert len(rows) == 1 and "'status' is blank in 5,000 of 5,001 rows" in notices
    with pytest.raises(DriftcalError, match="no column 'state'"):
        loaded(tmp_path / "log.jsonl", where={"state": ["paid"]})
    with pytest.raises(DriftcalError, match="'cart' holds lists or nested objects"):
        loaded(tmp_path / "log.jsonl", item="cart")


def test_warnings_reach_the_summary_and_the_terminal(project):
    guest = pl.when(pl.int_range(pl.len()) % 3 == 0).then(pl.lit("guest"))
    rows = synthetic().with_columns(user=guest.otherwise("user"))
    dataset = saved(project.folder, rows)
    (project.folder / "tags.csv").write_text(
        "item,tag\n" + "".join(f"i{n:02},a/{n % 3}x\n" for n in range(80))
    )
    given = config(dataset, windows={"size": "24m", "lengths": [2]}, horizon=60)
    text = json.dumps(given).replace('"s":', "1.10:")
    project.run(text, "tables")
    assert (
        "so it writes to results/1.1." in project.output and "24m means minutes" in project.output
    )
    summary = (project.results / "1.1/summary.txt").read_text()
    for warning in (
        "The user 'guest' has 33% of the rows",
        "where: {user: {not: ['guest']}}",
        "look like paths",
    ):
        assert warning in summary and warning in project.output


@pytest.mark.filterwarnings("error")
def test_min_is_minutes_without_a_warning():
    data = driftcal.load(synthetic={})
    with pytest.warns(UserWarning, match="1mo for months"):
        short = driftcal.cut(data, "1m", 30)
    assert driftcal.cut(data, "1min", 30).table.equals(short.table)


def pairs(tmp_path, rows, **settings):
    """What `loaded` gives for these pairs of user and item."""
    text = "\n".join(json.dumps({"user": user, "item": item}) for user, item in rows)
    return loaded(tmp_path / "log.jsonl", text, time=None, **settings)


def advised_where(notices):
    return yaml.safe_load(re.search(r"set (where: \{.*?\}\})\.", notices)[1])["where"]


@pytest.mark.parametrize("role", ["user", "item"])
@pytest.mark.parametrize("placeholder", ["NULL", r"\N", "None", "nan", "#N/A", "(not set)"])
def test_a_placeholder_gets_a_warning_whose_advice_removes_it(tmp_path, role, placeholder):
    rows = [("a", "a"), ("b", "b")]
    rows += [(placeholder, name) if role == "user" else (name, placeholder) for name in "ab"]
    notices = pairs(tmp_path, rows)[1]
    assert f"The {role} '{placeholder}', in 2 rows, looks like a placeholder" in notices
    kept, notices = pairs(tmp_path, rows, where=advised_where(notices))
    assert (kept.rows(), notices) == (rows[:2], "")


def test_ids_that_resemble_placeholders_get_no_warning(tmp_path):
    names = ["NA", "Nan", "null-1", "nonesuch", "0"]
    kept, notices = pairs(tmp_path, zip(names, names, strict=True))
    assert (len(kept), notices) == (5, "")


def test_a_guest_has_three_times_the_rows_of_anyone_else(tmp_path):
    others = [(name, item) for name in "abc" for item in "xy"]
    assert pairs(tmp_path, others + [("o'guest", "x")] * 5)[1] == ""
    rows = others + [("o'guest", "x")] * 6
    notices = pairs(tmp_path, rows)[1]
    assert "The user 'o'guest' has 50% of the rows" in notices
    assert pairs(tmp_path, rows, where=advised_where(notices))[0].rows() == others


@pytest.mark.parametrize(
    "form",
    ["{} {} {}", "{},{},{}", "{}|{}|{}", "{}; {}; {}", "[{} {} {}]", "{}-1 {}-0 {}-0", "{},{}"],
)
def test_several_items_in_a_cell_get_a_warning(tmp_path, form):
    rows = [(n, form.format(*(f"p{(n + step) % 7}" for step in (0, 1, 3)))) for n in range(7)]
    assert "The cells of 'item' seem to hold several items" in pairs(tmp_path, rows)[1]


@pytest.mark.parametrize(
    "items",
    [
        ["red hat", "hat box", "box red", "red box"],
        ["17|red", "17|blue", "18|red", "18|blue"],
        ["A1 38", "A1 40", "B2 38", "B2 40"],
        ["Matrix, The (1999)", "Birds, The (1963)", "Sting, The (1973)"],
        [*(f"Film {letter}, The" for letter in "abcdef"), "Good, Bad and Ugly, The"],
        ["Postman, The (Postino, Il) (1994)", "Mask, The (1994)", "Crow, The (1994)"],
    ],
)
def test_titles_and_ids_with_parts_are_no_lists(tmp_path, items):
    assert pairs(tmp_path, enumerate(items))[1] == ""


def test_long_ids_that_keep_their_digits_get_no_warning(tmp_path):
    items = [*(str(7**21 + 9999 * n) for n in range(5)), "12E4", "Feb-2024"]
    assert pairs(tmp_path, enumerate(items))[1] == ""


@pytest.mark.parametrize(("largest", "warns"), [(2.0**24, False), (2.0**25, True)])
def test_floats_too_large_for_every_digit_get_a_warning(tmp_path, largest, warns):
    rows = pl.DataFrame({"user": pl.Series([1, largest], dtype=pl.Float32), "item": ["a", "b"]})
    rows.write_parquet(tmp_path / "log.parquet")
    assert ("floats too large" in loaded(tmp_path / "log.parquet", time=None)[1]) == warns


@pytest.mark.parametrize(("count", "warns"), [(2, False), (3, True)])
def test_a_file_as_long_as_a_full_sheet_gets_a_warning(tmp_path, monkeypatch, count, warns):
    monkeypatch.setattr(tables, "_FULL_SHEET_ROWS", (3, 4))
    text = log(*(f"{n},a,2020-01-01,x" for n in range(count)))
    assert ("as many rows as a spreadsheet" in loaded(tmp_path / "log.csv", text)[1]) == warns


def test_a_clean_folder_gets_no_warning(tmp_path):
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "0.csv").write_text(log('user,a,2020-01-01,"two\nlines"'))
    (tmp_path / "1.csv").write_text(log("2,item,2020-01-01,x"))
    rows, notices = loaded(tmp_path)
    assert (len(rows), notices) == (2, "")


@pytest.mark.filterwarnings("error")
def test_ids_with_and_without_zeros_get_no_warning_if_both_match(tmp_path):
    tags = [("008", "a"), ("8", "b"), ("08", "c")]
    assert tagged(tmp_path, ["008", "8", "9"], tags).tolist() == [[1, 0], [0, 1], [0, 0]]
