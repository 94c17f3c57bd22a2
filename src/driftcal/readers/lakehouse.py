"""Recognising Delta, Hudi and Iceberg tables.

Their folders keep the files of rows that were replaced or deleted, and only their metadata says
which rows are current. Read as plain Parquet, such a folder would give wrong rows.
"""

import itertools
import os
import re
from pathlib import Path
from typing import NamedTuple

DELTA = "Delta"
DELTA_LOG = "_delta_log"
#: For each kind of table, a pattern for the paths of its metadata files within its folder.
_METADATA_PATTERNS = {
    DELTA: rf"{DELTA_LOG}/.*",
    "Hudi": r"\.hoodie/.*",
    "Iceberg": r"[^/]+/(v\d+|\d{5,}(-[^/]+)?)(\.gz)?\.metadata\.json(\.gz)?"
    r"|metadata/snap-[^/]+\.avro",
}
_METADATA_FOLDERS = (DELTA_LOG, ".hoodie", "metadata")


class LakehouseTable(NamedTuple):
    #: Delta, Hudi or Iceberg.
    kind: str
    root: Path

    def __str__(self) -> str:
        return f"the {self.kind} table {self.root}"


def tables_above(files: list[Path]) -> list[LakehouseTable]:
    """Return the tables in whose folders these files lie, whether or not a link leads to them."""
    # abspath removes each `..`, whose parents are not above the file.
    parents = {Path(os.path.abspath(file.parent)) for file in files}  # noqa: PTH100
    parents |= {parent.resolve() for parent in parents}
    ancestors = {folder for parent in parents for folder in (parent, *parent.parents)}
    # Iceberg can be told to keep its metadata in a folder of another name.
    paths = [file.resolve().as_posix() for file in files if ".metadata.json" in file.name]
    for ancestor, name in itertools.product(ancestors, _METADATA_FOLDERS):
        if (ancestor / name).is_dir():
            folder = ancestor.resolve() / name
            paths.append(f"{folder.as_posix()}/")
            paths += [path.as_posix() for path in folder.glob("*")]
    return tables_among(paths)


def tables_among(paths: list[str]) -> list[LakehouseTable]:
    """Return the tables that have a metadata file among these paths.

    A Delta table that also keeps metadata for Iceberg's or Hudi's readers counts as Delta.
    """
    kind_by_root: dict[Path, str] = {}
    for kind, pattern in _METADATA_PATTERNS.items():
        for path in paths:
            if match := re.fullmatch(rf"(?P<root>.*/)?(?:{pattern})", path):
                kind_by_root.setdefault(Path(match["root"] or "."), kind)
    return [LakehouseTable(kind, root) for root, kind in sorted(kind_by_root.items())]
