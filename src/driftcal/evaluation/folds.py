"""A trial's folds, each run once: finished grid points and folds are taken from a cache."""

from collections.abc import Sequence
from pathlib import Path

from driftcal.evaluation.cache import Cache, keep, restore
from driftcal.evaluation.records import record
from driftcal.evaluation.trial import Trial
from driftcal.evaluation.trial_result import TrialResultFile
from driftcal.protocols.base import SPLITS

_AFTER_TUNING = {"folds", "models", "rerankers", "metrics", "calibration", "seeds"}
_AFTER_TUNING |= {"cutoffs", "save_scores"}


def run_folds(
    trial: Trial,
    outputs: Sequence[Sequence[Path]],
    cache: Cache,
    content: dict[str, str],
    code: tuple[str, str],
    threads: int,
) -> None:
    """`outputs` are each fold's outcome, lists and user metrics.

    `content` has the hashes of the samples by name, and of `ids`, `categories` and `raw` files.
    `code` has the hashes of the code that tuning and evaluation run.
    """
    protocol, study, history = trial.protocol, trial.protocol.study, repr(trial.history)
    tuned = study.model_dump(mode="json", exclude=_AFTER_TUNING), study.models[trial.model].type
    evaluated = study.model_dump(mode="json", exclude={"folds"})
    known = content["ids"], content.get("categories"), content["raw"]
    for fold in reversed(protocol.folds):
        trial_result, lists, user_metrics = files = list(outputs[fold - 1])
        rows = [content[protocol.sample_name(trial.history, fold, split)] for split in SPLITS]
        points = cache.entry(code[0], tuned, history, study.seeds[0], fold, rows[0], known)
        finished = cache.entry(code[1], evaluated, history, fold, rows, known)
        if restore(finished, files):
            continue
        tuning = trial.tune(fold, threads, points)
        trial_results = record(trial, fold, trial.runs(fold, tuning), lists, user_metrics)
        TrialResultFile(trial_result).save(tuning, trial_results, trial.ranks)
        keep(finished, files)
    cache.prune()
