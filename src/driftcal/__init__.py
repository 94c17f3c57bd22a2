"""How much history to train a recommender on, and how to re-rank it.

The public names load on first use, so that a job imports only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from driftcal.api import (
        cut,
        fit,
        fit_recommender,
        forward,
        load,
        measure,
        open_study,
        recommend,
        run,
        split,
    )
    from driftcal.errors import DriftcalError
    from driftcal.install import snakefile
    from driftcal.metrics.base import Metric
    from driftcal.models.base import Model
    from driftcal.protocols.histories.base import History
    from driftcal.protocols.holdout import Holdout
    from driftcal.protocols.tasks.training import Training
    from driftcal.rerankers.base import Reranker
    from driftcal.rerankers.calibrated import calibrate
    from driftcal.serving.recommender import Recommender

__version__ = "0.2.0"
__all__ = [
    "DriftcalError",
    "History",
    "Holdout",
    "Metric",
    "Model",
    "Recommender",
    "Reranker",
    "Training",
    "calibrate",
    "cut",
    "fit",
    "fit_recommender",
    "forward",
    "load",
    "measure",
    "open_study",
    "recommend",
    "run",
    "snakefile",
    "split",
]
#: The module of each name that is not in `api`.
_MODULES = {
    "DriftcalError": "errors",
    "History": "protocols.histories.base",
    "Holdout": "protocols.holdout",
    "Metric": "metrics.base",
    "Model": "models.base",
    "Recommender": "serving.recommender",
    "Reranker": "rerankers.base",
    "Training": "protocols.tasks.training",
    "calibrate": "rerankers.calibrated",
    "snakefile": "install",
}


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(f"driftcal.{_MODULES.get(name, 'api')}"), name)
    raise AttributeError(f"module 'driftcal' has no attribute {name!r}")


def __dir__() -> list[str]:
    """Return the public names too, so that a notebook completes them."""
    return sorted({*globals(), *__all__})
