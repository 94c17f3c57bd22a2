"""refresh.csv: the accuracy of each role's lists in the test periods, by how often they refresh."""

from typing import Any

import polars as pl

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.tables.result_tables import ESTIMATE
from driftcal.serving.replay_plan import Role
from driftcal.stats.intervals import estimates_over_users
from driftcal.verdict.replays import FinishedReplays

REFRESH: dict[str, Any] = {"every": pl.String, "role": pl.String, "metric": pl.String, **ESTIMATE}


def table(replayed: FinishedReplays, experiment: Experiment) -> pl.DataFrame:
    """Return a row for each interval and role. One that could not be replayed has empty cells."""
    roles: list[Role] = ["recommended", "simple_rule", "baseline", "blend"]
    if not experiment.models_that_learn_history:
        roles.remove("blend")
    if len(experiment.models_that_learn_history) == len(experiment.models):
        roles.remove("simple_rule")
    cells = [(every, role) for every in replayed.results for role in roles]
    estimates = estimates_over_users([replayed.series(every, role) for every, role in cells])
    rows = [(*cell, "row_ndcg", *estimate) for cell, estimate in zip(cells, estimates, strict=True)]
    return pl.DataFrame(rows, REFRESH, orient="row")
