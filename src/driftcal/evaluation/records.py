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
                    _append(lists_writer, keys, self._list_arrays(result, index))
                    _append(metrics_writer, keys, self._metric_arrays(result, index))
                by_split[result.split].append(result.of_evaluated_users())
                del result  # Or everyone's lists would stay in memory while the next are made.
        return {split: _over_seeds(results) for split, results in by_split.items()}

    def _list_arrays(self, result: SeedResult, index: int) -> Iterator[pa.Array]:
        """Yield the columns user, rank, item and maybe score, for one re-ranker setting."""
        lists = result.lists[index]
        row, place = np.nonzero(lists >= 0)
        yield _text(result.sample.user_codes[result.listed_users][row], self.ids.users)
        yield _numbers((place + 1).astype(np.int32))
        yield _text(result.sample.item_codes[lists[row, place]], self.ids.items)
        if result.scores is not None:
            yield _numbers(result.scores[index, row, place])
        elif self.experiment.study.save_scores:  # Outside lists have no scores.
            yield pa.nulls(len(row), pa.float64())

    def _metric_arrays(self, result: SeedResult, index: int) -> Iterator[pa.Array]:
        """Yield the column user and a column for each metric, for one re-ranker setting."""
        yield _text(result.sample.user_codes[result.audience], self.ids.users)
        for values in result.values[index]:
            yield pl.Series(values, nan_to_null=True).to_arrow()


def _writer(path: Path, columns: dict[str, Any]) -> ParquetWriter:
    schema = pa.schema(_KEY_COLUMNS | columns)
    return ParquetWriter(
        path,
        schema,
        compression="zstd",
        # A dictionary of numbers would take longer to write, and make the file no smaller.
        use_dictionary=[column.name for column in schema if column.type == _TEXT],
        store_schema=False,  # Without it, the dictionaries are read back as plain text.
        write_statistics=False,
    )


def _append(writer: ParquetWriter, keys: dict[str, Any], arrays: Iterable[pa.Array]) -> None:
    columns = list(arrays)
    rows = len(columns[0])
    constants = [_constant(keys[name], kind, rows) for name, kind in _KEY_COLUMNS.items()]
    writer.write_batch(pa.RecordBatch.from_arrays([*constants, *columns], schema=writer.schema))


# The functions below avoid `pyarrow.array`, which would import pandas.


def _numbers(values: np.ndarray) -> pa.Array:
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def _from_dictionary(places: np.ndarray, dictionary: pl.Series) -> pa.Array:
    return pa.DictionaryArray.from_arrays(_numbers(places), dictionary.to_arrow(), safe=False)


def _text(positions: np.ndarray, ids: pl.Series) -> pa.Array:
    """Return the IDs at these positions.

    Each batch is written with its whole dictionary, so the IDs that do not occur are left out.
    """
    occurs = np.zeros(len(ids), bool)
    occurs[positions] = True
    places = occurs.cumsum(dtype=np.int32) - 1
    return _from_dictionary(places[positions], ids.filter(pl.Series(occurs)))


def _constant(value: Any, kind: pa.DataType, rows: int) -> pa.Array:
    if value is None:
        return pa.nulls(rows, kind)
    if kind == _TEXT:
        return _from_dictionary(np.zeros(rows, np.int32), pl.Series([value]))
    return _numbers(np.full(rows, value, str(kind)))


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
