"""The results of all of a study's trials and outside lists, read from their files."""

from dataclasses import dataclass
from functools import cached_property

from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.segments import Members
from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.evaluation.trial_result import TrialResult, TrialResultFile
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.evaluation.tuning import Tuning
from driftcal.protocols.histories.base import History


@dataclass
class StudyResults:
    experiment: Experiment
    #: By model, the name of the history, and fold.
    trial_results: dict[tuple[str, str, int], TrialResultFile]
    #: By fold and split.
    segments: dict[tuple[int, str], Members]
    #: By fold and split, how many users can be evaluated. Only `forward` counts them.
    evaluated_users: dict[tuple[int, str], int]

    def on(self, fold: int, split: str) -> SplitResults:
        """Return every setting's results on one split of one fold."""
        experiment = self.experiment
        results = SplitResults(experiment.metrics, self.segments[fold, split])
        for model, history in experiment.systems:
            reranker_keys = [reranking.reranker_key for reranking in experiment.rerankings(model)]
            trial_result = self.trial_results[model, history.name, fold].on(split)
            results.add(model, history, reranker_keys, trial_result)
        return results

    def newest_test_result(self, setting: Setting) -> TrialResult:
        """Read what an evaluated setting's trial saved of the newest test, such as its lists."""
        trial_result = self.trial_results[setting.model, setting.history.name, 1].on("test")
        assert trial_result is not None
        return trial_result

    def tuned(self, setting: Setting, fold: int) -> TunedSetting:
        """Return an evaluated setting with its model at the grid point that the fold chose."""
        spec = self.tunings[setting.model, setting.history, fold].spec
        assert spec is not None
        reranking = self.experiment.reranking(setting.model, setting.reranker_key)
        return TunedSetting(setting.history, spec, reranking)

    @cached_property
    def tunings(self) -> dict[tuple[str, History, int], Tuning]:
        """The grid search of each model, history and fold."""
        return {
            (model, history, fold): self.trial_results[model, history.name, fold].tuning()
            for model, history in self.experiment.trials
            for fold in self.experiment.folds
        }

    def skipped(self, fold: int) -> dict[tuple[str, History], str]:
        """Return the models and histories with too little to learn from, each with its reason."""
        reasons = {}
        for model, history in self.experiment.trials:
            first_point = self.tunings[model, history, fold].points[0]
            if first_point.status == "no_data" and first_point.problem:
                reasons[model, history] = first_point.problem
        return reasons
