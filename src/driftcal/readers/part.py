"""A table is stored in one or more parts, which are read one after another."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

_FRAME = "the frame"


@dataclass(frozen=True)
class Part:
    """A file, a member of an archive, a Delta table, or a frame."""

    path: Path
    #: The member's name, if `path` is an archive.
    member: str | None = None
    #: The member's bytes, where the archive can only be read from start to end.
    content: bytes | None = field(default=None, repr=False)
    #: The columns that have one value for the whole part, such as date=2024-03-01.
    partition: Mapping[str, str | None] = field(default_factory=dict)
    #: For a Delta table, whose folder is `path`: those of its files that the config selects.
    delta_files: tuple[Path, ...] = field(default=(), repr=False)
    #: A polars or pandas frame, whose `frame_name` is `path`.
    frame: Any = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    @property
    def suffixes(self) -> list[str]:
        """The suffixes of its name in lower case, such as ['.csv', '.gz']."""
        return PurePosixPath((self.member or self.path.name).lower()).suffixes


def frame_name(key: str) -> str:
    """Return what messages call a frame that was given for this key of a config."""
    return _FRAME if key == "interactions" else f"{_FRAME} under {key}"


def place(part: Part | str, line: int) -> str:
    """Return where a row is, given its `#line`, in words such as 'log.csv, line 7'."""
    name = str(part)
    if name == _FRAME or name.startswith(f"{_FRAME} under "):
        return f"{name}, row {line - 1} (counting from 0)"  # As polars and pandas do.
    return f"{name}, line {line}"
