"""Words for settings, histories and numbers, shared by sentences, tables and figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from driftcal.config.windows import Size
from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.histories.base import History
from driftcal.rerankers.variants import Reranking
from driftcal.stats.statistics import NOISE
from driftcal.verdict.result import Difference

#: How the lines of a summary start that are a warning, and a row of its table.
WARNING, INDENT = "Warning: ", "  "


def variant_label(row: dict[str, Any], experiment: Experiment) -> str:
    """The re-ranker setting of a table's row, or nothing for the plain model."""
    return "" if row["reranker"] == "none" else experiment.reranking_of(row).words


def setting_label(row: dict[str, Any], experiment: Experiment) -> str:
    return " + ".join(filter(None, (row["model"], variant_label(row, experiment))))


def reranking_phrase(reranking: Reranking) -> str:
    """Return a whole chain in words, such as 'twra at weight 0.3, then balanced at spread 2'."""
    return ", then ".join(map(_with_settings, reranking.chain))


def _with_settings(reranking: Reranking) -> str:
    weight, named = reranking.variant.weight, {*reranking.varied, *reranking.reranker.main_settings}
    parts = [] if weight is None else [f"weight {weight:g}"]
    parts += [
        f"{key} {value:g}" if isinstance(value, int | float) else f"{key}: {value}"
        for key, value in reranking.settings.items()
        if key in named - {"weight"}
    ]
    return f"{reranking.label} at {listed(parts)}" if parts else reranking.label


def folds_phrase(numbers: Sequence[int]) -> str:
    """Return words such as 'fold 2' or 'folds 2 and 3'."""
    return f"{'fold' if len(numbers) == 1 else 'folds'} {listed(list(map(str, numbers)))}"


def percent(share: float) -> str:
    """Return a share of 0 or more in whole percent. Only none is 0%, and only all is 100%."""
    if NOISE < share <= 0.005:
        return "under 1%"
    if 0.995 <= share < 1 - NOISE:
        return "over 99%"
    return f"{share:z.0%}"


def signed(change: float) -> str:
    """Return a change with three decimals, or with more where it would look like 0."""
    if abs(change) < NOISE:
        return "0.000"
    if abs(change) < 0.0005:
        return np.format_float_positional(change, precision=1, fractional=False, sign=True)
    return f"{change:+.3f}"


def change_with_interval(difference: Difference) -> str:
    """Return words such as '+0.362 [+0.336, +0.385]'."""
    mean = "unknown" if difference.mean is None else signed(difference.mean)
    if difference.ci_low is None or difference.ci_high is None:
        return mean
    return f"{mean} [{signed(difference.ci_low)}, {signed(difference.ci_high)}]"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def histories_phrase(histories: Sequence[History], size: Size) -> str:
    """Such as 'the last 1 to 3 and 7 days; all history'."""
    parts = []
    for kind in dict.fromkeys(type(history) for history in histories if history.length):
        lengths = sorted(h.length for h in histories if type(h) is kind and h.length)
        amounts = [
            " to ".join(f"{end * size.number:g}" for end in ends)
            for run in kind.runs(lengths)
            for ends in ([(run[0], run[-1])] if len(run) > 2 else [(one,) for one in run])
        ]
        unit = size.phrase(lengths[-1]).split()[1]
        parts.append(f"{kind.lead or kind.kind} {listed(amounts)} {unit}")
    return "; ".join([*parts, *(h.phrase(size) for h in histories if not h.length)])


def leading_item(most_shown: pl.DataFrame, lists: str) -> list[str]:
    """A sentence on the item that is shown most, if any is shown."""
    if most_shown.is_empty():
        return []
    row = most_shown.row(0, named=True)
    is_tied = (most_shown["share"] == row["share"]).sum() > 1
    lead = "One of the most-shown items" if is_tied else "The most-shown item"
    name = f" ({' '.join(row['name'].split())})" if row["name"] else ""
    return [f"{lead}, {row['item']!r}{name}, is in {percent(row['share'])} of {lists}."]
