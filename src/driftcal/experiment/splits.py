"""Samples and their splits as public tables, with the users' own IDs."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from driftcal.data.log import Ids
from driftcal.data.sample import Sample
from driftcal.protocols import forward, holdout
from driftcal.protocols.task import History

_CHUNK_ROWS = 1_000_000


def named_rows(sample: Sample, ids: Ids, zone: str) -> Iterator[pl.DataFrame]:
    """The sample's rows in pieces: user, item and, where it has them, time and window."""
    for start in range(0, max(len(sample.user), 1), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        columns = [
            ids.users.gather(sample.user_codes[sample.user[rows]]),
            ids.items.gather(sample.item_codes[sample.item[rows]]),
        ]
        if sample.time is not None and sample.window is not None:
            time = pl.Series("time", sample.time[rows]).cast(pl.Datetime("us", "UTC"))
            columns += [time.dt.convert_time_zone(zone), pl.Series("window", sample.window[rows])]
        yield pl.DataFrame(columns)


def held_out(
    protocol: str, sample: Sample, history: History, seeds: list[int], ids: Ids
) -> Iterator[pl.DataFrame]:
    for seed in seeds:
        parts = holdout.split(protocol, sample, history, seed)
        for number, frame in enumerate(named_rows(sample, ids, "UTC")):
            part = pl.Series(holdout.PART_NAMES).gather(parts[number * _CHUNK_ROWS :][: len(frame)])
            frame = frame.with_columns(seed=pl.lit(seed, pl.Int64), part=part)
            yield frame.select("seed", "user", "item", "part")


def periods(
    samples: dict[str, Sample], repeats: str, ids: Ids, zone: str
) -> Iterator[pl.DataFrame]:
    for split, sample in samples.items():
        assert sample.future_user is not None and sample.future_item is not None
        for frame in named_rows(sample, ids, zone):
            yield frame.with_columns(split=pl.lit(split), part=pl.lit("history"))
        future = pl.DataFrame(
            [
                ids.users.gather(sample.user_codes[sample.future_user]),
                ids.items.gather(sample.future_item),
            ]
        )
        is_relevant = forward.is_relevant(sample, repeats).astype(np.int8)
        yield future.with_columns(
            time=pl.lit(None, frame.schema["time"]),
            window=pl.lit(None, frame.schema["window"]),
            split=pl.lit(split),
            part=pl.Series(["other", "relevant"]).gather(is_relevant),
        )
