from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from support.logs import saved, synthetic
from support.project import config

import driftcal
from driftcal.analysis.retraining import advice

LAST_DAY = datetime(2024, 1, 8, tzinfo=UTC)


def test_aged_lists_are_those_of_the_older_log(project):
    rows = synthetic()
    dataset = saved(project.folder, rows)
    given = config(dataset, windows={"size": "1d", "lengths": [1]}, retraining={"ages": [1, 3]})
    verdict = project.compute(given | {"figures": {"dpi": 50}}, "all").verdict()
    found = dict(project.table("retraining").filter(metric="ndcg").select("age", "mean").rows())
    assert found[0] == pytest.approx(verdict["recommended"]["ndcg"])
    assert verdict["recommended"]["history"] == "all"

    past = rows.filter(pl.col("time") < LAST_DAY)
    split = driftcal.forward(driftcal.load(**dataset), "1d")
    for age in (1, 3):
        older = past.filter(pl.col("time") < LAST_DAY - timedelta(days=age))
        lists = (
            past.select("user")
            .unique()
            .join(older.group_by("item").agg(pl.col("user").n_unique().alias("n")), how="cross")
            .join(past, ["user", "item"], "anti")
        )
        bounds = [
            driftcal.measure(split, tied_in_order(lists, rows, first))["ndcg"]
            for first in (False, True)
        ]
        assert bounds[0] - 1e-9 <= found[age] <= bounds[1] + 1e-9
    assert any(one.startswith("Retrain at least every") for one in verdict["sentences"])
    assert (project.results / "s/figures/retraining.pdf").exists()


def tied_in_order(lists, rows, hits_first):
    """Equally popular items may come in any order, so these two bound the NDCG."""
    hits = rows.filter(pl.col("time") >= LAST_DAY).select("user", "item", hit=1).unique()
    ordered = lists.join(hits, ["user", "item"], "left").fill_null(0)
    ordered = ordered.sort("n", "hit", descending=[True, hits_first])
    return ordered.with_columns(rank=pl.int_range(1, pl.len() + 1).over("user"))


@pytest.mark.parametrize(
    ("tolerance", "every", "loss"), [(0.01, 1, 0), (0.1, 3, 0.1), (0.16, 4, 0.15), (0.5, 5, 0.2)]
)
def test_the_interval_is_the_longest_whose_mean_loss_is_tolerated(tolerance, every, loss):
    by_age = pl.DataFrame({"age": [0, 1, 4], "metric": "ndcg", "mean": [0.5, 0.45, 0.3]})
    found = advice(by_age, tolerance)
    assert (found.every, found.loss) == (every, pytest.approx(loss))
    assert found.is_longest_tried == (every == 5)


def test_an_age_before_the_log_began_is_refused(project):
    with pytest.raises(driftcal.DriftcalError, match=r"retraining\.ages needs 52 windows"):
        project.compute(config(retraining={"ages": [1, 50]}))
