"""Values that take time to work out before a run, remembered between runs.

They are hashes of files, imports of modules, and checks that have passed. They are kept under
.snakemake/ unless the caller names another folder, and losing them costs only time.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from driftcal.files import read_json, value_digest, write_json
from driftcal.paths import STATE


def remembered(subject: Any, version: Any, compute: Callable[[], Any], folder: Path = STATE) -> Any:
    """Return what `compute` gave for this version of the subject, calling it only if need be.

    One version of each subject is kept. Subject, version and value must all be valid as JSON.
    """
    path = folder / "memo" / f"{value_digest(subject)}.json"
    version_hash = value_digest(version)
    with suppress(OSError, ValueError):
        saved_version, value = read_json(path)
        if saved_version == version_hash:
            return value
    value = compute()
    with suppress(OSError):
        write_json(path, [version_hash, value])
    return value
