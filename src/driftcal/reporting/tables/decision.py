"""decision.csv, which leads the verdict: each aim before and after, and how sure the change is."""

from typing import Any

import polars as pl

from driftcal.metrics.suite import MetricSuite
from driftcal.reporting.wording import change_with_interval
from driftcal.stats.series import ALPHA, EPSILON
from driftcal.verdict.result import Against, Difference, Differences, TestedSetting, Verdict

#: The table's rows: by metric, the aim that it measures.
AIMS = {"ndcg": "Accuracy", "miscalibration": "Taste match", "evenness": "Spread"}
#: Two of the readings, which the sentences word in a way of their own.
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
}


def measured_aims(differences: Differences | None) -> dict[str, Difference]:
    """Return the differences in the metrics of the aims, less those that the data do not give."""
    measured = {}
    for metric in AIMS:
        difference = differences.get(metric) if differences else None
        if difference is not None and difference.mean is not None:
            measured[metric] = difference
    return measured


def table(verdict: Verdict, metrics: MetricSuite, min_users: int) -> pl.DataFrame:
    """Return a row for each aim, against the model of `verdict.against` or else the baseline."""
    before: Against | TestedSetting | None
    if verdict.against:
        name, before = verdict.against.model, verdict.against
        differences = verdict.against.differences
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
        return "the same"
    is_better = change < 0 if lower_is_better else change >= 0
    direction = "better" if is_better else "worse"
    if low is None or high is None or difference.p is None:
        return f"{direction}, not tested"
    leaves_out_zero = low > 0 or high < 0
    if leaves_out_zero and difference.p < ALPHA:
        return f"clearly {direction}"
    return NO_CLEAR_CHANGE


def readable(decision: pl.DataFrame, metrics: MetricSuite) -> list[list[str]]:
    """Return the cells of a header and of each aim, for the terminal and the report alike."""
    if decision.is_empty():
        return []
    compared_with = decision["compared_with"][0]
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
