"""A study's view of a log: cut at its end, prepared, and numbered by window."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from driftcal.config.datasets import Step
from driftcal.config.windows import Cutting, require_span
from driftcal.datasets import parquet, prepare
from driftcal.datasets.log import Log
from driftcal.datasets.parquet import collect
from driftcal.datasets.times import instant
from driftcal.errors import DriftcalError
from driftcal.files import read_json, write_json
from driftcal.protocols.samples import windows

_CHUNK_ROWS = 10_000_000


@dataclass
class Timeline:
    rows: pl.LazyFrame
    #: The `steps` that removed rows and, with windows, their `size`, `span`, `start` and `end`.
    summary: dict[str, Any]

    def save(self, rows: Path, summary: Path, users: int | None) -> None:
        """With the number of `users`, repeated pairs are collapsed on the way."""
        steps = self.summary["steps"]
        if users is None:
            parquet.sink(rows, self.rows.drop("part", "line"))
        else:
            parquet.write(rows, collapsed(self.rows, users))
            steps = with_repeats(steps, prepare.count(parquet.scan(rows)))
        write_json(summary, self.summary | {"steps": steps})

    @classmethod
    def load(cls, rows: Path, summary: Path) -> "Timeline":
        return cls(parquet.scan(rows), read_json(summary))

    def require(self, count: int, setting: str) -> None:
        require_span(self.summary, count, setting)


def build(
    log: Log, steps: list[Step], cutting: Cutting | None, has_cutoff: bool = False
) -> Timeline:
    """With cut-offs the rows stay unfiltered, because each of them prepares its own past."""
    rows, report = log.events, list(log.summary["steps"])
    end = instant(cutting.end, log.zone, end_of_day=True) if cutting and cutting.end else None
    if cutting and end:
        rows = rows.filter(pl.col("time") <= end)
        left = prepare.count(rows)
        removed = report[-1]["rows"] - left
        report.append({"step": f"windows.end: {cutting.end}", "removed": removed, "rows": left})
    if has_cutoff:
        usable = rows.filter(prepare.row_condition(steps, log.zone))
    else:
        rows, removals = prepare.apply(rows, steps, log)
        usable, report = rows, report + removals
    if prepare.count(usable) == 0:
        culprit = next((step["step"] for step in report if step["rows"] == 0), "prepare")
        raise DriftcalError(f"no rows of {log.summary['parts'][0]} are left after '{culprit}'")
    if cutting is None:
        return Timeline(rows, {"steps": report})
    start, last = windows.body(usable, cutting.duration)
    if end is None:
        windows.refuse_stray_end(usable, last, log)
        end = last
        rows = rows.filter(pl.col("time") <= end)
    rows = windows.number(rows, cutting, end, log.zone)
    summary = {
        "steps": report,
        "size": cutting.size,
        "span": collect(rows.filter(pl.col("time") >= start).select(pl.col("window").max())).item(),
        "start": windows.day(start, log.zone),
        "end": windows.day(end, log.zone),
        "last": end.isoformat(),
    }
    return Timeline(rows, summary)


def with_repeats(steps: list[dict[str, Any]], pairs: int) -> list[dict[str, Any]]:
    return [*steps, {"step": "repeated pairs", "removed": steps[-1]["rows"] - pairs, "rows": pairs}]


def _sorted_chunks(rows: pl.LazyFrame, users: int) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
    """Ranges of users, sorted by user, item and time, and which row is the last of its pair."""
    kept = [name for name in ("user", "item", "time", "window") if name in rows.collect_schema()]
    step = -(-users // (prepare.count(rows) // _CHUNK_ROWS + 1))
    pair = (pl.col("user").cast(pl.UInt64) * 2**32 + pl.col("item")).alias("pair")
    for first in range(0, users, step):
        chunk = rows.filter(pl.col("user").is_between(first, first + step - 1)).select(kept)
        frame = collect(chunk).with_columns(pair).sort("pair")
        is_last = frame["pair"].ne_missing(frame["pair"].shift(-1))
        if "time" in kept and not is_last.all():
            frame = frame.sort("pair", "time")
        yield frame.drop("pair"), is_last


def collapsed(rows: pl.LazyFrame, users: int) -> Iterator[pl.DataFrame]:
    """Each (user, item) pair once, at its latest time, sorted. It comes in ranges of users."""
    return (frame.filter(is_last) for frame, is_last in _sorted_chunks(rows, users))


def pairs_and_repeats(rows: pl.LazyFrame, users: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What `collapsed` gives, and the earlier rows of its pairs, each with its `pair`'s place."""
    pairs, repeats, count = [], [], 0
    for frame, is_last in _sorted_chunks(rows, users):
        place = is_last.cast(pl.Int32).cum_sum() + count
        repeats.append(frame.select("time", "window", pair=place).filter(~is_last))
        pairs.append(frame.filter(is_last))
        count += len(pairs[-1])
    return pl.concat(pairs), pl.concat(repeats)
