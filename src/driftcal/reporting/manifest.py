"""The record of what a study's results were made from, and which files they are."""

import platform
import sys
from importlib.metadata import distributions
from pathlib import PurePath
from typing import Any

from driftcal import __version__

#: The version of everything under results/ apart from work/. docs/outputs.md describes it.
FORMAT_VERSION = 1
#: The libraries whose versions are recorded, if they are installed.
_PACKAGES = "snakemake numpy scipy numba polars pyarrow matplotlib seaborn torch implicit"


def manifest_of(
    config: dict[str, Any], sources: list[dict[str, Any]], files: list[str]
) -> dict[str, Any]:
    """Return the content of manifest.json.

    `sources` are the summaries of the tables that were read, and `files` are the study's outputs,
    as paths that start with results/<study>/.
    """
    hashes: dict[str, str] = {}
    for source in sources:
        hashes |= source.get("inputs", {})
    return {
        "format_version": FORMAT_VERSION,
        "config": config,
        "versions": versions(),
        "inputs": {path: f"sha256:{sha}" for path, sha in hashes.items()},
        "files": sorted("/".join(PurePath(path).parts[2:]) for path in files),
    }


def versions() -> dict[str, str]:
    """Return the versions of driftcal, of Python and of the libraries."""
    installed = {name: version for name in _PACKAGES.split() if (version := _version(name))}
    return {"driftcal": __version__, "python": platform.python_version(), **installed}


def _version(package: str) -> str | None:
    """Return the version that is imported or, as Python would take it, the first on the path."""
    if imported := getattr(sys.modules.get(package), "__version__", None):
        return str(imported)
    return next((distribution.version for distribution in distributions(name=package)), None)
