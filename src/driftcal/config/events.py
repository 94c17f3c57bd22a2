"""The names of events, such as view and purchase, in a log and in a config."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import BeforeValidator

from driftcal.config.base import as_list
from driftcal.counting import listed
from driftcal.errors import DriftcalError

#: The name of the event of a row whose cell is empty.
BLANK = "(blank)"


def event_name(spelling: object) -> str:
    """Return the name under which Buy equals buy, and 1.0 equals 1."""
    text = unicodedata.normalize("NFKC", "" if spelling is None else str(spelling))
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text.strip().lower()) or BLANK


def as_event_names(given: Any) -> list[str]:
    """Return one event or several as a sorted list of distinct names."""
    values = as_list(given)
    if not values or not all(isinstance(value, str | int | float) for value in values):
        raise ValueError(f"give an event, or a list such as [purchase, cart]; not {given!r}")
    return sorted({event_name(value) for value in values})


EventNames = Annotated[list[str], BeforeValidator(as_event_names)]


def event_codes(wanted: list[str] | None, in_log: list[str], key: str) -> list[int] | None:
    """Return each wanted event's place among the log's. An error names the config's `key`.

    None stands for all events, both in `wanted` and in the result.
    """
    if wanted is None:
        return None
    for name in wanted:
        if name not in in_log:
            events = listed([f"'{event}'" for event in in_log]) if in_log else "no events"
            raise DriftcalError(
                f"{key}: no row has the event '{name}'. The rows that are used have {events}"
            )
    return [in_log.index(name) for name in wanted]
