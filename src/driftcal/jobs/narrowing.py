"""The part of a study that one job depends on, so that a change to the rest does not rerun it."""

from driftcal.config.studies import Study
from driftcal.evaluation.experiment import Experiment

_KEYS_FOR_OUTPUT = {"paper", "save_trec", "segments"}
_KEYS_FOR_LISTS = {"models", "rerankers", "metrics", "top_k", "cutoffs", "calibration"}
_KEYS_FOR_LISTS |= {"save_lists", "save_scores", "diagnostic_users"}


def for_samples(experiment: Experiment) -> Study:
    """Return the study without the keys that its samples do not depend on."""
    unused = _KEYS_FOR_OUTPUT | _KEYS_FOR_LISTS | experiment.protocol.reported_only
    keys = experiment.study.model_dump(mode="json", exclude=unused)
    if windows := experiment.study.windows:
        keys["windows"] = windows.cutting.dump()
    return Study(**keys)


def for_model(experiment: Experiment, label: str) -> Study:
    """Return the study with that model alone, and only the keys that its lists depend on."""
    study = experiment.study
    unused = _KEYS_FOR_OUTPUT | experiment.protocol.reported_only
    keys = study.model_dump(mode="json", exclude=unused)
    keys["models"] = {label: study.models[label].dump()}
    for signal in experiment.signals_of(label):  # Its job fits those models too.
        if files := study.models[signal].files:
            keys["models"][label].setdefault("files", []).extend(files)
    keys["rerankers"] = {
        name: grid.dump() | {"models": None} for name, grid in experiment.rerankers(label).items()
    }
    if study.windows:
        keys["windows"] = study.windows.cutting.dump()
        if label in experiment.models_that_learn_history:
            # Such a model is also tried on the log cut to each length.
            keys["windows"]["lengths"] = study.windows.lengths
    return Study(**keys)


def for_replays(experiment: Experiment) -> Study:
    """Return the study without the keys that neither its choices nor a replay depend on."""
    unused = _KEYS_FOR_OUTPUT | {"refresh", "retraining", "ship", "available", "exclude"}
    return Study(**experiment.study.model_dump(mode="json", exclude=unused))
