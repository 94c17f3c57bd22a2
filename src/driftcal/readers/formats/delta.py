"""Delta tables. deltalake applies their log, their deletion vectors and their column mapping."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from urllib.parse import unquote

import numpy as np
import polars as pl

from driftcal.config.datasets import Table
from driftcal.counting import counted
from driftcal.errors import DriftcalError
from driftcal.readers.arrow_types import to_series
from driftcal.readers.columns import find_present
from driftcal.readers.data_warnings import add_warning
from driftcal.readers.formats.parquet import BATCH_ROWS
from driftcal.readers.part import Part

if TYPE_CHECKING:
    import pyarrow
    from deltalake import DeltaTable

# A Delta table is a folder, which `lakehouse` recognises by its log.
SUFFIXES: tuple[str, ...] = ()
MAGIC: bytes | None = None

_QUERY_SETTINGS = {
    # With one worker, the rows come in the same order every time.
    "datafusion.execution.target_partitions": "1",
    "datafusion.execution.batch_size": str(BATCH_ROWS),
}


def header(part: Part, table: Table, expected: list[str]) -> list[str]:
    with _open(part) as delta:
        return _column_names(delta)


def batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    """Yield the current rows. `#line` is a row's number in the order that deltalake reads them."""
    with _open(part) as delta:
        stored_names = find_present(wanted, _column_names(delta), part)
        to_read = set(stored_names.values())
        partitions = _selected_partitions(delta, part, table)
        if partitions is not None:
            to_read.update(partitions.columns)
        first_row = 1
        # If the table has none of the wanted columns, any other gives the number of rows.
        for batch in _query(delta, list(to_read) or _column_names(delta)[:1]):
            rows = _to_frame(batch)
            rows = rows.with_columns(pl.Series("#line", first_row + np.arange(len(batch))))
            first_row += len(batch)
            if partitions is not None:
                rows = _within(rows, partitions)
            columns = [rows[stored].alias(name) for name, stored in stored_names.items()]
            yield rows.select("#line", *columns)


@contextmanager
def _open(part: Part) -> Iterator["DeltaTable"]:
    import pyarrow
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        yield DeltaTable(part.path.as_uri())
    except (DeltaError, pyarrow.ArrowException, OSError) as error:
        raise DriftcalError(f"cannot read the Delta table {part}: {error}") from None


def _column_names(delta: "DeltaTable") -> list[str]:
    return [field.name for field in delta.schema().fields]


def _query(delta: "DeltaTable", columns: list[str]) -> "pyarrow.RecordBatchReader":
    import pyarrow
    from deltalake import QueryBuilder

    quoted = ", ".join('"' + name.replace('"', '""') + '"' for name in columns)
    builder = QueryBuilder(_QUERY_SETTINGS).register("rows", delta)
    return pyarrow.RecordBatchReader.from_stream(builder.execute(f"select {quoted} from rows"))


def _to_frame(rows: "pyarrow.RecordBatch | pyarrow.Table") -> pl.DataFrame:
    return pl.DataFrame({field.name: to_series(rows[field.name], field) for field in rows.schema})


def _within(rows: pl.DataFrame, partitions: pl.DataFrame) -> pl.DataFrame:
    """Return the rows that lie in these partitions."""
    return rows.join(
        partitions, partitions.columns, "semi", nulls_equal=True, maintain_order="left"
    )


def _selected_partitions(delta: "DeltaTable", part: Part, table: Table) -> pl.DataFrame | None:
    """Return the values of the partitions that the config's path selects, or None for all."""
    import pyarrow

    # The log has an add action for each current file, with its path and its partition's values.
    actions = pyarrow.table(delta.get_add_actions(flatten=True))
    current = [(part.path / unquote(path)).resolve() for path in actions["path"].to_pylist()]
    selected = {path.resolve() for path in part.delta_files}
    outdated = [path for path in selected - set(current) if path.suffix == ".parquet"]
    if outdated:
        files = counted(len(outdated), "file")
        add_warning(f"Skipped {files} that the Delta log of {part} does not list as current.")
    # A file that is gone does not count as left out, so that deltalake reports it.
    is_left_out = [
        path not in selected and path.is_relative_to(part.path) and path.exists()
        for path in current
    ]
    if not any(is_left_out):
        return None
    if columns := delta.metadata().partition_columns:
        values = _to_frame(actions.select([f"partition.{name}" for name in columns]))
        values.columns = columns
        partitions = values.filter([path in selected for path in current]).unique()
        if _within(values.filter(is_left_out), partitions).is_empty():
            return partitions
    raise DriftcalError(
        f"{table.path} selects only some files of the Delta table {part}. Name the table's folder, "
        "or whole partitions of it"
    )
