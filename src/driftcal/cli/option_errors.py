"""The option of `driftcal init` for each config key that a reader's error names."""

import argparse
import re
from collections.abc import Iterator
from contextlib import contextmanager

from driftcal.errors import DriftcalError

_NAMED_KEY = re.compile(
    r"(?:[Ss]et |setting |\()(time_format|encoding|separator|columns|quotes|sheet)\b"
)


@contextmanager
def for_log() -> Iterator[None]:
    try:
        yield
    except DriftcalError as error:
        if not (named := _NAMED_KEY.search(str(error))):
            raise
        option = f"--{named[1].replace('_', '-')}"
        raise DriftcalError(f"{error}\nFor driftcal init, that setting is {option}.") from None


@contextmanager
def for_categories(options: argparse.Namespace) -> Iterator[None]:
    """Options such as --separator are the log's, so they are no help with the category file."""
    try:
        yield
    except DriftcalError as error:
        named = _NAMED_KEY.search(str(error))
        on_encoding, on_other_key = shared_encoding(options), ""
        if named and named[1] == "encoding":
            on_encoding = "For driftcal init, that setting is --category-encoding."
        elif named:
            on_other_key = (
                f"driftcal init cannot set {named[1]} for the category file. To set it, leave out "
                "--categories, and add categories to the config that init then writes."
            )
        lines = str(error), on_encoding, on_other_key
        raise DriftcalError("\n".join(filter(None, lines))) from None


def shared_encoding(options: argparse.Namespace) -> str:
    """A sentence if the category file takes the log's encoding, which may garble it unnoticed."""
    if not options.encoding or options.category_encoding or options.categories == options.log:
        return ""
    return f"The log's encoding, {options.encoding}, was assumed; --category-encoding sets another."
