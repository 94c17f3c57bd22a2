"""A reader's error names a config key, but `init` has no config yet. These name its option."""

import argparse
import re
from collections.abc import Iterator
from contextlib import contextmanager

from driftcal.errors import DriftcalError

_CONFIG_KEY = re.compile(
    r"(?:[Ss]et |setting |\()(time_format|encoding|separator|columns|quotes|sheet)\b"
)


@contextmanager
def for_log() -> Iterator[None]:
    """Add the option that stands for the key in an error about the log."""
    try:
        yield
    except DriftcalError as error:
        key = _config_key(error)
        if key is None:
            raise
        option = f"--{key.replace('_', '-')}"
        raise DriftcalError(f"{error}\nFor driftcal init, that setting is {option}.") from None


@contextmanager
def for_categories(options: argparse.Namespace) -> Iterator[None]:
    """Add advice to an error about the category file, which has an option for its encoding only."""
    try:
        yield
    except DriftcalError as error:
        key, lines = _config_key(error), [str(error)]
        if key == "encoding":
            lines.append("For driftcal init, that setting is --category-encoding.")
        elif note := assumed_encoding_note(options):
            lines.append(note)
        if key not in (None, "encoding"):
            lines.append(
                f"driftcal init cannot set {key} for the category file. To set it, leave out "
                "--categories, and add categories to the config that init then writes."
            )
        raise DriftcalError("\n".join(lines)) from None


def assumed_encoding_note(options: argparse.Namespace) -> str | None:
    """Return a sentence if the category file takes the log's encoding, which may garble it."""
    if not options.encoding or options.category_encoding or options.categories == options.log:
        return None
    return f"The log's encoding, {options.encoding}, was assumed; --category-encoding sets another."


def _config_key(error: DriftcalError) -> str | None:
    match = _CONFIG_KEY.search(str(error))
    return match[1] if match else None
