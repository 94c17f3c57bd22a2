"""The decision as a small table, and what it means for the lists that users see."""

from typing import Any

import numpy as np
import polars as pl

from driftcal.analysis.description import StudyData
from driftcal.analysis.findings import Results
from driftcal.analysis.scores import Setting
from driftcal.analysis.verdict import Difference, Verdict
from driftcal.experiment.deployment import most_shown, with_names
from driftcal.metrics.suite import Suite

AIMS = {"ndcg": "Accuracy", "miscalibration": "Taste match", "evenness": "Spread"}
DECISION: dict[str, Any] = {
    **dict.fromkeys(("aim", "metric", "compared_with"), pl.String),
    **dict.fromkeys(("before", "after", "change", "ci_low", "ci_high"), pl.Float64),
    "users": pl.Int64,
    "reading": pl.String,
}
EXAMPLES: dict[str, Any] = {
    "user": pl.String,
    "list": pl.String,
    "rank": pl.Int64,
    "item": pl.String,
}
_USERS, _RECENT = 3, 5


def reading(gap: Difference, lower_is_better: bool) -> str:
    """How sure the change is, in words."""
    if not gap.mean:
        return "the same"
    word = "better" if (gap.mean < 0) == lower_is_better else "worse"
    if gap.ci_low is None or gap.ci_high is None:
        return f"{word}, not tested"
    return f"clearly {word}" if gap.ci_low * gap.ci_high > 0 else "no clear change"


def table(verdict: Verdict, metrics: Suite) -> pl.DataFrame:
    """Against the model of `verdict.against` or, without one, the baseline."""
    old: Any = verdict.against or verdict.baseline
    gaps = verdict.against.differences if verdict.against else verdict.differences
    rows = []
    for metric, aim in AIMS.items():
        if verdict.recommended and gaps and (gap := gaps[metric]) and gap.mean is not None:
            name = old.model if verdict.against else "baseline"
            values = getattr(old, metric), verdict.recommended.value(metric), *vars(gap).values()
            rows.append((aim, metric, name, *values, reading(gap, metrics[metric].lower_is_better)))
    return pl.DataFrame(rows, DECISION, orient="row")


def readable(decision: pl.DataFrame, metrics: Suite) -> list[list[str]]:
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
                str(gap),
                f"{row['users']:,}",
                row["reading"],
            ]
        )
    return lines


def _lists(results: Results, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
    """The evaluated users, and their lists from the first seed."""
    outcome = results.outcomes[setting.model, setting.history.name, 1].outcome("test")
    assert outcome
    place = [one.variant for one in results.protocol.rerankings(setting.model)].index(
        setting.variant
    )
    return outcome.users, outcome.lists[0, place, :, : results.protocol.study.top_k]


def shown_tables(
    results: Results, data: StudyData, pair: tuple[Setting, Setting] | None
) -> dict[str, pl.DataFrame]:
    """For an old and a new setting: the new one's most-shown items, and a few users' lists."""
    sample, ids, rows = data.newest.sample, data.log.ids, []
    items, lists = ids.items.gather(sample.item_codes), np.empty((0, 1), int)
    if pair:
        (users, old), (_, lists) = (_lists(results, setting) for setting in pair)
        places = np.searchsorted(sample.user_codes, users)
        # Users of typical activity, picked with no look at how their lists did.
        by_activity = np.argsort(np.bincount(sample.user)[places], kind="stable")
        for row in dict.fromkeys(
            by_activity[np.arange(1, _USERS + 1) * len(users) // (_USERS + 1)]
        ):
            own = np.flatnonzero(sample.user == places[row])
            assert sample.time is not None
            recent = sample.item[own[np.argsort(-sample.time[own], kind="stable")[:_RECENT]]]
            for name, listed in (("recent", recent), ("old", old[row]), ("new", lists[row])):
                user = ids.users[int(users[row])]
                rows += [
                    (user, name, rank, items[int(i)]) for rank, i in enumerate(listed, 1) if i >= 0
                ]
    examples = pl.DataFrame(rows, EXAMPLES, orient="row")
    return {
        "most_shown": with_names(most_shown(lists, items), data.names),
        "examples": with_names(examples, data.names),
    }
