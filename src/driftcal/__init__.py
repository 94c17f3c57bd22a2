"""How much history to train a recommender on, and how to re-rank it.

The public names load on first use, so that a job imports only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from driftcal.api import (
        DriftcalError,
        Training,
        cut,
        fit,
        forward,
        load,
        measure,
        recommend,
        snakefile,
        split,
    )

__version__ = "0.1.0"
__all__ = [
    "DriftcalError",
    "Training",
    "cut",
    "fit",
    "forward",
    "load",
    "measure",
    "recommend",
    "snakefile",
    "split",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("driftcal.api"), name)
    raise AttributeError(f"module 'driftcal' has no attribute {name!r}")
