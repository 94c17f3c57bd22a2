"""Values that YAML changes unless they are in quotes."""

import re

import pytest

from driftcal.checking import validate
from driftcal.config import likely_mistakes
from driftcal.config.root import read
from driftcal.errors import DriftcalError

CONFIG = """\
datasets:
  d:
    interactions: {{path: log.csv, user: u, item: i, time: t, rating: r, {log}}}
    categories: {{path: tags.csv, item: i, category: c, {categories}}}
studies:
  s:
    dataset: d
    protocol: forward
    windows: {{size: 1d, lengths: [1]}}
    models: {{popularity: {{}}, {models}}}
    {study}
"""


def written(tmp_path, **settings):
    path = tmp_path / "config.yaml"
    path.write_text(
        CONFIG.format_map({"log": "", "categories": "", "models": "", "study": ""} | settings)
    )
    return path


@pytest.mark.parametrize(
    ("section", "setting", "typed"),
    [
        *(
            ("study", "exclude: [17, VALUE]", typed)
            for typed in ("0001234", "007", "1.10", "1_000", "0x1F", "12:30", "+5", "NO", "null")
        ),
        ("study", "exclude: [VALUE]", "1234-56-78"),
        ("study", "exclude: VALUE", "0012"),
        ("study", "available: {path: VALUE, item: i}", "2024_03"),
        ("log", "where: {store: [VALUE]}", "0012"),
        ("log", "where: {i: {not: VALUE}}", "1.10"),
        ("log", "where: {u: {not: [VALUE]}}", "NULL"),
        ("log", "where: {VALUE: [a]}", "01"),
        ("log", "sheet: VALUE", "03"),
        ("categories", "ignore: [VALUE]", "000"),
        ("models", "live: {type: lists, path: VALUE}", "1.10"),
    ],
)
def test_text_that_yaml_changes_is_refused_until_it_is_in_quotes(tmp_path, section, setting, typed):
    path = written(tmp_path, **{section: setting.replace("VALUE", typed)})
    with pytest.raises(DriftcalError, match=rf"line \d+.*in quotes: '{re.escape(typed)}'"):
        read(path)
    path = written(tmp_path, **{section: setting.replace("VALUE", f"'{typed}'")})
    assert f"'{typed}'" in repr(validate(read(path)))


def test_values_that_yaml_keeps_need_no_quotes(tmp_path):
    path = written(
        tmp_path,
        log="min_rating: 3.50, sheet: null, "
        "where: {paid: [yes], q: {above: 0.50, not: [-1, 4.0]}, day: 2024-03-01}",
        models="ease: {regularization: 1_000}",
        study="exclude: [17, 0, 1.5, 089, 12345678901234567890123]",
    )
    excluded = validate(read(path)).studies["s"].dump()["exclude"]
    assert excluded == ["17", "0", "1.5", "089", "12345678901234567890123"]
    assert list(likely_mistakes.of_names(path)) == []


@pytest.mark.parametrize(
    "setting",
    [
        {"log": "where: {price: [9.90]}"},
        {"models": "9.90: {type: ease}"},
        {"study": "paper: {names: {popularity: 9.90}}"},
    ],
)
def test_a_price_or_a_label_that_yaml_changes_only_gets_a_warning(tmp_path, setting):
    validate(read(path := written(tmp_path, **setting)))
    [warning] = likely_mistakes.of_names(path)
    assert "YAML reads 9.90 as 9.9." in warning


def test_a_list_that_comes_from_an_anchor_is_checked_too(tmp_path):
    path = written(tmp_path, study="seeds: &both [010]\n    <<: {exclude: *both}")
    with pytest.raises(DriftcalError, match="exclude: YAML reads 010 as 8"):
        read(path)


def test_two_labels_that_yaml_reads_as_one_are_refused(tmp_path):
    with pytest.raises(DriftcalError, match=r"1\.1 and 1\.10 are one key"):
        read(written(tmp_path, models="1.1: {type: ease}, 1.10: {type: p3}"))


def test_a_date_in_place_of_an_id_is_told_to_take_quotes(tmp_path):
    with pytest.raises(DriftcalError, match=r"not 2024-03-01\. Put it in quotes"):
        validate(read(written(tmp_path, study="exclude: [2024-03-01]")))


@pytest.mark.parametrize(("size", "count"), [("24m", 1), ("25m", 0), ("6min", 0), ("6mo", 0)])
def test_only_a_few_bare_minutes_are_doubted(size, count):
    assert len(list(likely_mistakes.of_size(size, "windows.size"))) == count
