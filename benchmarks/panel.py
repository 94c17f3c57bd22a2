"""The verdict on six real logs with the methods that `init` writes, against the first release's."""

import json
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import polars as pl

import driftcal
from benchmarks import release, studies, workflow
from benchmarks.common import OUT, ROOT, dataset, table
from driftcal.cli.config_text import methods

#: By log, the size and the end of its windows.
LOGS = {
    "kuairec-14d": ("1d", "2020-09-03"),
    "goodreads-11hy": ("6mo", "2017-12-31"),
    "movietweetings": ("14d", "2013-11-03"),
    "ta-feng": ("1w", "2001-02-25"),
    "online-retail": ("28d", "2011-12-04"),
    "globo-news": ("6h", "2017-10-16"),
}
AIMS = ("ndcg", "miscalibration", "evenness")
SETTING = ("model", "history", "length", "reranker", "weight", "profile")


def log_of(data: Path, name: str) -> dict[str, Any]:
    log = dataset(data, name)
    if name == "kuairec-14d":
        log["interactions"]["time"], log["timezone"] = "timestamp", "Asia/Shanghai"
    return log


def config(data: Path, name: str, is_released: bool = False) -> dict[str, Any]:
    log, (size, end) = log_of(data, name), LOGS[name]
    loaded = driftcal.load(**log).log
    pairs = loaded.events.select("user", "item").collect()
    items, has_categories = len(loaded.ids.items), "categories" in log
    chosen = methods(items, has_categories, 1 - pairs.n_unique() / len(pairs))
    if is_released:
        # Both releases count repeats alike, or their metrics could not be compared.
        chosen = {"repeats": chosen["repeats"], **release.methods(items, has_categories)}
    lengths = [1, 2, 4] if name == "goodreads-11hy" else [1, 2, 4, 8]
    windows = {"size": size, "end": end, "lengths": lengths, "half_lives": [1, 4]}
    return studies.config(log, protocol="forward", windows=windows, folds=3, **chosen)


def test_values(folder: Path) -> pl.DataFrame:
    """A row for each fold and setting."""
    rows = pl.read_csv(folder / "results/study/tables/folds.csv", infer_schema_length=None)
    rows = rows.filter(pl.col("metric").is_in(AIMS), split="test", segment="all")
    return rows.pivot("metric", index=["fold", *SETTING], values="mean")


def verdict_values(folder: Path) -> dict[str, float]:
    """The mean over folds of each fold's own choice, from files that both releases write."""
    verdict = json.loads((folder / "results/study/tables/verdict.json").read_text())
    rows = test_values(folder)
    chosen = (
        rows.filter(*(pl.col(key).eq_missing(choice[key]) for key in SETTING), fold=fold)
        for fold, choice in enumerate([verdict["recommended"], *verdict["folds"]], 1)
    )
    return pl.concat(chosen).select(pl.exclude("fold", *SETTING)).mean().row(0, named=True)


def _cell(values: dict[str, Any]) -> str:
    digits = {"ndcg": 3, "miscalibration": 2, "evenness": 4}
    return " / ".join(f"{values[a]:.{digits[a]}f}" if values.get(a) else "–" for a in AIMS)


def against_release(data: Path) -> str:
    for name in LOGS:
        # The release never changes, and takes half an hour, so its results are kept.
        if not (_folder("old", name) / "results/study/report.html").exists():
            folder = workflow.fresh(f"panel/old-{name}")
            workflow.run(folder, config(data, name, is_released=True), root=release.checkout())
        workflow.run(workflow.fresh(f"panel/new-{name}"), config(data, name))
    return report()


def _folder(key: str, name: str) -> Path:
    return OUT / "panel" / f"{key}-{name}"


def report() -> str:
    verdicts, plain, ratios = [], [], {aim: [] for aim in AIMS}
    for name in LOGS:
        old, new = (verdict_values(_folder(key, name)) for key in ("old", "new"))
        for aim in old:
            ratios[aim].append(new[aim] / old[aim])
        verdict = json.loads(
            (_folder("new", name) / "results/study/tables/verdict.json").read_text()
        )
        means = (
            test_values(_folder("new", name)).group_by(SETTING).mean().sort("ndcg", descending=True)
        )
        blend = means.filter(model="blend", reranker="none").row(0, named=True)
        rival = means.filter(pl.col("model") != "blend").row(0, named=True)
        history = f"{rival['history']} {rival['length'] or ''}".strip()
        verdicts.append(
            [f"`{name}`", *map(_cell, (verdict["over_folds"]["baseline"], old, blend, new))]
        )
        plain.append(
            [
                f"`{name}`",
                f"{blend['ndcg']:.3f}",
                f"{rival['ndcg']:.3f} (`{rival['model']}`, {history})",
                f"{means.filter(pl.col('reranker') != 'none')['ndcg'].max():.3f}",
                f"{workflow.jobs(_folder('new', name))['mb'].max():,.0f}",
            ]
        )
    means = " / ".join(f"×{geometric_mean(ratios[aim]):.2f}" for aim in AIMS)
    first = ["Log", "Baseline", f"The verdict of {release.COMMIT}", "Plain `blend`", "The verdict"]
    second = [
        "Log",
        "`blend`",
        "Best other model",
        "Best re-ranked",
        "Largest job, MB",
    ]
    parts = table(first, verdicts), f"Geometric means of the ratios: {means}", table(second, plain)
    return "\n\n".join(parts)


def cost(data: Path) -> str:
    """The whole default study of the largest log, in both releases."""
    rows = []
    for release_name, root in ((release.COMMIT, release.checkout()), ("This checkout", ROOT)):
        folder = workflow.fresh("default-cost")
        spent = workflow.run(folder, config(data, "ta-feng", root != ROOT), root=root)
        rows.append(
            [
                release_name,
                *(f"{value:,.0f}" for value in (*spent, workflow.jobs(folder)["mb"].max())),
            ]
        )
    return table(["", "Wall s", "CPU s", "Largest job, MB"], rows)
