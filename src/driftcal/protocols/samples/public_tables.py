"""A sample's rows as public tables, with the log's own IDs."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from driftcal.datasets.log import Ids
from driftcal.datasets.zones import shown_in_zone
from driftcal.protocols.samples.sample import Sample

_CHUNK_ROWS = 1_000_000


def rows(sample: Sample, ids: Ids, zone: str) -> Iterator[pl.DataFrame]:
    """Yield user, item and, where the sample has them, time and window, in at least one piece."""
    for start in range(0, max(len(sample.user), 1), _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        columns = [
            ids.users.gather(sample.user_codes[sample.user[chunk]]),
            ids.items.gather(sample.item_codes[sample.item[chunk]]),
        ]
        if sample.time is not None and sample.window is not None:
            time = pl.Series("time", sample.time[chunk]).cast(pl.Datetime("us", "UTC"))
            columns += [shown_in_zone(time, zone), pl.Series("window", sample.window[chunk])]
        yield pl.DataFrame(columns)


def held_out(
    sample: Sample, ids: Ids, seed: int, parts: np.ndarray, names: Sequence[str]
) -> Iterator[pl.DataFrame]:
    """Yield seed, user, item and part. `parts` has the place in `names` of each row's part."""
    for number, frame in enumerate(rows(sample, ids, "UTC")):
        start = number * _CHUNK_ROWS
        part = pl.Series(names).gather(parts[start : start + len(frame)])
        frame = frame.with_columns(seed=pl.lit(seed, pl.Int64), part=part)
        yield frame.select("seed", "user", "item", "part")


def period(
    sample: Sample, ids: Ids, zone: str, split: str, is_relevant: np.ndarray
) -> Iterator[pl.DataFrame]:
    """Yield the rows before a period, and then the period's own pairs."""
    assert sample.future_user is not None and sample.future_item is not None
    for frame in rows(sample, ids, zone):
        yield frame.with_columns(split=pl.lit(split), part=pl.lit("history"))
    users = ids.users.gather(sample.user_codes[sample.future_user])
    yield pl.DataFrame([users, ids.items.gather(sample.future_item)]).with_columns(
        time=pl.lit(None, frame.schema["time"]),
        window=pl.lit(None, frame.schema["window"]),
        split=pl.lit(split),
        part=pl.Series(["other", "relevant"]).gather(is_relevant.astype(np.int8)),
    )
