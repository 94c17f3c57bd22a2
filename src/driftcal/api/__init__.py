"""The Python API: the workflow's steps as functions, which give the workflow's numbers.

Arguments are config keys, and mean what they do there. docs/api.md has examples.
"""

from driftcal.api.data import load
from driftcal.api.recommenders import fit_recommender
from driftcal.api.results import open_study
from driftcal.api.running import run
from driftcal.api.splits import cut, forward, split
from driftcal.api.steps import fit, measure, recommend

__all__ = [
    "cut",
    "fit",
    "fit_recommender",
    "forward",
    "load",
    "measure",
    "open_study",
    "recommend",
    "run",
    "split",
]
