"""Errors whose message is meant for the user."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

#: How every error message starts. It also lets a run find the message in a job's log.
ERROR_MARK = "driftcal error: "
#: The exit status that a shell reports after Ctrl-C.
INTERRUPTED_STATUS = 130


class DriftcalError(Exception):
    """A problem that the user can fix. It is shown as one message, with no traceback."""


class DivergedError(DriftcalError):
    """A model's numbers stopped being finite. Tuning records the grid point as failed."""


class TooLittleDataError(DriftcalError):
    """A model has nothing to learn from. It is skipped at that cut-off, with a note."""


def suggest(word: str, valid: Iterable[str]) -> str:
    """Return sentences that name the nearest valid word, and list all of them."""
    words = sorted(valid)
    if not words:
        return "There are none to choose from."
    nearest = get_close_matches(word.lower(), words, n=1, cutoff=0)[0]
    return f"Did you mean '{nearest}'? Valid: {', '.join(words)}."


def require_known(names: Iterable[str], valid: Collection[str], noun: str) -> None:
    """Raise an error such as "no model 'eas'", with a suggestion, for the first invalid name."""
    for name in names:
        if name not in valid:
            raise DriftcalError(f"no {noun} '{name}'. {suggest(name, valid)}")


@contextmanager
def at(place: str) -> Iterator[None]:
    """Add to an error the place in the config at which it lies."""
    try:
        yield
    except DriftcalError as error:
        raise DriftcalError(f"{place}: {error}") from None
