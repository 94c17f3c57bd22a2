"""The verdict against the simple rule on eight real logs, with the methods that `init` writes."""

from pathlib import Path
from statistics import geometric_mean
from typing import Any

import polars as pl

import driftcal
from benchmarks import studies, workflow
from benchmarks.common import table, timed_dataset
from driftcal.cli.config_text import methods

#: By log, the size and the end of its windows.
LOGS = {
    "kuairec-14d": ("1d", "2020-09-03"),
    "goodreads-11hy": ("6mo", "2017-12-31"),
    "movietweetings": ("14d", "2013-11-03"),
    "ta-feng": ("1w", "2001-02-25"),
    "online-retail": ("28d", "2011-12-04"),
    "globo-news": ("6h", "2017-10-16"),
    "gowalla": ("1mo", "2010-09-30"),
    "steam": ("1mo", "2017-12-31"),
}
#: The test NDCG that plain `blend` had in release 0.2, so that a loss since then shows.
RELEASED_BLEND = {
    "kuairec-14d": 0.567,
    "goodreads-11hy": 0.141,
    "movietweetings": 0.192,
    "ta-feng": 0.146,
    "online-retail": 0.351,
    "globo-news": 0.273,
    "gowalla": 0.068,
    "steam": 0.078,
}
#: By metric, the decimals that the tables show.
AIMS = {"ndcg": 3, "miscalibration": 2, "evenness": 4}

Means = dict[str, float | None]


def config(data: Path, name: str) -> dict[str, Any]:
    log, (size, end) = timed_dataset(data, name), LOGS[name]
    loaded = driftcal.load(**log).log
    pairs = loaded.events.select("user", "item").collect()
    # Users of gowalla often return to a place, but the usual task on it is to suggest new ones.
    repeat_share = 0 if name == "gowalla" else 1 - pairs.n_unique() / len(pairs)
    chosen = methods(len(loaded.ids.items), "categories" in log, repeat_share)
    windows = {"size": size, "end": end, "lengths": [1, 2, 4], "half_lives": [1, 4]}
    return studies.config(log, protocol="forward", windows=windows, folds=3, **chosen)


def against_simple_rule(data: Path) -> str:
    folders = {name: workflow.fresh(f"panel/{name}") for name in LOGS}
    for name, folder in folders.items():
        workflow.run(folder, config(data, name), "tables", cores=1)
    return report(folders)


def report(folders: dict[str, Path]) -> str:
    """Return two tables of the finished studies, and the ratios over all logs between them."""
    of_all_aims, of_accuracy = [], []
    ratios: dict[str, list[float]] = {aim: [] for aim in AIMS}
    logs_no_worse = 0
    for name, folder in folders.items():
        study = driftcal.open_study(folder / "results/study")
        means, blend = study.verdict.over_folds, _plain_blend(study.tables["folds"])
        verdict, simple_rule = means["recommended"], means["simple_rule"]
        ratio = {aim: verdict[aim] / simple_rule[aim] for aim in AIMS if verdict[aim]}
        for aim, value in ratio.items():
            ratios[aim].append(value)
        logs_no_worse += _is_no_worse(ratio)
        cells = map(_cell, (means["baseline"], simple_rule, blend, verdict))
        of_all_aims.append([f"`{name}`", *cells, f"{ratio['ndcg']:.2f}"])
        newest = study.verdict.simple_rule
        of_accuracy.append(
            [
                f"`{name}`",
                f"`{newest['model']}`, {newest['label']}",
                f"{blend['ndcg']:.3f}",
                f"{RELEASED_BLEND[name]:.3f}",
                f"{workflow.jobs(folder)['mb'].max():,.0f}",
            ]
        )
    mean_ratios = " / ".join(f"×{geometric_mean(ratios[aim]):.2f}" for aim in AIMS)
    first = ["Log", "Baseline", "Simple rule", "Plain `blend`", "The verdict", "Ratio of NDCG"]
    second = ["Log", "The newest simple rule", "Plain `blend`", "In release 0.2", "Largest job, MB"]
    return "\n\n".join(
        [
            table(first, of_all_aims),
            f"The verdict over the simple rule, as geometric means: {mean_ratios}. It is no worse "
            f"in any aim on {logs_no_worse} of {len(folders)} logs.",
            table(second, of_accuracy),
        ]
    )


def _plain_blend(folds: pl.DataFrame) -> Means:
    """Return its means over the test periods, from the table folds.csv."""
    rows = folds.filter(model="blend", reranker="none", split="test", segment="all")
    return {aim: rows.filter(metric=aim)["mean"].mean() for aim in AIMS}


def _is_no_worse(ratio: dict[str, float]) -> bool:
    return ratio["ndcg"] >= 1 and ratio.get("miscalibration", 1) <= 1 and ratio["evenness"] >= 1


def _cell(means: Means) -> str:
    values = (f"{means[aim]:.{decimals}f}" if means[aim] else "–" for aim, decimals in AIMS.items())
    return " / ".join(values)
