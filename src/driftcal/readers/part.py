"""A table is stored in one or more parts, which are read one after another."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath


@dataclass(frozen=True)
class Part:
    """A file, a member of an archive, or a Delta table."""

    path: Path
    #: The member's name, if `path` is an archive.
    member: str | None = None
    #: The member's bytes, where the archive can only be read from start to end.
    content: bytes | None = field(default=None, repr=False)
    #: The columns that have one value for the whole part, such as date=2024-03-01.
    partition: Mapping[str, str | None] = field(default_factory=dict)
    #: For a Delta table, whose folder is `path`: those of its files that the config selects.
    delta_files: tuple[Path, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    @property
    def suffixes(self) -> list[str]:
        """The suffixes of its name in lower case, such as ['.csv', '.gz']."""
        return PurePosixPath((self.member or self.path.name).lower()).suffixes
