"""The layout of summary.txt, for those who write it and those who read it.

It has the findings, a line each, and then the warnings. A study with a verdict begins with the
short verdict and an empty line.
"""

from itertools import dropwhile

#: How a line starts that is a warning, and one that is a row of the table.
WARNING = "Warning: "
INDENT = "  "
#: How the sentence on the dates starts, by which the report finds it.
DATES = "The study used rows "
#: What comes between a step of the short verdict and the target that carries it out.
BEFORE_TARGET = ": driftcal run "


def for_terminal(summary: str) -> list[str]:
    """Return the short verdict and the warnings, or every line of a study without a verdict."""
    short, _, details = summary.partition("\n\n")
    warnings = dropwhile(lambda line: not line.startswith(WARNING), details.splitlines())
    return [*short.splitlines(), *warnings]
