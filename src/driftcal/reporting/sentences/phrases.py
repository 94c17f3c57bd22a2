"""The parts that sentences on several subjects share."""

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.wording import percent, reranking_phrase
from driftcal.verdict.result import NamedSetting


def trained(setting: NamedSetting, experiment: Experiment) -> str:
    """Return the model and its history, such as 'ease on the last 2 days'."""
    history = experiment.history(setting.history, setting.length)
    if history.keeps_all and history.length:
        return f"{setting.model} on all history with {setting.label}"
    return f"{setting.model} on {setting.label}"


def reranked(setting: NamedSetting, experiment: Experiment) -> str:
    """Return the re-ranker and its settings, such as 'twra at weight 0.3'."""
    if setting.reranker == "none":
        return "no re-ranker"
    return reranking_phrase(experiment.reranking(setting.model, setting.variant))


def whole_setting(setting: NamedSetting, experiment: Experiment) -> str:
    """Return the model, its history and its re-ranker, if it has one."""
    if setting.reranker == "none":
        return trained(setting, experiment)
    return f"{trained(setting, experiment)} with {reranked(setting, experiment)}"


def newest_validation(experiment: Experiment) -> str:
    """Return the name of the one validation period that comes just before the test period."""
    return "the newest validation period" if len(experiment.folds) > 1 else "the validation period"


def lower_or_higher(loss: float) -> str:
    """Return a share that is lost in words, such as '5% lower', or '4% higher' for a gain."""
    size = percent(abs(loss))
    if size == "0%":
        return "no lower"
    return f"{size} {'lower' if loss > 0 else 'higher'}"
