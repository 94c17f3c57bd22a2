"""Recognising Delta, Hudi and Iceberg tables, whose folders keep the rows that were replaced."""

import itertools
import os
import re
from pathlib import Path
from typing import NamedTuple

DELTA, DELTA_LOG = "Delta", "_delta_log"
#: By kind of table, the paths within its folder of the files that record which rows are current.
_RECORDS = {
    DELTA: rf"{DELTA_LOG}/.*",
    "Hudi": r"\.hoodie/.*",
    "Iceberg": r"[^/]+/(v\d+|\d{5,}(-[^/]+)?)(\.gz)?\.metadata\.json(\.gz)?"
    r"|metadata/snap-[^/]+\.avro",
}
_RECORD_FOLDERS = (DELTA_LOG, ".hoodie", "metadata")


class LakehouseTable(NamedTuple):
    kind: str
    root: Path

    def __str__(self) -> str:
        return f"the {self.kind} table {self.root}"


def tables_above(files: list[Path]) -> list[LakehouseTable]:
    """The tables in whose folders these files lie, whether or not a link leads to them."""
    # abspath removes each `..`, whose parents are not above the file.
    parents = {Path(os.path.abspath(file.parent)) for file in files}  # noqa: PTH100
    parents |= {parent.resolve() for parent in parents}
    above = {folder for parent in parents for folder in (parent, *parent.parents)}
    # Iceberg can be told to keep its records in a folder of another name.
    records = [file.resolve().as_posix() for file in files if ".metadata.json" in file.name]
    for folder, name in itertools.product(above, _RECORD_FOLDERS):
        if (folder / name).is_dir():
            home = folder.resolve() / name
            records += [f"{home.as_posix()}/", *(path.as_posix() for path in home.glob("*"))]
    return tables_among(records)


def tables_among(paths: list[str]) -> list[LakehouseTable]:
    """The tables whose records are among these paths.

    A Delta table that also keeps records for Iceberg's or Hudi's readers counts as Delta.
    """
    kinds: dict[Path, str] = {}
    for kind, record in _RECORDS.items():
        for path in paths:
            if found := re.fullmatch(rf"(.*/)?(?:{record})", path):
                kinds.setdefault(Path(found[1] or "."), kind)
    return [LakehouseTable(kind, root) for root, kind in sorted(kinds.items())]
