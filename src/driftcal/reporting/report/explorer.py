"""The data of the report's interactive trade-off: every setting, and how to ship it."""

import base64
import gzip
from importlib.resources import files as package_files
from typing import Any

import yaml

from driftcal.reporting.outline import outline_of
from driftcal.reporting.study_files import StudyFiles
from driftcal.reporting.wording import setting_label


def library() -> str:
    """plotly.js, packed to a third of its size. The page unpacks it."""
    script = package_files("plotly").joinpath("package_data/plotly.min.js").read_bytes()
    return base64.b64encode(gzip.compress(script, 6, mtime=0)).decode()


def chart(files: StudyFiles) -> dict[str, Any]:
    experiment, verdict = files.experiment, files.verdict
    costs = [
        figure.subject for figure in outline_of(experiment).figures if figure.kind == "tradeoff"
    ]
    roles = {"recommended": verdict.recommended, "baseline": verdict.baseline}
    marks = []
    for row in files.settings.drop_nulls("ndcg").iter_rows(named=True):
        history = experiment.history(row["history"], row["length"])
        reranking = experiment.reranking_of(row)
        ship = {"model": row["model"], "history": history.name}
        if reranking.label != "none":
            ship |= {"reranker": reranking.label, **reranking.settings}
        lines = yaml.safe_dump({"ship": ship}, sort_keys=False, allow_unicode=True)
        trained_on = history.phrase(experiment.study.window_size)
        role = (name for name, one in roles.items() if one and one.is_row(row))
        marks.append(
            {
                "series": " + ".join([row["model"], reranking.label]).removesuffix(" + none"),
                "name": f"{setting_label(row, experiment)}, on {trained_on}",
                "role": next(role, None),
                "config": lines if row["model"] in experiment.models else None,
                **{metric: row[metric] for metric in ("ndcg", *costs)},
            }
        )
    better = {
        cost: "lower" if experiment.metrics[cost].lower_is_better else "higher" for cost in costs
    }
    axes = {cost: f"{files.label(cost)}, {better[cost]} is better" for cost in costs}
    return {"marks": marks, "costs": axes, "accuracy": files.label("ndcg")}
