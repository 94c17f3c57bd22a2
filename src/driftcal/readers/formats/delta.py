"""Delta tables. deltalake applies their log, their deletion vectors and their column mapping."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.readers.columns import present
from driftcal.readers.formats.parquet import BATCH_ROWS, plain_column
from driftcal.readers.notices import counted, note
from driftcal.readers.part import Part

# With one worker the rows come in the same order every time.
_ENGINE = {
    "datafusion.execution.target_partitions": "1",
    "datafusion.execution.batch_size": str(BATCH_ROWS),
}


@contextmanager
def _opened(part: Part) -> Iterator[Any]:
    import pyarrow
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        yield DeltaTable(part.path.as_uri())
    except (DeltaError, pyarrow.ArrowException, OSError) as error:
        raise DriftcalError(f"cannot read the Delta table {part}: {error}") from None


def header(part: Part, table: Table, expected: list[str]) -> list[str]:
    with _opened(part) as delta:
        return [field.name for field in delta.schema().fields]


def batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    """`#line` is the row's number in the order in which deltalake reads the table."""
    import pyarrow
    from deltalake import QueryBuilder

    with _opened(part) as delta:
        stored = [field.name for field in delta.schema().fields]
        names = {name: stored[place] for name, place in present(wanted, stored, part).items()}
        partitions = _selected_partitions(delta, part, table)
        needed = {*names.values(), *([] if partitions is None else partitions.columns)}
        quoted = ", ".join('"' + name.replace('"', '""') + '"' for name in needed or stored[:1])
        rows = QueryBuilder(_ENGINE).register("rows", delta).execute(f"select {quoted} from rows")
        start = 1
        for batch in pyarrow.RecordBatchReader.from_stream(rows):
            frame = _plain(batch).with_columns(pl.Series("#line", np.arange(len(batch)) + start))
            start += len(batch)
            if partitions is not None:
                frame = frame.join(
                    partitions, partitions.columns, "semi", nulls_equal=True, maintain_order="left"
                )
            yield frame.select("#line", *(frame[own].alias(name) for name, own in names.items()))


def _plain(rows: Any) -> pl.DataFrame:
    return pl.DataFrame(
        {field.name: plain_column(rows[field.name], field) for field in rows.schema}
    )


def _selected_partitions(delta: Any, part: Part, table: Table) -> pl.DataFrame | None:
    """The values of the partitions that the path selects, or None if it selects all of them."""
    import pyarrow

    actions = pyarrow.table(delta.get_add_actions(flatten=True))
    current = [(part.path / unquote(path)).resolve() for path in actions["path"].to_pylist()]
    selected = {path.resolve() for path in part.delta_files}
    if unlisted := sum(path.suffix == ".parquet" for path in selected - set(current)):
        files = counted(unlisted, "file")
        note(f"Skipped {files} that the Delta log of {part} does not list as current.")
    # A file that is gone counts as selected, so that deltalake reports it.
    left_out = [path not in selected and _lies_in(path, part.path) for path in current]
    if not any(left_out):
        return None
    if columns := delta.metadata().partition_columns:
        values = _plain(actions.select([f"partition.{name}" for name in columns]))
        values.columns = columns
        chosen = values.filter([path in selected for path in current]).unique()
        if values.filter(left_out).join(chosen, columns, "semi", nulls_equal=True).is_empty():
            return chosen
    raise DriftcalError(
        f"{table.path} selects only some files of the Delta table {part}. Name the table's folder, "
        "or whole partitions of it"
    )


def _lies_in(file: Path, folder: Path) -> bool:
    return file.is_relative_to(folder) and file.exists()
