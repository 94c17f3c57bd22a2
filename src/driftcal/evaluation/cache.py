"""The finished parts of a `fit` job, kept so that its next run redoes only what has changed."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from driftcal.files import canonical, digest, text_digest


@dataclass
class FitCache:
    """A folder of entries. Each entry is a folder, named by a hash of all that it depends on."""

    folder: Path
    _used: set[Path] = field(default_factory=set)

    def entry(self, *depends_on: object) -> Path:
        entry = self.folder / text_digest(canonical(depends_on))
        self._used.add(entry)
        return entry

    def prune(self) -> None:
        """Remove the entries that this run has not asked for."""
        for unused in set(self.folder.glob("*")) - self._used:
            shutil.rmtree(unused, ignore_errors=True)


def keep(entry: Path, outputs: Sequence[Path]) -> None:
    """Keep the files as hard links, which take no room. A disk without links keeps nothing."""
    shutil.rmtree(entry, ignore_errors=True)
    with suppress(OSError):
        entry.mkdir(parents=True)
        for number, output in enumerate(outputs):
            os.link(output, entry / f"{number}-{digest(output)}")


def restore(entry: Path, outputs: Sequence[Path]) -> bool:
    """Put the kept files in place. Return False if one of them is missing or has changed."""
    kept = sorted(entry.glob("*"))
    # A hard link shares its content with the public file, which a user may have edited.
    if len(kept) != len(outputs) or not all(path.name.endswith(digest(path)) for path in kept):
        return False
    for path, output in zip(kept, outputs, strict=True):
        output.unlink(missing_ok=True)
        os.link(path, output)
    return True
