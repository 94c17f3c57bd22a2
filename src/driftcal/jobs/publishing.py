"""Public files are replaced only once a job has made all of their successors.

A job writes them under work/next/, and they are moved into place when it has succeeded. Until then
the files of the last good run stay as they are.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from driftcal.paths import in_work, is_public


def staged(output: Path) -> Path:
    """Return where a job writes that output. The file's name stays the same."""
    return Path(in_work(str(output), "next")) if is_public(output) else output


@contextmanager
def together(outputs: Iterable[Path]) -> Iterator[None]:
    """Publish the outputs that the block has staged, or none of them if it fails."""
    moves = {staged(output): output for output in outputs if is_public(output)}
    for draft, output in moves.items():
        draft.parent.mkdir(parents=True, exist_ok=True)
        output.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield
        for draft, output in moves.items():
            shutil.move(draft, output)
    finally:
        for draft in moves:
            draft.unlink(missing_ok=True)
