"""What each result was made from, recorded beside the results.

A job's stamp is a hash of its settings, its code, its raw files and its inputs' stamps. Every
output gets a record with that stamp. No date counts, so a copy of results/ stays as fresh as it is.
"""

# ruff: noqa: PTH110, PTH123, PTH202  Every run looks at thousands of files, and pathlib is slow.

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.files import canonical, digest, text_digest, write_text
from driftcal.jobs.checks import file_hashes


def _record_path(output: object) -> str:
    """In the work/ folder of the file's own study or dataset."""
    root, owner, *rest = str(output).split("/")
    owner += f"/{rest.pop(0)}" if owner == "work" else "/work"
    return f"{root}/{owner}/stamps/{'/'.join(rest)}.json"


def _results(paths: Iterable[object]) -> list[str]:
    return sorted({str(path) for path in paths if str(path).startswith("results/")})


def _record(output: object) -> dict[str, Any]:
    with suppress(OSError, ValueError), open(_record_path(output), "rb") as file:
        return dict(json.load(file))
    return {}


def stamp(order: str, inputs: Iterable[object]) -> str:
    """`order` is the JSON that a job is started with."""
    raw = [file_hashes(Table(**table)) for table in json.loads(order)["raw"]]
    made = [_record(path).get("stamp") for path in _results(inputs)]
    return text_digest(canonical([order, raw, made]))


def are_stale(outputs: Iterable[object], order: str, inputs: Iterable[object]) -> bool:
    """A missing output is left to Snakemake. One of another size was cut or edited."""
    sizes = {path: os.path.getsize(path) for path in _results(outputs) if os.path.exists(path)}
    records = {path: _record(path) for path in _results(outputs)}
    if not (sizes or any(records.values())):
        return False
    try:
        wanted = stamp(order, inputs)
    except DriftcalError:  # A raw file is still to be downloaded.
        return True
    return any(
        record.get("stamp") != wanted or sizes.get(path, record["size"]) != record["size"]
        for path, record in records.items()
    )


def record(outputs: Iterable[object], made_from: str) -> None:
    for output in map(Path, _results(outputs)):
        entry = {"stamp": made_from, "size": output.stat().st_size, "sha256": digest(output)}
        write_text(Path(_record_path(output)), canonical(entry))


def forget(outputs: Iterable[object]) -> None:
    for output in _results(outputs):
        Path(_record_path(output)).unlink(missing_ok=True)


def is_recorded(output: Path) -> bool:
    return bool(_record(output))


def damaged(inputs: Iterable[object]) -> list[str]:
    """The inputs that are no longer what their job wrote."""
    existing = (path for path in _results(inputs) if Path(path).is_file())
    return [path for path in existing if _record(path).get("sha256") != digest(Path(path))]
