"""The rule for what is stale, and so reruns.

A job's stamp is a hash of its settings, its code, and the content of its inputs and of the user's
files. When a job has finished, each output gets a record under work/stamps/, with that stamp and a
hash of the output's own content.

In a later run, the job is stale if any of these has changed:

1. its stamp;
2. one of the user's modules that the job was found to import only while it ran;
3. the content of one of its outputs.

No date counts, so a copy of results/ is as fresh as the original. The versions of installed
libraries do not count either. Snakemake reruns the stale jobs and all that depend on them: see
`snakemake_patches`. While .snakemake/ exists, Snakemake's own triggers for a changed rule still
apply as well.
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
from driftcal.files import canonical, value_digest, write_text
from driftcal.jobs import code_hashes
from driftcal.jobs.file_hashes import content_hash, table_hashes
from driftcal.paths import in_work


class StampRecord(NamedTuple):
    """What is saved about one output."""

    #: Its job's stamp. It is None while that job is running, and after the job has failed.
    stamp: str | None
    #: The hash of the output's content.
    sha256: str | None
    #: By file, the hashes of the user's modules that the job imported though its code names none.
    modules: dict[str, str]


def stamp(settings_json: str, inputs: Iterable[object]) -> str:
    """Return the stamp of a job that starts now. Its settings hold the hash of its code."""
    user_file_hashes = [
        table_hashes(Table(**table)) for table in json.loads(settings_json)["user_files"]
    ]
    # An input that was deleted counts as it last was, so that nothing reruns just to replace it.
    input_hashes = [
        content_hash(path) if os.path.exists(path) else read(path).sha256
        for path in _under_results(inputs)
    ]
    return value_digest([settings_json, user_file_hashes, input_hashes])


def are_stale(outputs: Iterable[object], settings_json: str, inputs: Iterable[object]) -> bool:
    """Return whether a job's outputs were made from something else, or were changed afterwards.

    A missing output is left to Snakemake, which makes it if it is needed.
    """
    records = {path: read(path) for path in _under_results(outputs)}
    present = [path for path in records if os.path.exists(path)]
    has_run_before = present or any(record.sha256 for record in records.values())
    if not has_run_before:
        return False
    try:
        current_stamp = stamp(settings_json, inputs)
    except DriftcalError:  # One of the user's files is still to be downloaded.
        return True
    if any(record.stamp != current_stamp for record in records.values()):
        return True
    if any(code_hashes.have_changed(record.modules) for record in records.values()):
        return True
    return any(records[path].sha256 != content_hash(path) for path in present)


def mark_unfinished(outputs: Iterable[object], modules: dict[str, str]) -> None:
    """Drop the outputs' stamps, so that they are stale if their job now fails or is killed.

    The hashes of their content stay, since those tell `clean` that driftcal wrote the files.
    """
    for output in _under_results(outputs):
        _write(output, StampRecord(None, read(output).sha256, modules))


def mark_finished(outputs: Iterable[object], job_stamp: str, modules: dict[str, str]) -> None:
    for output in _under_results(outputs):
        _write(output, StampRecord(job_stamp, content_hash(output), modules))


def recorded_modules(outputs: Iterable[object]) -> dict[str, str]:
    """Return the `modules` that were recorded when the outputs' job last ran."""
    modules: dict[str, str] = {}
    for output in _under_results(outputs):
        modules |= read(output).modules
    return modules


def read(output: object) -> StampRecord:
    """Return the output's record, which is empty if it has none."""
    saved: dict[str, Any] = {}
    with suppress(OSError, ValueError), open(_record_path(output), "rb") as file:
        saved = json.load(file)
    return StampRecord(saved.get("stamp"), saved.get("sha256"), saved.get("modules", {}))


def forget(outputs: Iterable[object]) -> None:
    for output in _under_results(outputs):
        Path(_record_path(output)).unlink(missing_ok=True)


def _write(output: str, record: StampRecord) -> None:
    write_text(Path(_record_path(output)), canonical(record._asdict()))


def _record_path(output: object) -> str:
    return in_work(str(output), "stamps") + ".json"


def _under_results(paths: Iterable[object]) -> list[str]:
    """Return the paths that get a record. The user's files and downloads get none."""
    return sorted({str(path) for path in paths if str(path).startswith("results/")})
