"""Running all folds of a trial. Finished grid points and folds are taken from a cache."""

from collections.abc import Sequence
from typing import NamedTuple

from driftcal.evaluation.cache import FitCache, keep, restore
from driftcal.evaluation.records import FoldFiles, Recorder
from driftcal.evaluation.trial import Trial
from driftcal.evaluation.trial_result import TrialResultFile
from driftcal.protocols.base import SPLITS

#: The keys of a study on which the score of a grid point does not depend.
_KEYS_AFTER_TUNING = {"folds", "models", "rerankers", "metrics", "calibration", "seeds"}
_KEYS_AFTER_TUNING |= {"cutoffs", "save_scores"}


class InputHashes(NamedTuple):
    """The hashes of what a trial's results depend on, besides the config."""

    #: By the name of each sample.
    samples: dict[str, str]
    #: Those of the dataset's IDs and categories.
    dataset: list[str]
    #: That of the code that tuning runs, which leaves out the re-rankers.
    tuning_code: str
    all_code: str
    #: By its path in the config, those of each file or folder under a method's `files`.
    declared_files: dict[str, dict[str, str]]


def run_folds(
    trial: Trial, outputs: Sequence[FoldFiles], cache: FitCache, hashes: InputHashes, threads: int
) -> None:
    """Write the files of every fold. `outputs` starts with those of fold 1."""
    experiment, study = trial.experiment, trial.experiment.study
    recorder = Recorder(experiment, trial.model, trial.history, trial.ids)
    tuning_config = [
        study.model_dump(mode="json", exclude=_KEYS_AFTER_TUNING),
        study.models[trial.model].type,
        study.seeds[0],
        [hashes.declared_files[path] for path in study.models[trial.model].files],
    ]
    whole_config = [study.model_dump(mode="json", exclude={"folds"}), hashes.declared_files]

    for fold in reversed(experiment.folds):
        files = outputs[fold - 1]
        validation_rows, test_rows = (
            hashes.samples[experiment.protocol.sample_name(trial.history, fold, split)]
            for split in SPLITS
        )
        common = repr(trial.history), fold, hashes.dataset, validation_rows
        finished_points = cache.entry(hashes.tuning_code, tuning_config, common)
        points = trial.grid_points(fold)  # They hold any other models that are signals.
        finished_fold = cache.entry(hashes.all_code, whole_config, common, test_rows, points)
        if restore(finished_fold, files):
            continue
        tuning = trial.tune(fold, threads, checkpoints=finished_points)
        seed_results = trial.evaluate(tuning.spec, fold) if tuning.spec else []
        by_split = recorder.record(fold, seed_results, files)
        TrialResultFile(files.trial_result).save(by_split, tuning, trial.ranks)
        keep(finished_fold, files)
    cache.prune()
