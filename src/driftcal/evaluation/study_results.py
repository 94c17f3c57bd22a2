"""The results of all of a study's trials and outside lists, read from their files."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.split_results import SplitResults
from driftcal.evaluation.trial_result import TrialResultFile
from driftcal.evaluation.tuning import Tuning
from driftcal.protocols.histories.base import History


@dataclass
class StudyResults:
    experiment: Experiment
    #: By model, the name of the history, and fold.
    trial_results: dict[tuple[str, str, int], TrialResultFile]
    #: By fold and split, the users' segments, as `segments.thirds` gives them.
    thirds: dict[tuple[int, str], np.ndarray]
    #: By fold and split, how many users can be evaluated. Only `forward` counts them.
    evaluated_users: dict[tuple[int, str], int]

    def on(self, fold: int, split: str) -> SplitResults:
        """Return every setting's results on one split of one fold."""
        experiment = self.experiment
        results = SplitResults(experiment.metrics, self.thirds[fold, split])
        for model, history in experiment.systems:
            variants = [reranking.variant for reranking in experiment.rerankings(model)]
            trial_result = self.trial_results[model, history.name, fold].on(split)
            results.add(model, history, variants, trial_result)
        return results

    @cached_property
    def tunings(self) -> dict[tuple[str, History, int], Tuning]:
        """The grid search of each model, history and fold."""
        return {
            (model, history, fold): self.trial_results[model, history.name, fold].tuning()
            for model, history in self.experiment.trials
            for fold in self.experiment.folds
        }

    def skipped(self, fold: int) -> dict[tuple[str, History], str]:
        """Return the reason of each model that said that a history gave it too little to learn."""
        reasons = {}
        for model, history in self.experiment.trials:
            first_point = self.tunings[model, history, fold].points[0]
            if first_point.status == "no_data" and first_point.problem:
                reasons[model, history] = first_point.problem
        return reasons
