"""A setting that is ready to be fitted on other rows than it was tested on."""

from typing import NamedTuple

from driftcal.evaluation.fitting import ModelSpec
from driftcal.protocols.histories.base import History
from driftcal.rerankers.rerankings import Reranking


class TunedSetting(NamedTuple):
    history: History
    #: The model at the grid point that validation chose.
    spec: ModelSpec
    reranking: Reranking
