"""The public record of an evaluation: lists and per-user metrics, with the users' own IDs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from driftcal.datasets.log import Ids
from driftcal.evaluation.trial import Run, Trial
from driftcal.evaluation.trial_result import TrialResult, seed_mean
from driftcal.files import atomic
from driftcal.protocols.samples.sample import Sample

# Text is written as positions in a dictionary, which spares copying and hashing it for every row.
_TEXT = pa.dictionary(pa.int32(), pa.large_string())
_KEYS = {
    "model": _TEXT,
    "history": _TEXT,
    "length": pa.float64(),
    "fold": pa.int32(),
    "split": _TEXT,
    "seed": pa.int64(),
    "reranker": _TEXT,
    "weight": pa.float64(),
    "profile": _TEXT,
}


def named_lists(lists: np.ndarray, sample: Sample, ids: Ids) -> pl.DataFrame:
    """One row per user and rank."""
    user, place = np.nonzero(lists >= 0)
    columns = {
        "user": ids.users.gather(sample.user_codes[user]),
        "rank": place + 1,
        "item": ids.items.gather(sample.item_codes[lists[user, place]]),
    }
    return pl.DataFrame(columns, {"user": pl.String, "rank": pl.Int32, "item": pl.String})


def record(
    trial: Trial, fold: int, runs: Iterable[Run], lists: Path, user_metrics: Path
) -> dict[str, TrialResult]:
    """Write each run as it comes, and return each split's outcome."""
    variants = [one.variant for one in trial.protocol.rerankings(trial.model)]
    measured = {"user": _TEXT, **dict.fromkeys(trial.protocol.metrics.per_user, pa.float64())}
    users, items = trial.ids.users.to_arrow(), trial.ids.items.to_arrow()
    listed = {"user": _TEXT, "rank": pa.int32(), "item": _TEXT}
    listed |= {"score": pa.float64()} if trial.protocol.study.save_scores else {}
    kept = defaultdict(list)
    with (
        atomic(lists) as lists_file,
        atomic(user_metrics) as metrics_file,
        _writer(lists_file, listed) as lists_writer,
        _writer(metrics_file, measured) as metrics_writer,
    ):
        for run in runs:
            for number, variant in enumerate(variants):
                setting = trial.model, *trial.history.columns.values()
                keys = *setting, fold, run.split, run.seed, *variant
                _append(lists_writer, keys, *_listed(run, number, users, items, "score" in listed))
                _append(metrics_writer, keys, *_measured(run, number, users))
            kept[run.split].append(replace(run, lists=run.lists[:, run.audience], scores=None))
            del run  # Or everyone's lists would stay in memory while the next are made.
    return {split: _outcome(seeds) for split, seeds in kept.items()}


def _listed(
    run: Run, number: int, users: pa.Array, items: pa.Array, has_scores: bool
) -> Iterator[pa.Array]:
    chosen = run.lists[number]
    user, place = np.nonzero(chosen >= 0)
    yield _text(run.sample.user_codes[user], users)
    yield pl.Series(place + 1, dtype=pl.Int32).to_arrow()
    yield _text(run.sample.item_codes[chosen[user, place]], items)
    if run.scores is not None:
        yield pl.Series(run.scores[number, user, place]).to_arrow()
    elif has_scores:
        yield pa.nulls(len(user), pa.float64())


def _measured(run: Run, number: int, users: pa.Array) -> Iterator[pa.Array]:
    yield _text(run.sample.user_codes[run.audience], users)
    yield from (pl.Series(one, nan_to_null=True).to_arrow() for one in run.values[number])


def _writer(path: Path, columns: dict[str, Any]) -> ParquetWriter:
    """Without Arrow's own schema, the dictionaries are read back as plain text."""
    schema = pa.schema(_KEYS | columns)
    return ParquetWriter(
        path, schema, compression="zstd", store_schema=False, write_statistics=False
    )


def _text(positions: np.ndarray, dictionary: pa.Array) -> pa.Array:
    indices = pl.Series(positions, dtype=pl.Int32).to_arrow()
    return pa.DictionaryArray.from_arrays(indices, dictionary, safe=False)


def _constant(value: Any, kind: pa.DataType, rows: int) -> pa.Array:
    """By way of polars, since `pyarrow.array` would import pandas."""
    if value is None:
        return pa.nulls(rows, kind)
    if kind == _TEXT:
        return _text(np.zeros(rows, np.int32), pl.Series([value]).to_arrow())
    return pl.Series(np.full(rows, value, str(kind))).to_arrow()


def _append(writer: ParquetWriter, keys: tuple[Any, ...], *columns: pa.Array) -> None:
    rows = len(columns[0])
    constants = (_constant(*key, rows) for key in zip(keys, _KEYS.values(), strict=True))
    writer.write_batch(pa.RecordBatch.from_arrays([*constants, *columns], schema=writer.schema))


def _outcome(runs: list[Run]) -> TrialResult:
    sample, audience = runs[0].sample, runs[0].audience
    return TrialResult(
        sample.user_codes[audience],
        seed_mean([run.values for run in runs]),
        np.stack([run.lists for run in runs]),
        np.array(sample.shape[1]),
        runs[0].ablations,
        runs[0].counts,
        runs[0].has_list,
    )
