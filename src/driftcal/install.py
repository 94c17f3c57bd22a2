"""Where the workflow's files are, in a checkout and in an install."""

from pathlib import Path

PACKAGE = Path(__file__).parent
ROOT = PACKAGE / "packaged" if (PACKAGE / "packaged").is_dir() else PACKAGE.parents[1]


def snakefile() -> str:
    """Return the path of driftcal's Snakefile, for `snakemake -s` or a `module` block."""
    return str(ROOT / "Snakefile")


def is_built_in(class_or_function: object) -> bool:
    """Return whether driftcal defines it, and not a module of the user's."""
    return class_or_function.__module__.partition(".")[0] == PACKAGE.name
