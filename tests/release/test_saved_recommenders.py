"""A recommender that was saved in each format version still loads, and gives the same lists.

recommender-1/stored.tar.xz has a folder for each kind of model, fitted on a synthetic log, and the
lists that each gave before and after one more update. recommender-2/stored.tar.xz has the same
for a log with events, and for refreshed lists. Never regenerate either.
"""

import tarfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import driftcal

MODELS = ["blend", "bpr", "ease", "ials", "itemknn", "p3", "repeat", "rp3beta-twra", "sasrec"]


@pytest.fixture(scope="module")
def all_stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    for version in (1, 2):
        path = Path(__file__).with_name(f"recommender-{version}") / "stored.tar.xz"
        with tarfile.open(path) as archive:
            archive.extractall(folder / str(version), filter="data")
    return folder


def assert_gives(recommender, expected):
    lists = recommender.recommend(expected["user"])
    assert_frame_equal(lists, expected, rel_tol=1e-3, abs_tol=1e-6)


@pytest.mark.parametrize(
    ("version", "model"), [*((1, model) for model in MODELS), (2, "blend"), (2, "ease")]
)
def test_it_gives_its_lists_takes_in_rows_and_is_saved_again(all_stored, version, model, tmp_path):
    stored = all_stored / str(version)
    lists = pl.read_parquet(stored / "lists.parquet").filter(model=model).drop("model")
    recommender = driftcal.Recommender.load(stored / model)
    recommender.save(tmp_path)
    for loaded in (recommender, driftcal.Recommender.load(tmp_path)):
        assert_gives(loaded, lists.filter(is_updated=False).drop("is_updated"))
    if "twra" not in model:
        recommender.update(pl.read_parquet(stored / "update.parquet"))
        assert_gives(recommender, lists.filter(is_updated=True).drop("is_updated"))
