"""decision.csv: each aim before and after, and how sure the change is."""

from typing import Any

import polars as pl

from driftcal.config.verdict import Reference
from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.wording import change_with_interval
from driftcal.stats.series import ALPHA, EPSILON
from driftcal.verdict.result import Against, Difference, Differences, TestedSetting, Verdict

#: The table's rows: by metric, the aim that it measures.
AIMS = {"ndcg": "Accuracy", "miscalibration": "Taste match", "evenness": "Spread"}
#: The readings that the sentences word in a way of their own.
CLEARLY_BETTER = "clearly better"
CLEARLY_WORSE = "clearly worse"
THE_SAME = "the same"
TOO_FEW = "too few users to tell"
NO_CLEAR_CHANGE = "no clear change"
DECISION: dict[str, Any] = {
    "aim": pl.String,
    "metric": pl.String,
    "compared_with": pl.String,
    "before": pl.Float64,
    "after": pl.Float64,
    "change": pl.Float64,
    "ci_low": pl.Float64,
    "ci_high": pl.Float64,
    "users": pl.Int64,
    "reading": pl.String,
    "simple_rule": pl.Float64,
    "baseline": pl.Float64,
}


def measured_aims(differences: Differences | None) -> dict[str, Difference]:
    """Return the differences in the metrics of the aims, less those that the data do not give."""
    measured = {}
    for metric in AIMS:
        difference = differences.get(metric) if differences else None
        if difference is not None and difference.mean is not None:
            measured[metric] = difference
    return measured


def table(verdict: Verdict, experiment: Experiment, reference: Reference) -> pl.DataFrame:
    """Return a row for each aim, against the model of `verdict.against` or else the reference."""
    metrics, min_users = experiment.metrics, experiment.forward_options.min_users
    before: Against | TestedSetting | None
    if verdict.against:
        name, before = verdict.against.model, verdict.against
        differences = verdict.against.differences
    elif reference == "simple_rule" and verdict.simple_rule:
        name, before = "simple_rule", verdict.simple_rule
        differences = verdict.simple_rule_differences
    else:
        name, before = "baseline", verdict.baseline
        differences = verdict.differences
    if verdict.recommended is None or not differences:
        return pl.DataFrame(schema=DECISION)
    rows = []
    for metric, difference in measured_aims(differences).items():
        rows.append(
            {
                "aim": AIMS[metric],
                "metric": metric,
                "compared_with": name,
                "before": getattr(before, metric),
                "after": verdict.recommended.value(metric),
                "change": difference.mean,
                "ci_low": difference.ci_low,
                "ci_high": difference.ci_high,
                "users": difference.users,
                "reading": reading(difference, metrics[metric].lower_is_better, min_users),
                "simple_rule": getattr(verdict.simple_rule, metric, None),
                "baseline": getattr(verdict.baseline, metric, None),
            }
        )
    return pl.DataFrame(rows, DECISION)


def reading(difference: Difference, lower_is_better: bool, min_users: int) -> str:
    """Return how sure the change is, in words.

    It is clear only if its interval leaves out 0 and the paired test is significant too.
    """
    change, low, high = difference.mean, difference.ci_low, difference.ci_high
    if change is None or difference.users < min_users:
        return TOO_FEW
    if all(value is None or abs(value) < EPSILON for value in (change, low, high)):
        return THE_SAME
    is_better = change < 0 if lower_is_better else change >= 0
    direction = "better" if is_better else "worse"
    if low is None or high is None or difference.p is None:
        return f"{direction}, not tested"
    leaves_out_zero = low > 0 or high < 0
    if leaves_out_zero and difference.p < ALPHA:
        return CLEARLY_BETTER if is_better else CLEARLY_WORSE
    return NO_CLEAR_CHANGE


def readable(verdict: Verdict, experiment: Experiment) -> list[list[str]]:
    """Return the cells of a header and of each aim, for summary.txt and the report alike.

    Readers see the simple rule here even where the config keeps decision.csv on the baseline.
    """
    decision, metrics = table(verdict, experiment, "simple_rule"), experiment.metrics
    if decision.is_empty():
        return []
    compared_with = decision["compared_with"][0]
    if not verdict.against:
        compared_with = compared_with.replace("_", " ")
    lines = [["", compared_with, "recommended", "change [95% interval]", "users", "how sure"]]
    for row in decision.iter_rows(named=True):
        metric = metrics.in_sentence(row["metric"])
        if metrics[row["metric"]].lower_is_better:
            metric += ", less is better"
        lines.append(
            [
                f"{row['aim']} ({metric})",
                f"{row['before']:.3f}",
                f"{row['after']:.3f}",
                change_with_interval(row["change"], row["ci_low"], row["ci_high"]),
                f"{row['users']:,}",
                row["reading"],
            ]
        )
    return lines
