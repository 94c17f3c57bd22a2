"""When the log has grown by a period, the study fits only what is new."""

from datetime import UTC, datetime

import polars as pl
import pytest
from support.blend_work import counted_work
from support.logs import saved, synthetic, with_arrivals
from support.project import Project, config

LAST_DAY = pl.col("time") >= datetime(2024, 1, 10, tzinfo=UTC)
STUDY = {
    "windows": {"size": "1d", "lengths": [1]},
    "folds": 2,
    "min_users": 10,
    "models": {"blend": {}, "itemknn": {"neighbors": [5, 10]}},
    "rerankers": {"balanced": {"weight": 0.1, "spread": 1, "models": ["blend"]}},
}


@pytest.fixture(scope="module")
def rows():
    """Each day brings new users and items, and the last a category that sorts before all others."""
    rows = with_arrivals(synthetic(days=10, interactions=4000))
    has_new_category = LAST_DAY & pl.col("item").str.ends_with("2")
    return rows.with_columns(item=pl.when(has_new_category).then(pl.lit("new#")).otherwise("item"))


def run(project, rows, split_mb=64, **study):
    given = config(saved(project.folder, rows), **STUDY | study)
    project.run_in_process(given | {"limits": {"split_mb": split_mb}}, "tables")
    return project


def points_fitted(project, model):
    return (project.results / f"s/work/logs/fit/{model}/all.log").read_text().count(" point ")


# The log has 0.16 MB. So the last of these splits it only once it has grown, and in three blocks.
@pytest.mark.parametrize(("before", "after"), [(64, 64), (0.09, 0.09), (64, 0.05)])
def test_only_the_new_cutoff_is_fitted_and_the_results_are_a_fresh_runs(
    project, tmp_path, rows, before, after
):
    run(project, rows.filter(~LAST_DAY), before)
    with counted_work() as work:
        run(project, rows, after)
    assert work["rankers"] == 4  # The whole model, and that without trend, taste and time.
    # The last test period is now a validation period, and only the chosen point was fitted there.
    assert points_fitted(project, "itemknn") == 1

    fresh = run(Project(tmp_path / "fresh"), rows)
    assert points_fitted(fresh, "itemknn") == 3
    assert project.tables() == fresh.tables()
    for records in ("lists/*/*/*", "user_metrics/*/*/*"):
        assert project.parquet(records).equals(fresh.parquet(records))


def test_the_signals_of_older_cutoffs_and_the_older_lists_are_reused(project):
    rows = synthetic(days=10, interactions=4000)
    study = {"models": ["blend"], "rerankers": {}, "retraining": {"ages": [1, 2]}}
    run(project, rows.filter(~LAST_DAY), **study)
    with counted_work() as work:
        run(project, rows, **study)
    assert (work["cutoffs"], work["rankers"]) == (2, 4)  # With time and without.


@pytest.mark.parametrize("change", ["a row", "a category"])
def test_a_change_to_the_past_is_not_taken_for_growth(project, tmp_path, rows, change):
    study = {"models": {"itemknn": {}}, "rerankers": {"calibrated": {"weight": 0.5}}}
    run(project, rows.filter(~LAST_DAY), **study)
    if change == "a row":
        rows = rows.sort("time").slice(1)  # It loses the oldest.
    given = config(saved(project.folder, rows), **STUDY | study)
    if change == "a category":
        with (project.folder / "tags.csv").open("a") as file:
            print("i03,4", file=file)
    fresh = Project(tmp_path / "fresh")
    for name in ("log.csv", "tags.csv"):
        (fresh.folder / name).write_bytes((project.folder / name).read_bytes())
    project.run_in_process(given, "tables")
    assert project.tables() == fresh.compute(given).tables()


def test_a_model_that_seeds_change_is_fitted_again(project, tmp_path, rows):
    study = {"models": {"bpr": {"max_epochs": 2, "embedding_size": 4}}, "rerankers": {}}
    run(project, rows.filter(~LAST_DAY), **study)
    run(project, rows, **study)
    assert points_fitted(project, "bpr") == 2
    assert project.tables() == run(Project(tmp_path / "fresh"), rows, **study).tables()
