"""The files and rows that a Delta table's log says are current."""

import functools
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from driftcal.data.notices import counted, note
from driftcal.data.part import Part
from driftcal.errors import DriftcalError


def parts(root: Path, found: list[Path], is_whole: bool) -> list[Part]:
    """Those of the files `found` that the table still has."""
    try:
        table = DeltaTable(root)
        added = pa.table(table.get_add_actions(flatten=True)).to_pylist()
    except (DeltaError, OSError) as error:
        raise DriftcalError(f"cannot read the Delta table {root}: {error}") from None
    names = {
        field.metadata.get("delta.columnMapping.physicalName", field.name): field.name
        for field in table.schema().fields
    }
    current = {(root / unquote(one["path"])).resolve(): one for one in added}
    if is_whole and (missing := sorted(set(current) - {path.resolve() for path in found})):
        raise DriftcalError(f"the Delta table {root} lacks {missing[0]}, which its log lists")
    if removed := sum(path.resolve() not in current for path in found):
        note(f"Skipped {counted(removed, 'file')} that the Delta log of {root} does not list.")

    @functools.cache
    def vectors() -> dict[str, Any]:
        if "deletionVectors" not in (table.protocol().reader_features or []):
            return {}
        rows = pa.table(table.deletion_vectors())
        masks = (np.asarray(one.values) for one in rows["selection_vector"])
        named = dict(zip((Path(one.as_py()).name for one in rows["filepath"]), masks, strict=True))
        if deleted := sum(int((~mask).sum()) for mask in named.values()):
            note(f"Skipped {counted(deleted, 'row')} that the Delta log of {root} has deleted.")
        return named

    def kept_rows(path: Path) -> Any:
        return vectors().get(path.name)

    return [
        Part(
            path,
            partition={
                names.get(column, column): value
                for key, value in action.items()
                if (column := key.removeprefix("partition.")) != key
            },
            names=names,
            kept_rows=functools.partial(kept_rows, path),
        )
        for path in found
        if (action := current.get(path.resolve()))
    ]
