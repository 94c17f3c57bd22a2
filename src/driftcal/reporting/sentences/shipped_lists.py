"""Which setting the `recommend` target ships, and what it says of the lists."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from driftcal.errors import DriftcalError
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.trial_result import TrialResultFile
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.readers.notices import counted
from driftcal.reporting.tables.export import is_formula
from driftcal.reporting.wording import WARNING, leading_item, reranking_phrase
from driftcal.rerankers.variants import PLAIN
from driftcal.verdict.result import Verdict
from driftcal.verdict.ship import shipped


class Users(NamedTuple):
    #: Those whom the model was asked to make a list for.
    served: int
    #: Those of the log as given who have no row left after its filters.
    filtered_out: int


def chosen_setting(
    experiment: Experiment,
    verdict: Path,
    trial_results: dict[tuple[str, str, int], TrialResultFile],
) -> tuple[str, TunedSetting]:
    """The model's label, and the setting as the newest fold tuned it."""
    if experiment.forward_options.ship:
        model, history, reranking = shipped(experiment)
    elif best := Verdict.model_validate_json(verdict.read_bytes()).recommended:
        model, history = best.model, experiment.history(best.history, best.length)
        reranking = experiment.reranking(model, best.variant)
    else:
        raise DriftcalError(
            f"the study {verdict.parts[-3]} recommends no setting: its summary.txt says why. To "
            "ship one all the same, name it under ship"
        )
    if not (spec := trial_results[model, history.name, 1].tuning().spec):
        raise DriftcalError(f"ship: {model} had too little data to be tuned at {history.name}")
    return model, TunedSetting(history, spec, reranking)


def account(
    experiment: Experiment,
    model: str,
    chosen: TunedSetting,
    made: dict[str, pl.DataFrame],
    users: Users,
    warnings: list[str],
) -> str:
    """The text of deploy/summary.txt: the setting, who got a list, and what is in doubt."""
    lists = made["recommendations"]
    history = chosen.history.phrase(experiment.study.window_size)
    is_plain = chosen.reranking.variant == PLAIN
    reranked = "" if is_plain else f", re-ranked with {reranking_phrase(chosen.reranking)}"
    whose = "your choice under ship" if experiment.forward_options.ship else "the verdict's choice"
    lines = [
        f"Made lists for {counted(lists['user'].n_unique(), 'user')} with {model} on {history}"
        f"{reranked}. That is {whose}.",
        *_lengths(lists, experiment.study.top_k, users),
        *leading_item(made["most_shown"], "these lists"),
        *(WARNING + warning for warning in (*warnings, *_escaped_ids(made))),
    ]
    return "".join(f"{line}\n" for line in lines)


def _lengths(lists: pl.DataFrame, k: int, users: Users) -> Iterator[str]:
    """Sentences on how many users got a full list, a short one or none."""
    lengths = lists.group_by("user").len()["len"]
    full, short, empty = (lengths == k).sum(), (lengths < k).sum(), users.served - len(lengths)
    if full == users.served:
        yield f"Every list is full, with {counted(k, 'item')}."
    else:
        yield (
            f"{WARNING}Too few items could be offered to some users: {full:,} got a full list of "
            f"{k}, {short:,} a short list and {empty:,} no list."
        )
    if users.filtered_out:
        yield (
            f"The log has {counted(users.filtered_out, 'more user')} with no list, because all of "
            "their rows were left out."
        )


def _escaped_ids(made: dict[str, pl.DataFrame]) -> Iterator[str]:
    """A warning if the guard against formulas changes an ID in a CSV file."""
    columns = (table[name] for table in made.values() for name in ("user", "item") if name in table)
    ids = pl.concat(column.unique().alias("id") for column in columns).unique().to_frame()
    changed = ids.filter(is_formula(pl.col("id")))["id"].sort()
    if len(changed):
        yield (
            f"The CSV files have an apostrophe before {counted(len(changed), 'ID')} that a "
            f"spreadsheet would run as a formula, such as {changed[0]!r}. Ship the Parquet files "
            "of the same names, which have the log's own IDs."
        )
