"""Running all folds of a trial. Finished grid points and folds are taken from a cache."""

from collections.abc import Sequence

from driftcal.evaluation.cache import keep, restore
from driftcal.evaluation.records import FoldFiles, Recorder
from driftcal.evaluation.trial import Trial
from driftcal.evaluation.trial_cache import TrialCache
from driftcal.evaluation.trial_result import TrialResultFile


def run_folds(trial: Trial, outputs: Sequence[FoldFiles], cache: TrialCache, threads: int) -> None:
    """Write the files of every fold. `outputs` starts with those of fold 1."""
    recorder = Recorder(trial.experiment, trial.model, trial.history, trial.ids)
    for fold in reversed(trial.experiment.folds):
        files = outputs[fold - 1]
        finished_points, finished_fold = cache.grid_points(fold), cache.finished_fold(fold)
        cache.hold_periods(fold)
        if restore(finished_fold, files):
            continue
        tuning = trial.tune(fold, threads, checkpoints=finished_points)
        seed_results = trial.evaluate(tuning.spec, fold) if tuning.spec else []
        by_split = recorder.record(fold, seed_results, files)
        TrialResultFile(files.trial_result).save(by_split, tuning, trial.ranks)
        del by_split  # Or it would stay in memory while the next fold runs.
        keep(finished_fold, files)
