"""A history as a name and a length, which JSON can hold."""

from driftcal.protocols.histories.base import ALL, History
from driftcal.protocols.histories.learned import Learned
from driftcal.protocols.histories.registry import HISTORIES

_WITHOUT_LENGTH = {history.kind: history for history in (ALL, Learned())}


def type_of(history: History) -> str:
    """Return the built-in name or the import path of the history's class."""
    return history.kind if history.length is None else HISTORIES.name_of(type(history))


def history_from(history_type: str, length: float | None) -> History:
    if length is None:
        return _WITHOUT_LENGTH[history_type]
    return HISTORIES.load(history_type)(length)


def modules_of(history_type: str, length: float | None) -> list[str]:
    """Return the module that `history_from` would load, if any, without importing it."""
    return [] if length is None else [HISTORIES.locate(history_type)[0]]
