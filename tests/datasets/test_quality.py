"""The warnings about data that look wrong, and the advice that they give."""

import json
import re

import polars as pl
import pytest
import yaml
from support.logs import loaded, saved, synthetic
from support.project import config

import driftcal


def load_pairs(tmp_path, rows, **settings):
    """What `loaded` gives for these pairs of user and item."""
    text = "\n".join(json.dumps({"user": user, "item": item}) for user, item in rows)
    return loaded(tmp_path / "log.jsonl", text, time=None, **settings)


def advised_where(warnings):
    return yaml.safe_load(re.search(r"set (where: \{.*?\}\})\.", warnings)[1])["where"]


@pytest.mark.parametrize("role", ["user", "item"])
@pytest.mark.parametrize("placeholder", ["NULL", r"\N", "None", "nan", "#N/A", "(not set)"])
def test_a_placeholder_gets_a_warning_whose_advice_removes_it(tmp_path, role, placeholder):
    rows = [("a", "a"), ("b", "b")]
    rows += [(placeholder, name) if role == "user" else (name, placeholder) for name in "ab"]
    warnings = load_pairs(tmp_path, rows)[1]
    assert f"The {role} '{placeholder}', in 2 rows, looks like a placeholder" in warnings
    kept, warnings = load_pairs(tmp_path, rows, where=advised_where(warnings))
    assert (kept.rows(), warnings) == (rows[:2], "")


def test_ids_that_resemble_placeholders_get_no_warning(tmp_path):
    names = ["NA", "Nan", "null-1", "nonesuch", "0"]
    kept, warnings = load_pairs(tmp_path, zip(names, names, strict=True))
    assert (len(kept), warnings) == (5, "")


def test_a_guest_has_three_times_the_rows_of_anyone_else(tmp_path):
    others = [(name, item) for name in "abc" for item in "xy"]
    assert load_pairs(tmp_path, others + [("o'guest", "x")] * 5)[1] == ""
    rows = others + [("o'guest", "x")] * 6
    warnings = load_pairs(tmp_path, rows)[1]
    assert "The user 'o'guest' has 50% of the rows" in warnings
    assert load_pairs(tmp_path, rows, where=advised_where(warnings))[0].rows() == others


@pytest.mark.parametrize(
    "form",
    ["{} {} {}", "{},{},{}", "{}|{}|{}", "{}; {}; {}", "[{} {} {}]", "{}-1 {}-0 {}-0", "{},{}"],
)
def test_several_items_in_a_cell_get_a_warning(tmp_path, form):
    rows = [(n, form.format(*(f"p{(n + step) % 7}" for step in (0, 1, 3)))) for n in range(7)]
    assert "The cells of 'item' seem to hold several items" in load_pairs(tmp_path, rows)[1]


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
    assert load_pairs(tmp_path, enumerate(items))[1] == ""


def category_matrix(tmp_path, items, tags, **settings):
    """The items by categories, for a log of these items and these pairs of item and tag."""
    (tmp_path / "log.csv").write_text("user,item\n" + "".join(f"1,{item}\n" for item in items))
    rows = [{"item": item, "tag": tag} for item, tag in tags]
    (tmp_path / "tags.json").write_text(json.dumps(rows))
    return driftcal.load(
        interactions={"path": tmp_path / "log.csv", "user": "user", "item": "item"},
        categories={"path": tmp_path / "tags.json", "item": "item", "category": "tag", **settings},
    ).categories.toarray()


def test_ids_match_across_files_or_say_why_not(tmp_path):
    name = "0a1b2c3d-0000-4000-8000-00000000000f"
    tags = [("7.0", "a"), ("8", "b"), (name.upper().replace("-", ""), "c")]
    with pytest.warns(UserWarning, match="'8', would match the log's but for leading zeros"):
        matrix = category_matrix(tmp_path, ["008", name, "7"], tags)
    assert matrix.tolist() == [[0, 0], [0, 1], [1, 0]]


@pytest.mark.filterwarnings("error")
def test_ids_with_and_without_zeros_get_no_warning_if_both_match(tmp_path):
    tags = [("008", "a"), ("8", "b"), ("08", "c")]
    assert category_matrix(tmp_path, ["008", "8", "9"], tags).tolist() == [[1, 0], [0, 1], [0, 0]]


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
        category_matrix(tmp_path, "abc", zip("abc", tags, strict=True))
    assert (
        category_matrix(tmp_path, "abc", zip("abc", tags, strict=True), **setting).shape[1] == count
    )


@pytest.mark.filterwarnings("error")
def test_a_comma_or_a_slash_in_a_category_gets_no_warning(tmp_path):
    tags = [("a", "comics, graphic"), ("b", "R&B/soul"), ("c", "poetry")]
    assert category_matrix(tmp_path, "abc", tags).shape[1] == 3


def test_warnings_reach_the_summary_and_the_terminal(project):
    guest = pl.when(pl.int_range(pl.len()) % 3 == 0).then(pl.lit("guest"))
    dataset = saved(project.folder, synthetic().with_columns(user=guest.otherwise("user")))
    paths = "".join(f"i{item:02},a/{item % 3}x\n" for item in range(80))
    (project.folder / "tags.csv").write_text("item,tag\n" + paths)
    settings = config(dataset, windows={"size": "24m", "lengths": [2]}, horizon=60)
    # YAML reads this name of a study as the number 1.1.
    project.run_in_process(json.dumps(settings).replace('"s":', "1.10:"), "tables")
    assert "so it writes to results/1.1." in project.output
    assert "24m means minutes" in project.output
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
