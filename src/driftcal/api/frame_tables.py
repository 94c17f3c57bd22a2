"""A config's table that is a frame, given by itself or as the table's `path`."""

from typing import Any

from driftcal.errors import DriftcalError
from driftcal.readers import frames
from driftcal.readers.columns import column_index, find_present
from driftcal.readers.part import frame_name

#: By a table's key in the config, the columns that it must have.
_REQUIRED_COLUMNS = {
    "interactions": ["user", "item"],
    "categories": ["item", "category"],
    "names": ["item", "name"],
    "available": ["item"],
    "exclude": ["item"],
    "segments": ["user", "segment"],
}
_OPTIONAL_COLUMNS = {"interactions": ["time", "rating"]}


def has_frame(table: object) -> bool:
    return frames.is_frame(table.get("path") if isinstance(table, dict) else table)


def completed(key: str, table: Any) -> dict[str, Any]:
    """Return the keys of a table that has a frame. A column that they omit goes by its usual name.

    `key` is the table's own key in the config, such as interactions.
    """
    keys = dict(table) if isinstance(table, dict) else {"path": table}
    name = frame_name(key)
    header = frames.column_names(keys["path"], name)
    if not header:
        raise DriftcalError(f"{name} is empty")
    for role in _REQUIRED_COLUMNS.get(key, []):
        if role not in keys:
            advice = f". Say which to use, as in {key}={{'path': frame, '{role}': ...}}"
            keys[role] = header[column_index(role, header, name, advice)]
    optional = [role for role in _OPTIONAL_COLUMNS.get(key, []) if role not in keys]
    return keys | find_present(optional, header, name)
