"""What the targets `recommend` and `retrain` say of the lists that they have made."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

import polars as pl

from driftcal.config.windows import Size
from driftcal.counting import counted
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.reporting.sentences.dates import time_phrase, zone_note
from driftcal.reporting.sentences.most_shown import most_shown_item
from driftcal.reporting.summary_text import WARNING
from driftcal.reporting.tables.export import is_formula
from driftcal.reporting.wording import reranking_phrase
from driftcal.rerankers.rerankings import PLAIN
from driftcal.serving.archive import ArchivedLists, ArchiveMetadata
from driftcal.serving.shipment import Shipment


class UserCounts(NamedTuple):
    #: Those whom the model was asked to make a list for.
    served: int
    #: Those of the log as given who have no row left after its filters.
    filtered_out: int


def description(model: str, setting: TunedSetting, experiment: Experiment) -> str:
    """Return words such as 'ease on all history, re-ranked with balanced at spread 2'."""
    words = f"{model} on {setting.history.phrase(experiment.study.window_size)}"
    if setting.reranking.reranker_key != PLAIN:
        words += f", re-ranked with {reranking_phrase(setting.reranking)}"
    return words


def what_was_shipped(
    shipment: Shipment,
    tables: dict[str, pl.DataFrame],
    users: UserCounts,
    zone: str,
    is_retrained: bool,
) -> Iterator[str]:
    """Yield the setting, who got a list, and the dates of the lists and of the verdict."""
    lists, choice = tables["recommendations"], shipment.choice
    if is_retrained:
        whose = "the setting that was last shipped"
    else:
        whose = "the verdict's choice" if choice.is_from_verdict else "your choice under ship"
    with_list = counted(lists["user"].n_unique(), "user")
    yield f"Made lists for {with_list} with {choice.description}. That is {whose}."
    if every := choice.setting.refresh:
        interval = Size.of(every).phrase(1).removeprefix("1 ")
        yield (
            f"Refresh them every {interval}, with the saved recommender's update. "
            "The scorecard measures only these lists, as if they were never refreshed."
        )
    yield from _who_got_a_list(lists, choice.setting.top_k, users)
    yield from most_shown_item(tables["most_shown"], "these lists")
    yield _dates(shipment, zone)


def _dates(shipment: Shipment, zone: str) -> str:
    size = shipment.choice.setting.size
    first, last = map(datetime.fromisoformat, (shipment.first_row, shipment.last_row))
    sentence = (
        f"The lists rest on rows from {time_phrase(first, size)} to {time_phrase(last, size)}"
        f"{zone_note(size, zone)}."
    )
    verdict_day = shipment.choice.verdict_last_day
    if verdict_day is None:
        return sentence
    age = (last.date() - date.fromisoformat(verdict_day)).days
    if age < 0:
        return f"{sentence} The verdict rests on newer rows, up to {verdict_day}."
    return (
        f"{sentence} By the log's dates the verdict is {counted(age, 'day')} old: it rests on rows "
        f"up to {verdict_day}."
    )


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


def older_than_before(metadata: ArchiveMetadata, archived: list[ArchivedLists]) -> Iterator[str]:
    """Yield a warning if the log ends sooner than it did for the last lists."""
    if archived and metadata.last_row < archived[-1].metadata.last_row:
        yield (
            f"The log ends on {metadata.last_row:%Y-%m-%d %H:%M}, but the lists before these knew "
            f"rows up to {archived[-1].metadata.last_row:%Y-%m-%d %H:%M}. Check that the export is "
            "whole. Those lists are still in deploy/archive."
        )


def escaped_ids(tables: dict[str, pl.DataFrame]) -> Iterator[str]:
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
