"""What a job that fits models has finished, so that its next run redoes only what is new."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from driftcal.compute.array_cache import ArrayCache, link
from driftcal.files import digest, value_digest


class PeriodCaches(NamedTuple):
    """Where a job keeps what it makes for one period. By default, nothing is kept."""

    #: What a built-in model has learned at its cut-offs.
    of_model: ArrayCache = ArrayCache()
    of_lists: ArrayCache = ArrayCache()


@dataclass
class FitCache:
    """A folder of entries. Each entry is a folder, named by a hash of all that it depends on."""

    folder: Path
    #: The folders of other jobs, in which this one looks for arrays before it computes them.
    others: Sequence[Path] = ()
    _used: set[Path] = field(default_factory=set)

    def entry(self, *depends_on: object) -> Path:
        """Return an entry's folder, which may not exist yet. From now on, `prune` spares it."""
        entry = self.folder / value_digest(depends_on)
        self._used.add(entry)
        return entry

    def arrays(self, entry: Path, *depends_on: object) -> ArrayCache:
        """Return a cache that writes to the entry, for arrays that all depend on these things."""
        return ArrayCache(entry, [self.folder, *self.others], value_digest(depends_on))

    def adopt(self, folders: Sequence[Path]) -> None:
        """Link what other jobs' caches hold for the entries that this run has asked for."""
        for entry in self._used:
            for folder in folders:
                for path in (folder / entry.name).glob("*.npz"):
                    link(path, entry / path.name)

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
        link(path, output)
    return True
