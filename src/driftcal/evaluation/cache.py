"""Finished parts of a job, kept so that its next run redoes only what has changed."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from driftcal.files import canonical, digest, text_digest


@dataclass
class Cache:
    folder: Path
    used: set[Path] = field(default_factory=set)

    def entry(self, *key: object) -> Path:
        entry = self.folder / text_digest(canonical(key))
        self.used.add(entry)
        return entry

    def prune(self) -> None:
        for unused in set(self.folder.glob("*")) - self.used:
            shutil.rmtree(unused, ignore_errors=True)


def keep(entry: Path, outputs: list[Path]) -> None:
    """As hard links, which take no room. A disk that has none keeps nothing."""
    shutil.rmtree(entry, ignore_errors=True)
    with suppress(OSError):
        entry.mkdir(parents=True)
        for output in outputs:
            os.link(output, entry / f"{len(os.listdir(entry))}-{digest(output)}")  # noqa: PTH208


def restore(entry: Path, outputs: list[Path]) -> bool:
    kept = sorted(entry.glob("*"))
    if len(kept) != len(outputs) or not all(path.name.endswith(digest(path)) for path in kept):
        return False
    for path, output in zip(kept, outputs, strict=True):
        output.unlink(missing_ok=True)
        os.link(path, output)
    return True
