"""Fitting a recommender on the whole log, in a notebook."""

from typing import Any

from driftcal.api import splits, steps
from driftcal.api.data import Data, warn
from driftcal.compute.threads import one_blas_thread
from driftcal.config import likely_mistakes
from driftcal.errors import DriftcalError
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.fitting import ModelSpec
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.models.early_stopping import IterativeModel
from driftcal.protocols.histories.base import ALL, History
from driftcal.readers import data_warnings
from driftcal.serving import whole_log
from driftcal.serving.recommender import Recommender
from driftcal.serving.setting import ServingSetting

#: The keys of a study that have a meaning for one recommender.
_STUDY_KEYS = {"available", "calibration", "exclude", "horizon", "repeats", "top_k"}


def fit_recommender(
    data: Data,
    model: str | type | dict[str, Any] = "blend",
    reranker: str | type | dict[str, Any] | None = None,
    *,
    size: str = "1w",
    length: int | None = None,
    half_life: float | None = None,
    seed: int = 0,
    **study: Any,
) -> Recommender:
    """Fit a model and a re-ranker on all of the log, as the target `recommend` does.

    Each is a name, a class, or a dict with its `type` and its settings.
    """
    if not isinstance(data, Data):
        raise DriftcalError("fit_recommender takes the dataset that driftcal.load returns")
    if unknown := sorted(set(study) - _STUDY_KEYS):
        raise DriftcalError(
            f"unknown argument '{unknown[0]}'. A model's settings go beside its type, as in "
            f"{{'type': 'ease', 'regularization': 500}}. Of a study's keys, these are valid: "
            f"{', '.join(sorted(_STUDY_KEYS))}"
        )
    warn(likely_mistakes.of_size(size, "size"))
    study |= {"models": {"model": _as_settings(model)}}
    if reranker is not None:
        study |= {"rerankers": {"reranker": _as_settings(reranker)}}
    experiment = splits.forward_experiment(data, {"size": size}, length, half_life, seed, study)
    *_, reranking = rerankings = experiment.rerankings("model")
    if len(rerankings) > 2:
        raise DriftcalError("give the re-ranker one value of each setting")
    history = experiment.learned_history("model")
    history = history or (experiment.histories[0] if length or half_life else ALL)

    with one_blas_thread(), data_warnings.collected() as warnings:
        spec = _tuned(data, experiment, history)
        setting = ServingSetting.of(TunedSetting(history, spec, reranking), experiment)
        dataset = whole_log.WholeDataset(
            data.log, data.categories, data.settings.prepare, data.interactions
        )
        recommender = whole_log.fit(dataset, setting, experiment.forward_options)
    warn(warnings)
    return recommender


def _as_settings(method: Any) -> dict[str, Any]:
    return method if isinstance(method, dict) else {"type": method}


def _tuned(data: Data, experiment: Experiment, history: History) -> ModelSpec:
    """Return the one grid point. If there are several, or epochs to choose, validation chooses."""
    grid = experiment.models["model"]
    only_spec = ModelSpec(grid.type, grid.points[0])
    if len(grid.points) == 1 and not isinstance(only_spec.build(), IterativeModel):
        return only_spec
    split = splits.forward_split(data, experiment, history, fold=1)
    _, spec = steps.tuned(steps.trial_of(split, grid), fold=1)
    return spec
