"""The public record of an evaluation: lists and per-user metrics, with the log's own IDs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from driftcal.datasets.log import Ids
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.trial_result import SeedResult, TrialResult, seed_mean
from driftcal.files import atomic
from driftcal.protocols.histories.base import History
from driftcal.protocols.samples.sample import Sample

# Text is written as positions in a dictionary, which spares copying and hashing it for every row.
_TEXT = pa.dictionary(pa.int32(), pa.large_string())
#: The columns that say whose lists a row is about.
_KEY_COLUMNS = {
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


class FoldFiles(NamedTuple):
    """The files that are written for one model, history and fold."""

    trial_result: Path
    lists: Path
    user_metrics: Path


def named_lists(lists: np.ndarray, sample: Sample, ids: Ids) -> pl.DataFrame:
    """Return lists of item positions as a table of user, rank and item, with the log's IDs."""
    user, place = np.nonzero(lists >= 0)
    columns = {
        "user": ids.users.gather(sample.user_codes[user]),
        "rank": place + 1,
        "item": ids.items.gather(sample.item_codes[lists[user, place]]),
    }
    return pl.DataFrame(columns, {"user": pl.String, "rank": pl.Int32, "item": pl.String})


@dataclass
class Recorder:
    """Writes the public files of one model and history."""

    experiment: Experiment
    model: str
    history: History
    ids: Ids

    def record(
        self, fold: int, seed_results: Iterable[SeedResult], files: FoldFiles
    ) -> dict[str, TrialResult]:
        """Write each seed's result as it comes. Return the result of all seeds on each split."""
        experiment = self.experiment
        list_columns = {"user": _TEXT, "rank": pa.int32(), "item": _TEXT}
        if experiment.study.save_scores:
            list_columns["score"] = pa.float64()
        metric_columns = {"user": _TEXT} | dict.fromkeys(experiment.metrics.per_user, pa.float64())
        users, items = self.ids.users.to_arrow(), self.ids.items.to_arrow()
        by_split = defaultdict(list)
        with (
            atomic(files.lists) as lists_file,
            atomic(files.user_metrics) as metrics_file,
            _writer(lists_file, list_columns) as lists_writer,
            _writer(metrics_file, metric_columns) as metrics_writer,
        ):
            for result in seed_results:
                keys = {"model": self.model, **self.history.columns, "fold": fold}
                keys |= {"split": result.split, "seed": result.seed}
                for index, reranking in enumerate(experiment.rerankings(self.model)):
                    keys |= reranking.reranker_key._asdict()
                    _append(lists_writer, keys, self._list_arrays(result, index, users, items))
                    _append(metrics_writer, keys, _metric_arrays(result, index, users))
                by_split[result.split].append(result.of_evaluated_users())
                del result  # Or everyone's lists would stay in memory while the next are made.
        return {split: _over_seeds(results) for split, results in by_split.items()}

    def _list_arrays(
        self, result: SeedResult, index: int, users: pa.Array, items: pa.Array
    ) -> Iterator[pa.Array]:
        """Yield the columns user, rank, item and maybe score, for one re-ranker setting."""
        lists = result.lists[index]
        row, place = np.nonzero(lists >= 0)
        yield _text(result.sample.user_codes[result.listed_users][row], users)
        yield pl.Series(place + 1, dtype=pl.Int32).to_arrow()
        yield _text(result.sample.item_codes[lists[row, place]], items)
        if result.scores is not None:
            yield pl.Series(result.scores[index, row, place]).to_arrow()
        elif self.experiment.study.save_scores:  # Outside lists have no scores.
            yield pa.nulls(len(row), pa.float64())


def _metric_arrays(result: SeedResult, index: int, users: pa.Array) -> Iterator[pa.Array]:
    """Yield the column user and a column for each metric, for one re-ranker setting."""
    yield _text(result.sample.user_codes[result.audience], users)
    for values in result.values[index]:
        yield pl.Series(values, nan_to_null=True).to_arrow()


def _writer(path: Path, columns: dict[str, Any]) -> ParquetWriter:
    schema = pa.schema(_KEY_COLUMNS | columns)
    # Without Arrow's own schema in the file, the dictionaries are read back as plain text.
    return ParquetWriter(
        path, schema, compression="zstd", store_schema=False, write_statistics=False
    )


def _append(writer: ParquetWriter, keys: dict[str, Any], arrays: Iterable[pa.Array]) -> None:
    columns = list(arrays)
    rows = len(columns[0])
    constants = [_constant(keys[name], kind, rows) for name, kind in _KEY_COLUMNS.items()]
    writer.write_batch(pa.RecordBatch.from_arrays([*constants, *columns], schema=writer.schema))


# These two make their arrays by way of polars, since `pyarrow.array` would import pandas.


def _text(positions: np.ndarray, dictionary: pa.Array) -> pa.Array:
    indices = pl.Series(positions, dtype=pl.Int32).to_arrow()
    return pa.DictionaryArray.from_arrays(indices, dictionary, safe=False)


def _constant(value: Any, kind: pa.DataType, rows: int) -> pa.Array:
    if value is None:
        return pa.nulls(rows, kind)
    if kind == _TEXT:
        return _text(np.zeros(rows, np.int32), pl.Series([value]).to_arrow())
    return pl.Series(np.full(rows, value, str(kind))).to_arrow()


def _over_seeds(results: list[SeedResult]) -> TrialResult:
    first, lists = results[0], [result.lists for result in results]
    return TrialResult(
        users=first.sample.user_codes[first.audience],
        values=seed_mean([result.values for result in results]),
        lists=np.stack(lists) if len(lists) > 1 else first.lists[np.newaxis],
        item_count=np.array(first.sample.shape[1]),
        ablations=first.ablations,
        counts=first.counts,
        has_list=first.has_list,
    )
