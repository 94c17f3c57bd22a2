"""The record of what a study's results were made from."""

import platform
from importlib.metadata import distributions
from typing import Any

from driftcal import __version__

#: The version of everything under results/ apart from work/. docs/outputs.md describes it.
FORMAT_VERSION = 1
_PACKAGES = ("snakemake", "numpy", "scipy", "numba", "polars", "pyarrow", "matplotlib", "torch")


def manifest(config: dict[str, Any], inputs: dict[str, str]) -> dict[str, Any]:
    installed = {name: found.version for name in _PACKAGES for found in distributions(name=name)}
    return {
        "format_version": FORMAT_VERSION,
        "config": config,
        "versions": {"driftcal": __version__, "python": platform.python_version(), **installed},
        "inputs": {path: f"sha256:{sha}" for path, sha in inputs.items()},
    }
