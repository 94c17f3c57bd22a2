"""The data of the report's interactive trade-off: every setting, and how to ship it."""

import base64
import gzip
from importlib.resources import files as package_files
from typing import Any

import yaml

from driftcal.protocols.histories.base import History
from driftcal.reporting.figures.colours import colour, method_numbers
from driftcal.reporting.outline import outline_of
from driftcal.reporting.study_files import StudyFiles
from driftcal.reporting.wording import setting_label
from driftcal.rerankers.rerankings import Reranking
from driftcal.verdict.result import Verdict


def packed_plotly() -> str:
    """Return plotly.js, packed to a third of its size. The page unpacks it."""
    script = package_files("plotly").joinpath("package_data/plotly.min.js").read_bytes()
    return base64.b64encode(gzip.compress(script, compresslevel=4, mtime=0)).decode()


def chart_data(files: StudyFiles) -> dict[str, Any]:
    """Return what explorer.js draws: a mark for each setting, the colours, and the axes' labels."""
    figures = outline_of(files.experiment).figures
    costs = [figure.subject for figure in figures if figure.kind == "tradeoff"]
    settings = files.means_by_setting.drop_nulls("ndcg").iter_rows(named=True)
    numbers = method_numbers(files.experiment)
    return {
        "marks": [_mark(files, row, costs) for row in settings],
        "colours": {_series(*method): colour(number) for method, number in numbers.items()},
        "costs": {cost: files.axis_label_with_direction(cost) for cost in costs},
        "accuracy": files.axis_label("ndcg"),
    }


def _series(model: str, reranker: str) -> str:
    return model if reranker == "none" else f"{model} + {reranker}"


def _mark(files: StudyFiles, row: dict[str, Any], costs: list[str]) -> dict[str, Any]:
    experiment = files.experiment
    model = row["model"]
    history = experiment.history(row["history"], row["length"])
    reranking = experiment.reranking_of(row)
    trained_on = history.phrase(experiment.study.window_size)
    return {
        "series": _series(model, reranking.label),
        "name": f"{setting_label(row, experiment)}, on {trained_on}",
        "roles": _roles(files.verdict, row),
        # Outside lists cannot be shipped.
        "config": _ship_key(model, history, reranking) if model in experiment.models else None,
        **{metric: row[metric] for metric in ("ndcg", *costs)},
    }


def _roles(verdict: Verdict, row: dict[str, Any]) -> list[str]:
    """Return what the row's setting is in the verdict. It may be several things at once."""
    return [role for role, setting in verdict.roles.items() if setting.matches_row(row)]


def _ship_key(model: str, history: History, reranking: Reranking) -> str:
    """Return the lines of YAML with which a study ships this setting."""
    ship = {"model": model, "history": history.name}
    if reranking.label != "none":
        ship |= {"reranker": reranking.label, **reranking.settings}
    return yaml.safe_dump({"ship": ship}, sort_keys=False, allow_unicode=True)
