"""A study's view of a log: cut at its end, prepared, and numbered by window."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from driftcal.config.prepare import Step
from driftcal.config.windows import LAST_WHOLE, Cutting, require_span
from driftcal.datasets import prepare, storage
from driftcal.datasets.log import Log
from driftcal.datasets.storage import collect, row_count
from driftcal.datasets.zones import instant
from driftcal.errors import DriftcalError
from driftcal.files import read_json, write_json
from driftcal.protocols.samples import last_whole, outliers, windows

#: The name of the step that ends the log, before its date or time.
END_STEP = "windows.end: "
#: Rows are sorted about so many at a time, which bounds the memory that it takes.
_CHUNK_ROWS = 10_000_000


@dataclass
class Timeline:
    #: The log's events and, if the study has windows, the column `window`.
    rows: pl.LazyFrame
    #: The `steps` that removed rows and, with windows, their `size`, `span`, `start` and `end`.
    summary: dict[str, Any]

    def save(self, rows: Path, summary: Path) -> None:
        """Save every row, repeats included."""
        storage.sink(rows, self.rows.drop("part", "line"))
        write_json(summary, self.summary)

    def save_collapsed(self, rows: Path, summary: Path, users: int) -> None:
        """Save each pair of user and item once, at its latest time."""
        storage.write(rows, collapsed(self.rows, users))
        steps = with_repeats(self.summary["steps"], row_count(storage.scan(rows)))
        write_json(summary, self.summary | {"steps": steps})

    @classmethod
    def load(cls, rows: Path, summary: Path) -> "Timeline":
        return cls(storage.scan(rows), read_json(summary))

    def require(self, count: int, setting: str) -> None:
        """Raise an error, which names the setting, unless the log spans so many windows."""
        require_span(self.summary, count, setting)


def build(
    log: Log, steps: list[Step], cutting: Cutting | None, has_cutoff: bool = False
) -> Timeline:
    """Return the timeline of a log. `steps` is the dataset's `prepare` list.

    With a cut-off the steps are not applied here, because each period prepares its own past.
    """
    rows, removals = log.events, list(log.summary["steps"])
    end = None
    if cutting and (end_text := _end_text(log, steps, cutting)):
        end = instant(end_text, log.zone, end_of_day=True)
        rows = rows.filter(pl.col("time") <= end)
        removals = _with_step(removals, END_STEP + end_text, row_count(rows))
    if has_cutoff:
        usable = rows.filter(prepare.row_condition(steps, log.zone))
    else:
        rows, removed_by_steps = prepare.apply(rows, steps, log)
        usable = rows
        removals += removed_by_steps
    if row_count(usable) == 0:
        emptied_by = next((step["step"] for step in removals if step["rows"] == 0), "prepare")
        raise DriftcalError(f"no rows of {log.summary['parts'][0]} are left after '{emptied_by}'")
    if cutting is None:
        return Timeline(rows, {"steps": removals})

    start, last = outliers.usual_span(usable, cutting.duration)
    if end is None:
        outliers.refuse_outlying_end(usable, last, log)
        end = last
        rows = rows.filter(pl.col("time") <= end)
    rows = windows.number(rows, cutting, end, log.zone)
    oldest_window = rows.filter(pl.col("time") >= start).select(pl.col("window").max())
    summary = {
        "steps": removals,
        "size": cutting.size,
        "span": collect(oldest_window).item(),
        "start": windows.day(start, log.zone),
        "end": windows.day(end, log.zone),
        "last": end.isoformat(),
    }
    return Timeline(rows, summary)


def _end_text(log: Log, steps: list[Step], cutting: Cutting) -> str | None:
    """Return `windows.end` as a date or a time, or None if the log is not to be cut."""
    if cutting.end != LAST_WHOLE:
        return cutting.end
    # Like `init`, this looks at the log before it is prepared. Only `until` counts, since a window
    # after that date would be empty.
    until_steps = [Step(until=step.until) for step in steps if step.until]
    rows = log.events.filter(prepare.row_condition(until_steps, log.zone))
    return last_whole.end_of(rows, cutting, log.zone)


def with_repeats(steps: list[dict[str, Any]], pairs: int) -> list[dict[str, Any]]:
    """Return the steps that removed rows, and a last one that left so many distinct pairs."""
    return _with_step(steps, "repeated pairs", pairs)


def _with_step(steps: list[dict[str, Any]], name: str, rows_left: int) -> list[dict[str, Any]]:
    return [*steps, {"step": name, "removed": steps[-1]["rows"] - rows_left, "rows": rows_left}]


def collapsed(rows: pl.LazyFrame, users: int) -> Iterator[pl.DataFrame]:
    """Yield each pair of user and item once, at its latest time, sorted and in pieces."""
    for chunk, is_latest in _sorted_chunks(rows, users):
        yield chunk.filter(is_latest)


def pairs_and_repeats(rows: pl.LazyFrame, users: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return what `collapsed` gives, and the earlier rows, each with the place of its `pair`."""
    pairs, repeats, pairs_so_far = [], [], 0
    for chunk, is_latest in _sorted_chunks(rows, users):
        # For an earlier row, this counts the pairs before its own.
        place = is_latest.cast(pl.Int32).cum_sum() + pairs_so_far
        repeats.append(chunk.drop("user", "item").with_columns(pair=place).filter(~is_latest))
        pairs.append(chunk.filter(is_latest))
        pairs_so_far += len(pairs[-1])
    return pl.concat(pairs), pl.concat(repeats)


def _sorted_chunks(rows: pl.LazyFrame, users: int) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
    """Yield ranges of users, sorted by user, item and time, and which row is its pair's latest."""
    present = rows.collect_schema()
    columns = [name for name in ("user", "item", "time", "window", "event") if name in present]
    order_in_pair = [name for name in ("time", "event") if name in present]
    chunks = row_count(rows) // _CHUNK_ROWS + 1
    users_per_chunk = math.ceil(users / chunks)
    pair = (pl.col("user").cast(pl.UInt64) * 2**32 + pl.col("item")).alias("pair")
    for first in range(0, users, users_per_chunk):
        is_in_chunk = pl.col("user").is_between(first, first + users_per_chunk - 1)
        chunk = collect(rows.filter(is_in_chunk).select(columns)).with_columns(pair).sort("pair")
        is_latest = chunk["pair"].ne_missing(chunk["pair"].shift(-1))
        # Sorting by several columns is slower, and needed only if a pair repeats.
        if order_in_pair and not is_latest.all():
            chunk = chunk.sort("pair", *order_in_pair)
        yield chunk.drop("pair"), is_latest
