"""The parts that sentences on several subjects share."""

from driftcal.protocols.base import Protocol
from driftcal.reporting.wording import percent, reranking_phrase
from driftcal.verdict.result import NamedSetting


def trained(setting: NamedSetting, protocol: Protocol) -> str:
    """Return the model and its history, such as 'ease on the last 2 days'."""
    history = protocol.history(setting.history, setting.length)
    if history.keeps_all and history.length:
        return f"{setting.model} on all history with {setting.label}"
    return f"{setting.model} on {setting.label}"


def reranked(setting: NamedSetting, protocol: Protocol) -> str:
    """Return the re-ranker and its settings, such as 'twra at weight 0.3'."""
    if setting.reranker == "none":
        return "no re-ranker"
    return reranking_phrase(protocol.reranking(setting.model, setting.variant))


def whole_setting(setting: NamedSetting, protocol: Protocol) -> str:
    """Return the model, its history and its re-ranker, if it has one."""
    if setting.reranker == "none":
        return trained(setting, protocol)
    return f"{trained(setting, protocol)} with {reranked(setting, protocol)}"


def newest_validation(protocol: Protocol) -> str:
    """Return the name of the one validation period that comes just before the test period."""
    return "the newest validation period" if len(protocol.folds) > 1 else "the validation period"


def lower_or_higher(loss: float) -> str:
    """Return a share that is lost in words, such as '5% lower', or '4% higher' for a gain."""
    size = percent(abs(loss))
    if size == "0%":
        return "no lower"
    return f"{size} {'lower' if loss > 0 else 'higher'}"
