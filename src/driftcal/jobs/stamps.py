"""What each result was made from, recorded beside the results.

A job's stamp is a hash of its settings, its code, and the content of its raw files and its inputs.
Every output gets a record with that stamp and the hash of its own content. No date counts, so a
copy of results/ stays as fresh as it is.
"""

# ruff: noqa: PTH110, PTH123  Every run looks at thousands of files, and pathlib is slow.

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.files import canonical, text_digest, write_text
from driftcal.jobs import code_hashes
from driftcal.jobs.file_hashes import content_hash, file_hashes
from driftcal.paths import in_work


class Record(NamedTuple):
    #: None while the output's job is running, and after it has failed.
    stamp: str | None
    sha256: str | None
    #: The hashes of the user's modules that were found only when the job imported them.
    modules: dict[str, str]


def _record_path(output: object) -> str:
    return in_work(str(output), "stamps") + ".json"


def _results(paths: Iterable[object]) -> list[str]:
    return sorted({str(path) for path in paths if str(path).startswith("results/")})


def read(output: object) -> Record:
    """The output's record, which is empty if it has none."""
    saved: dict[str, Any] = {}
    with suppress(OSError, ValueError), open(_record_path(output), "rb") as file:
        saved = json.load(file)
    return Record(saved.get("stamp"), saved.get("sha256"), saved.get("modules", {}))


def _write(output: str, record: Record) -> None:
    write_text(Path(_record_path(output)), canonical(record._asdict()))


def stamp(order: str, inputs: Iterable[object]) -> str:
    """The stamp of a job that is started now. `order` is the JSON of its settings and code."""
    raw = [file_hashes(Table(**table)) for table in json.loads(order)["raw"]]
    # An input that was deleted counts as it last was, so that nothing reruns just to replace it.
    contents = [
        content_hash(path) if os.path.exists(path) else read(path).sha256
        for path in _results(inputs)
    ]
    return text_digest(canonical([order, raw, contents]))


def are_stale(outputs: Iterable[object], order: str, inputs: Iterable[object]) -> bool:
    """Whether a job's outputs were made from something else, or were changed afterwards.

    A missing output is left to Snakemake, which makes it if it is needed.
    """
    records = {path: read(path) for path in _results(outputs)}
    present = [path for path in records if os.path.exists(path)]
    if not (present or any(record.sha256 for record in records.values())):
        return False
    try:
        wanted = stamp(order, inputs)
    except DriftcalError:  # A raw file is still to be downloaded.
        return True
    return (
        any(record.stamp != wanted for record in records.values())
        or any(code_hashes.have_changed(record.modules) for record in records.values())
        or any(records[path].sha256 != content_hash(path) for path in present)
    )


def record(outputs: Iterable[object], made_from: str, modules: dict[str, str]) -> None:
    for output in _results(outputs):
        _write(output, Record(made_from, content_hash(output), modules))


def make_stale(outputs: Iterable[object], modules: dict[str, str]) -> None:
    """Drop the stamps. The hashes stay, since they tell `clean` that driftcal wrote the files."""
    for output in _results(outputs):
        _write(output, Record(None, read(output).sha256, modules))


def modules_of(outputs: Iterable[object]) -> dict[str, str]:
    """The modules that the outputs' job imported when it last ran."""
    records = map(read, _results(outputs))
    return {file: hashed for record in records for file, hashed in record.modules.items()}


def forget(outputs: Iterable[object]) -> None:
    for output in _results(outputs):
        Path(_record_path(output)).unlink(missing_ok=True)
