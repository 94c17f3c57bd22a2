"""Words for numbers, histories and settings: the pieces of sentences, table cells and labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from driftcal.config.windows import Size
from driftcal.counting import listed
from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.histories.base import History
from driftcal.rerankers.rerankings import Reranking
from driftcal.stats.series import EPSILON
from driftcal.verdict.result import NamedSetting, Verdict


def percent(share: float) -> str:
    """Return a share of 0 or more in whole percent. Only none is 0%, and only all is 100%."""
    if EPSILON < share <= 0.005:
        return "under 1%"
    if 0.995 <= share < 1 - EPSILON:
        return "over 99%"
    return f"{share:z.0%}"


def lower_or_higher(loss: float) -> str:
    """Return a share that is lost in words, such as '5% lower', or '4% higher' for a gain."""
    size = percent(abs(loss))
    if size == "0%":
        return "no lower"
    return f"{size} {'lower' if loss > 0 else 'higher'}"


def signed(change: float) -> str:
    """Return a change with three decimals, or with more where it would look like 0."""
    if abs(change) < EPSILON:
        return "0.000"
    if abs(change) < 0.0005:
        return np.format_float_positional(change, precision=1, fractional=False, sign=True)
    return f"{change:+.3f}"


def change_with_interval(change: float | None, low: float | None, high: float | None) -> str:
    """Return words such as '+0.362 [+0.336, +0.385]'."""
    words = "unknown" if change is None else signed(change)
    if low is None or high is None:
        return words
    return f"{words} [{signed(low)}, {signed(high)}]"


# Folds and histories.


def folds_phrase(numbers: Sequence[int]) -> str:
    """Return words such as 'fold 2' or 'folds 2 and 3'."""
    noun = "fold" if len(numbers) == 1 else "folds"
    return f"{noun} {listed([str(number) for number in numbers])}"


def newest_validation(experiment: Experiment) -> str:
    """Return the name of the one validation period that comes just before the test period."""
    return "the newest validation period" if len(experiment.folds) > 1 else "the validation period"


def newest_test(experiment: Experiment) -> str:
    """Return the name of the newest fold's test period."""
    return "the newest test period" if len(experiment.folds) > 1 else "the test period"


def histories_phrase(histories: Sequence[History], size: Size) -> str:
    """Return words such as 'the last 1 to 3 and 7 days; all history'."""
    lengths_by_kind: dict[type[History], list[float]] = {}
    for history in histories:
        if history.length:
            lengths_by_kind.setdefault(type(history), []).append(history.length)
    parts = [_lengths_phrase(kind, lengths, size) for kind, lengths in lengths_by_kind.items()]
    parts += [history.phrase(size) for history in histories if not history.length]
    return "; ".join(parts)


def _lengths_phrase(kind: type[History], lengths: list[float], size: Size) -> str:
    """Return the words for one kind of history. Three or more lengths in a row become a range."""
    amounts = []
    for run in kind.runs(sorted(lengths)):
        numbers = [f"{length * size.number:g}" for length in run]
        if len(numbers) > 2:
            amounts.append(f"{numbers[0]} to {numbers[-1]}")
        else:
            amounts += numbers
    _amount, unit = size.phrase(max(lengths)).split()
    return f"{kind.lead or kind.kind} {listed(amounts)} {unit}"


# Settings, in short for the rows of tables and for legends.


def reranker_label(row: dict[str, Any], experiment: Experiment) -> str:
    """Return a row's re-ranker setting, such as 'twra 0.3', or nothing for the plain model."""
    return "" if row["reranker"] == "none" else experiment.reranking_of(row).words


def setting_label(row: dict[str, Any], experiment: Experiment) -> str:
    """Return a row's model and re-ranker setting, such as 'ease + twra 0.3'."""
    reranker = reranker_label(row, experiment)
    return f"{row['model']} + {reranker}" if reranker else row["model"]


# Settings, in full for sentences.


def reference_of(verdict: Verdict, experiment: Experiment) -> str:
    """Return the name of the setting that `verdict.reference` stands for in this study."""
    if (
        experiment.forward_options.verdict_options.reference == "simple_rule"
        and verdict.simple_rule
    ):
        return "the simple rule"
    return "the baseline"


def setting_phrase(setting: NamedSetting, experiment: Experiment) -> str:
    """Return the model, its history and its re-ranker, if it has one."""
    model = model_and_history(setting, experiment)
    if setting.reranker == "none":
        return model
    return f"{model} with {reranker_of(setting, experiment)}"


def model_and_history(setting: NamedSetting, experiment: Experiment) -> str:
    """Return words such as 'ease on the last 2 days'."""
    history = experiment.history(setting.history, setting.length)
    words = f"{setting.model} on {setting.label}"
    if history.keeps_all and history.length:
        words = f"{setting.model} on all history with {setting.label}"
    if setting.model in experiment.models and (events := experiment.events_of(setting.model)):
        words += f" ({listed(events)} only)"
    return words


def reranker_of(setting: NamedSetting, experiment: Experiment) -> str:
    """Return words such as 'twra at weight 0.3', or 'no re-ranker'."""
    if setting.reranker == "none":
        return "no re-ranker"
    return reranking_phrase(experiment.reranking(setting.model, setting.reranker_key))


def reranking_phrase(reranking: Reranking) -> str:
    """Return a whole chain in words, such as 'twra at weight 0.3, then balanced at spread 2'."""
    return ", then ".join(_link_phrase(link) for link in reranking.chain)


def _link_phrase(link: Reranking) -> str:
    """Return one re-ranker with its weight, its main settings, and those that the study varies."""
    parts = []
    if link.reranker_key.weight is not None:
        parts.append(f"weight {link.reranker_key.weight:g}")
    named_keys = {*link.varied, *link.reranker.main_settings} - {"weight"}
    for key, value in link.settings.items():
        if key in named_keys:
            parts.append(
                f"{key} {value:g}" if isinstance(value, int | float) else f"{key}: {value}"
            )
    return f"{link.label} at {listed(parts)}" if parts else link.label
