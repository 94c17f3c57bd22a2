"""What a config may well say by mistake. It runs as written, with a warning."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from driftcal.config import unquoted

#: Up to so many minutes, a size is as likely meant in months.
_MONTHS_OR_MINUTES = 24


def of_size(size: Any, place: str) -> Iterator[str]:
    """Yield a warning if a window size such as 6m may be meant in months."""
    match = re.fullmatch(r"(\d+) ?m", str(size).strip())
    if match and int(match[1]) <= _MONTHS_OR_MINUTES:
        yield (
            f"{place}: {match[0]} means minutes. Write {match[1]}mo for months, or {match[1]}min "
            "if minutes are meant."
        )


def of_sizes(given: dict[str, Any]) -> Iterator[str]:
    """Yield the warnings about the window sizes of a valid config."""
    for name, study in given["studies"].items():
        windows = study.get("windows") or {}
        yield from of_size(windows.get("size"), f"studies.{name}.windows.size")


def of_names(path: Path) -> Iterator[str]:
    """Yield a warning for each name that YAML changes, as it reads 1.10 as the number 1.1."""
    text = path.read_text(encoding="utf-8-sig")
    yield from (change.advice for change in unquoted.changes(text) if not change.is_refused)
    loader = yaml.SafeLoader(text)
    root: Any = loader.get_single_node()
    for section, entries in root.value:
        if section.value in ("studies", "comparisons") and isinstance(entries, yaml.MappingNode):
            keys = [key for key, _ in entries.value if key.value != "<<"]  # That one merges.
            for key in keys:
                read = str(loader.construct_object(key))
                if read != key.value:
                    yield (
                        f"{section.value}: YAML reads the name {key.value} as {read}, so it "
                        f"writes to results/{read}. Put it in quotes to keep it."
                    )
