"""Model types by name. They load on demand, so that a job depends only on its own model's code."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from driftcal.config.base import parse
from driftcal.errors import DriftcalError, suggest
from driftcal.models.base import Model

MODELS = {
    "bpr": "driftcal.models.bpr.model:BPR",
    "ease": "driftcal.models.ease:Ease",
    "hhp": "driftcal.models.walk:HHP",
    "itemknn": "driftcal.models.itemknn:ItemKNN",
    "p3": "driftcal.models.walk:P3",
    "p3alpha": "driftcal.models.walk:P3Alpha",
    "popularity": "driftcal.models.popularity:Popularity",
    "random": "driftcal.models.noise:Noise",
    "rp3beta": "driftcal.models.walk:RP3Beta",
}


def import_path(kind: str) -> tuple[str, str]:
    """The module and the class of a built-in type, or of the user's `module:Class`."""
    module, _, name = MODELS.get(kind, kind).partition(":")
    if not (name.isidentifier() and all(part.isidentifier() for part in module.split("."))):
        raise DriftcalError(
            f"unknown model type '{kind}'. {suggest(kind, MODELS)} "
            "Name a model of your own as type: 'module:Class'."
        )
    if kind not in MODELS and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return module, name


def model_class(kind: str) -> Any:
    module, name = import_path(kind)
    if kind in MODELS:
        return getattr(import_module(module), name)
    try:
        found = getattr(import_module(module), name)
    except Exception as error:  # The user's module can fail in any way.
        raise DriftcalError(
            f"cannot load the model '{kind}': {type(error).__name__}: {error}. Its module must be "
            "installed, or lie in the working directory."
        ) from error
    if not (hasattr(found, "fit") and hasattr(found, "score")):
        raise DriftcalError(f"the model '{kind}' needs the methods fit(training) and score(users)")
    return found


def build(kind: str, settings: dict[str, Any]) -> Model:
    found = model_class(kind)
    return found(parse(found.Options, settings)) if kind in MODELS else found(**settings)
