"""The ways in which a file can give the categories of items."""

import numpy as np
import polars as pl
import pytest

from driftcal import DriftcalError
from driftcal.config.datasets import Categories
from driftcal.datasets import categories

ITEMS = pl.Series("item", ["1", "2", "3"])
EXPECTED = [[0.5, 0.5], [0, 1], [0, 0]]


def shares(path, content=None, **settings):
    if content:
        path.write_text(content, encoding="utf-8")
    table = Categories(**{"path": path, "item": "item", "category": "tags"} | settings)
    return categories.read(table, ITEMS).toarray()


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ("item,tags\n1,a|b\n2,b\n3,\n9,c\n", {}),
        ('item,tags\n1,"[1, 2]"\n2,[2]\n3,[]\n', {}),
        ("item,tags\n1,a\n1,b\n2,B\n1,a\n", {}),
        ('item,tags\n1,"comédie, drame|日本語"\n2,日本語\n', {}),
        ("item,tags\n1,$x$|=1+1\n2,=1+1\n3,(no genres listed)\n", {"ignore": "(no genres listed)"}),
        ("item:token\ttags:token_seq\n1\ta b\n2\tb\n", {}),
        ("item,tags\n1,a/b\n2,b\n", {"split": "/"}),
        ("1|1|1\n2|0|1\n3|0|0\n", {"columns": ["item", "a", "b"], "category": ["a", "b"]}),
    ],
)
def test_every_form_gives_the_same_distribution(tmp_path, content, settings):
    np.testing.assert_array_equal(shares(tmp_path / "tags.csv", content, **settings), EXPECTED)


def test_a_list_column_with_integer_ids(tmp_path):
    rows = pl.DataFrame({"item": [1, 2, 3], "tags": [["a", "b"], ["b"], None]})
    rows.write_parquet(tmp_path / "t.parquet")
    np.testing.assert_array_equal(shares(tmp_path / "t.parquet"), EXPECTED)


def test_no_overlap_shows_ids_of_both_files(tmp_path):
    with pytest.raises(DriftcalError, match=r"\['i1', 'i2'\].*\['1', '2', '3'\]"):
        shares(tmp_path / "tags.csv", "item,tags\ni1,a\ni2,b\n")


def test_too_many_categories_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(categories, "MAX_CATEGORIES", 1)
    with pytest.raises(DriftcalError, match="over the limit of 1"):
        shares(tmp_path / "tags.csv", "item,tags\n1,a|b\n")


def test_an_accent_matches_however_it_is_stored(tmp_path):
    path = tmp_path / "tags.csv"
    path.write_text("item,tags\nCafe\u0301,a\ntea,b\n", encoding="utf-8")
    table = Categories(path=path, item="item", category="tags")
    matrix = categories.read(table, pl.Series("item", ["Cafe", "Caf\u00e9", "tea"]))
    np.testing.assert_array_equal(matrix.toarray(), [[0, 0], [1, 0], [0, 1]])


@pytest.mark.parametrize("content", ["item,tags\n", "item,tags\n,a\n,b\n"])
def test_a_file_without_ids_is_refused(tmp_path, content):
    with pytest.raises(DriftcalError, match="no row with an ID in its 'item' column"):
        shares(tmp_path / "tags.csv", content)
