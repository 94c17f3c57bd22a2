"""Names for histories, settings and metrics, shared by sentences, tables and figures."""

from collections.abc import Sequence
from typing import Any

from driftcal.config.windows import Size
from driftcal.protocols.task import History

_METRICS = {
    "ndcg": "NDCG@{k}",
    "valid_ndcg": "Validation NDCG@{k}",
    "recall": "Recall@{k}",
    "precision": "Precision@{k}",
    "miscalibration": "Miscalibration",
    "hamming": "Hamming distance",
}


def metric_name(metric: str, k: object) -> str:
    return _METRICS.get(metric, metric.capitalize()).format(k=k)


def metric_label(metric: str, k: object, base: float = 2) -> str:
    """The name with its unit, for an axis."""
    units = {"novelty": "bits", "miscalibration": "bits" if base == 2 else f"base {base:.3g}"}
    return metric_name(metric, k) + (f" ({units[metric]})" if metric in units else "")


def history_phrase(history: History, size: Size | None) -> str:
    if history.length is None or size is None:
        return "all history"
    if history.kind == "window":
        return f"the last {size.phrase(history.length)}"
    return f"a half-life of {size.phrase(history.length)}"


def history_label(history: History, size: Size | None) -> str:
    """Shorter than the phrase, for tables and legends."""
    if history.length is None or size is None:
        return "all"
    return ("half-life " if history.kind == "decay" else "") + size.phrase(history.length)


def variant_label(row: dict[str, Any]) -> str:
    """The re-ranker setting of a table's row, or nothing for the plain model."""
    if row["reranker"] == "none":
        return ""
    profile = f", {row['profile']} profile" if row["profile"] else ""
    return f"{row['reranker']} {row['weight']:g}{profile}"


def setting_label(row: dict[str, Any]) -> str:
    return " + ".join(filter(None, (row["model"], variant_label(row))))


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def histories_phrase(histories: Sequence[History], size: Size) -> str:
    """Such as 'the last 1 to 3 and 7 days, and all history'."""
    parts = []
    for kind, lead in (("window", "the last"), ("decay", "a half-life of")):
        lengths = sorted(h.length for h in histories if h.kind == kind and h.length)
        runs: list[list[float]] = []
        for length in lengths:
            if not runs or kind == "decay" or length != runs[-1][-1] + 1:
                runs.append([])
            runs[-1].append(length)
        amounts = [
            " to ".join(f"{end * size.number:g}" for end in ends)
            for run in runs
            for ends in ([(run[0], run[-1])] if len(run) > 2 else [(one,) for one in run])
        ]
        if amounts:
            unit = size.phrase(lengths[-1]).split()[1]
            parts.append(f"{lead} {listed(amounts)} {unit}")
    return "; ".join([*parts, *(["all history"] if History() in histories else [])])
