"""One piece of a table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any


@dataclass(frozen=True)
class Part:
    """A file, a member of an archive, or a Delta table."""

    path: Path
    member: str | None = None
    #: The member's bytes, where the archive can only be read from start to end.
    content: bytes | None = field(default=None, repr=False)
    #: The columns that have one value for the whole part, such as date=2024-03-01.
    partition: Mapping[str, Any] = field(default_factory=dict)
    #: For a Delta table, whose folder is `path`: those of its files that the config selects.
    delta_files: tuple[Path, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    @property
    def suffixes(self) -> list[str]:
        return PurePosixPath((self.member or self.path.name).lower()).suffixes
