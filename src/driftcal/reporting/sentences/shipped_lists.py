"""What the target `recommend` says of the lists that it has made."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from driftcal.counting import counted
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.reporting.sentences.most_shown import most_shown_item
from driftcal.reporting.tables.export import is_formula
from driftcal.reporting.wording import WARNING, reranking_phrase
from driftcal.rerankers.rerankings import PLAIN


class UserCounts(NamedTuple):
    #: Those whom the model was asked to make a list for.
    served: int
    #: Those of the log as given who have no row left after its filters.
    filtered_out: int


def summary_text(
    experiment: Experiment,
    model: str,
    setting: TunedSetting,
    tables: dict[str, pl.DataFrame],
    users: UserCounts,
    warnings: list[str],
) -> str:
    """Return the text of deploy/summary.txt: the setting, who got a list, and what is in doubt."""
    lists = tables["recommendations"]
    lines = [
        _how_lists_were_made(lists, model, setting, experiment),
        *_who_got_a_list(lists, experiment.study.top_k, users),
        *most_shown_item(tables["most_shown"], "these lists"),
        *(WARNING + warning for warning in (*warnings, *_escaped_ids(tables))),
    ]
    return "".join(f"{line}\n" for line in lines)


def _how_lists_were_made(
    lists: pl.DataFrame, model: str, setting: TunedSetting, experiment: Experiment
) -> str:
    method = f"{model} on {setting.history.phrase(experiment.study.window_size)}"
    if setting.reranking.reranker_key != PLAIN:
        method += f", re-ranked with {reranking_phrase(setting.reranking)}"
    whose = "your choice under ship" if experiment.forward_options.ship else "the verdict's choice"
    users = counted(lists["user"].n_unique(), "user")
    return f"Made lists for {users} with {method}. That is {whose}."


def _who_got_a_list(lists: pl.DataFrame, top_k: int, users: UserCounts) -> Iterator[str]:
    """Yield how many users got a full list, a short one or none."""
    lengths = lists.group_by("user").len()["len"]
    full = (lengths == top_k).sum()
    if full == users.served:
        yield f"Every list is full, with {counted(top_k, 'item')}."
    else:
        short = (lengths < top_k).sum()
        empty = users.served - len(lengths)
        yield (
            f"{WARNING}Too few items could be offered to some users: {full:,} got a full list of "
            f"{top_k}, {short:,} a short list and {empty:,} no list."
        )
    if users.filtered_out:
        yield (
            f"The log has {counted(users.filtered_out, 'more user')} with no list, because all of "
            "their rows were left out."
        )


def _escaped_ids(tables: dict[str, pl.DataFrame]) -> Iterator[str]:
    """Yield a warning if the guard against formulas changes an ID in a CSV file."""
    id_columns = [
        table[column].unique().alias("id")
        for table in tables.values()
        for column in ("user", "item")
        if column in table
    ]
    ids = pl.concat(id_columns).unique().to_frame()
    escaped = ids.filter(is_formula(pl.col("id")))["id"].sort()
    if len(escaped):
        yield (
            f"The CSV files have an apostrophe before {counted(len(escaped), 'ID')} that a "
            f"spreadsheet would run as a formula, such as {escaped[0]!r}. Ship the Parquet files "
            "of the same names, which have the log's own IDs."
        )
