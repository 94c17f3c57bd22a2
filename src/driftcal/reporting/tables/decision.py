"""The decision as a small table."""

from typing import Any

import polars as pl

from driftcal.metrics.suite import MetricSuite
from driftcal.reporting.wording import change_with_interval
from driftcal.stats.statistics import ALPHA, NOISE
from driftcal.verdict.result import Difference, Verdict

AIMS = {"ndcg": "Accuracy", "miscalibration": "Taste match", "evenness": "Spread"}
TOO_FEW = "too few users to tell"
DECISION: dict[str, Any] = {
    **dict.fromkeys(("aim", "metric", "compared_with"), pl.String),
    **dict.fromkeys(("before", "after", "change", "ci_low", "ci_high"), pl.Float64),
    "users": pl.Int64,
    "reading": pl.String,
}


def reading(gap: Difference, lower_is_better: bool, min_users: int) -> str:
    """Return how sure the change is, in words.

    It is clear only if its interval leaves out 0 and the paired test is significant too.
    """
    if gap.mean is None or gap.users < min_users:
        return TOO_FEW
    if all(abs(value or 0) < NOISE for value in (gap.mean, gap.ci_low, gap.ci_high)):
        return "the same"
    word = "better" if (gap.mean < 0) == lower_is_better else "worse"
    if gap.ci_low is None or gap.ci_high is None or gap.p is None:
        return f"{word}, not tested"
    leaves_out_zero = gap.ci_low > 0 or gap.ci_high < 0
    return f"clearly {word}" if leaves_out_zero and gap.p < ALPHA else "no clear change"


def table(verdict: Verdict, metrics: MetricSuite, min_users: int) -> pl.DataFrame:
    """Against the model of `verdict.against` or, without one, the baseline."""
    old: Any = verdict.against or verdict.baseline
    gaps = verdict.against.differences if verdict.against else verdict.differences
    rows = []
    for metric, aim in AIMS.items():
        if verdict.recommended and gaps and (gap := gaps[metric]) and gap.mean is not None:
            name = old.model if verdict.against else "baseline"
            values = getattr(old, metric), verdict.recommended.value(metric)
            change = gap.mean, gap.ci_low, gap.ci_high, gap.users
            words = reading(gap, metrics[metric].lower_is_better, min_users)
            rows.append((aim, metric, name, *values, *change, words))
    return pl.DataFrame(rows, DECISION, orient="row")


def readable(decision: pl.DataFrame, metrics: MetricSuite) -> list[list[str]]:
    """A header and a row for each aim, for the terminal and the report alike."""
    if decision.is_empty():
        return []
    old = decision["compared_with"][0]
    lines = [["", old, "recommended", "change [95% interval]", "users", "how sure"]]
    for row in decision.iter_rows(named=True):
        less = ", less is better" if metrics[row["metric"]].lower_is_better else ""
        gap = Difference(mean=row["change"], ci_low=row["ci_low"], ci_high=row["ci_high"], users=0)
        aim = f"{row['aim']} ({metrics.in_sentence(row['metric'])}{less})"
        lines.append(
            [
                aim,
                f"{row['before']:.3f}",
                f"{row['after']:.3f}",
                change_with_interval(gap),
                f"{row['users']:,}",
                row["reading"],
            ]
        )
    return lines
