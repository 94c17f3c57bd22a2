"""Fitting a recommender on the whole log, in a notebook."""

from typing import Any

from driftcal.api import splits, steps
from driftcal.api.data import Data
from driftcal.compute.threads import one_blas_thread
from driftcal.config import likely_mistakes
from driftcal.config.refresh import NEVER, as_interval, require_within_period
from driftcal.config.windows import LAST_WHOLE
from driftcal.errors import DriftcalError, TooLittleDataError
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.fitting import ModelSpec
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.models.early_stopping import IterativeModel
from driftcal.protocols.histories.base import History
from driftcal.protocols.samples.resolution import require_fine_times
from driftcal.readers import data_warnings
from driftcal.readers.data_warnings import warn
from driftcal.serving import whole_log
from driftcal.serving.given_ids import given_ids
from driftcal.serving.recommender import Recommender
from driftcal.serving.setting import ServingSetting

#: The keys of a study that have a meaning for one recommender.
_STUDY_KEYS = {"available", "calibration", "exclude", "horizon", "repeats", "target", "top_k"}
#: The model's label in that study.
_MODEL = "model"


def fit_recommender(
    data: Data,
    model: str | type | dict[str, Any] = "blend",
    reranker: str | type | dict[str, Any] | None = None,
    *,
    size: str = "1w",
    length: int | None = None,
    half_life: float | None = None,
    refresh: str = NEVER,
    seed: int = 0,
    **study: Any,
) -> Recommender:
    """Fit a model and a re-ranker on all of the log, as the target `recommend` does.

    Each is a name, a class, or a dict with its `type` and its settings. `refresh` says how often
    the lists will be refreshed, such as 6h, so that `blend` can learn weights to suit that.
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
    try:
        refresh = as_interval(refresh)
    except ValueError as error:
        raise DriftcalError(f"refresh: {error}") from None
    for key in ("available", "exclude"):
        if not isinstance(study.get(key), dict | None):
            study[key] = given_ids(study[key], key)
    study["models"] = {_MODEL: _as_settings(model, "model")}
    if reranker is not None:
        study["rerankers"] = {"reranker": _as_settings(reranker, "reranker")}
    # The end matters only if the model is tuned, which needs a whole period to validate on.
    window_keys = {"size": size, "end": LAST_WHOLE}
    experiment, history = splits.forward_experiment(
        data, window_keys, length, half_life, seed, study
    )
    if refresh != NEVER:
        window, horizon = experiment.study.windowing.duration, experiment.forward_options.horizon
        require_within_period(refresh, window, horizon, "refresh")
        require_fine_times(data.log.events, {refresh: "refresh"})
    plain, *reranked = experiment.rerankings(_MODEL)
    if len(reranked) > 1:
        raise DriftcalError("give the re-ranker one value of each setting")
    reranking = reranked[0] if reranked else plain
    history = experiment.learned_history(_MODEL) or history

    with one_blas_thread(), data_warnings.collected() as warnings:
        spec = _tuned(data, experiment, history)
        tuned = TunedSetting(history, spec, reranking)
        setting = ServingSetting.of(tuned, experiment).refreshed(refresh)
        dataset = whole_log.WholeDataset(
            data.log, data.categories, data.settings.prepare, data.interactions
        )
        try:
            recommender = whole_log.fit(dataset, setting, experiment.forward_options)
        except TooLittleDataError as error:
            raise DriftcalError(f"{spec.type} cannot be fitted at size={size!r}: {error}") from None
    warn(warnings)
    return recommender


def _as_settings(method: Any, argument: str) -> dict[str, Any]:
    settings = method if isinstance(method, dict) else {"type": method}
    if "type" not in settings:
        raise DriftcalError(f"{argument}: a dict of settings needs the key 'type'")
    if settings["type"] == "lists":
        raise DriftcalError(f"{argument}: outside lists cannot be fitted")
    return settings


def _tuned(data: Data, experiment: Experiment, history: History) -> ModelSpec:
    """Return the one grid point. If there are several, or epochs to choose, validation chooses."""
    grid = experiment.models[_MODEL]
    only_spec = ModelSpec(grid.type, grid.points[0])
    if len(grid.points) == 1 and not isinstance(only_spec.build(), IterativeModel):
        return only_spec
    split = splits.forward_split(data, experiment, history, fold=1)
    _, spec = steps.tuned(steps.trial_of(split, grid), fold=1)
    return spec
