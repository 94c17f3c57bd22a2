"""Wide catalogues and long grids: how their cost grows."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import driftcal
from benchmarks import panel, peers, workflow
from benchmarks.common import fastest, table, timed_dataset
from benchmarks.studies import config
from driftcal.evaluation.fitting import ModelSpec
from driftcal.models.scoring import Scorer

_COLUMNS = {"user": "user", "item": "item", "time": "time"}
_EASE_SIZES = 2000, 5000
_START, _DAY = 1_704_067_200, 86_400


def saved(
    folder: Path, rows: int, users: int, items: int, categories: int = 50, days: int = 28
) -> dict[str, Any]:
    """A synthetic log and its entry in a config. Every user and item has a row.

    Popularity falls as a power of the rank, and half of a user's rows are from one category.
    """
    random = np.random.default_rng(0)

    def drawn(count: int, weights: np.ndarray) -> np.ndarray:
        some = weights.cumsum().searchsorted(random.random(rows) * weights.sum())
        some[:count] = np.arange(count)
        return some

    user = random.permutation(drawn(users, random.lognormal(0, 0.8, users)))
    item = drawn(items, np.arange(1, items + 1) ** -0.8)
    liked = item - item % categories + user % categories
    is_liked = (random.random(rows) < 0.5) & (liked < items) & (np.arange(rows) >= items)
    time = _START + random.integers(0, days * _DAY, rows)
    log, tags = folder / "log.parquet", folder / "items.csv"
    pl.DataFrame(
        {"user": user, "item": np.where(is_liked, liked, item), "time": time}
    ).write_parquet(log)
    pl.DataFrame({"item": np.arange(items), "category": np.arange(items) % categories}).write_csv(
        tags
    )
    return {
        "interactions": {"path": str(log), **_COLUMNS},
        "categories": {"path": str(tags), "item": "item", "category": "category"},
    }


def _timed(spec: ModelSpec, split: Any) -> tuple[float, np.ndarray]:
    """The fit, and a top 10 for every user."""

    def work() -> np.ndarray:
        model = spec.fit(replace(split.test.training, _cached={}))
        return Scorer(model, split.test).lists(10)

    return fastest(work)


def items(_: Path) -> str:
    sizes, folder, rows = (5000, 50_000, 100_000), workflow.fresh("items"), {}
    for count in sizes:
        split = driftcal.split(driftcal.cut(driftcal.load(**saved(folder, 160_000, 15_000, count))))
        for kind in ("itemknn", "p3", "rp3beta"):
            rows.setdefault(f"`{kind}`", []).append(_timed(ModelSpec(kind, {}), split)[0])
        theirs = peers.run("implicit", split, neighbors=100)["seconds"]
        rows.setdefault("implicit's cosine neighbours", []).append(float(theirs))
    lines = [
        [name, *(f"{s:.3f}" for s in seconds), f"{seconds[-1] / seconds[0]:.1f}×"]
        for name, seconds in rows.items()
    ]
    return table(["Seconds", *(f"{count:,} items" for count in sizes), "Growth"], lines)


def ease(data: Path) -> str:
    """EASE on 2,000 and on 5,000 items, in the period before the three that the panel reports."""
    rows = []
    for name, (size, end) in panel.LOGS.items():
        log = driftcal.load(**timed_dataset(data, name))
        repeats = panel.config(data, name)["studies"]["study"]["repeats"]
        splits = [
            driftcal.forward(log, size, half_life=half_life, end=end, repeats=repeats, fold=4)
            for half_life in (None, 1)
        ]
        if (item_count := splits[0].context.shape[1]) > _EASE_SIZES[0]:
            ndcg, seconds = zip(*(_best_ease(splits, items) for items in _EASE_SIZES), strict=True)
            cells = [*(f"{value:.4f}" for value in ndcg), *(f"{value:.1f}" for value in seconds)]
            rows.append([f"`{name}`", f"{item_count:,}", *cells])
    columns = [f"{measure}, {items:,}" for measure in ("NDCG@10", "CPU s") for items in _EASE_SIZES]
    return table(["Log", "Items", *columns], rows)


def _best_ease(splits: list[Any], max_items: int) -> tuple[float, float]:
    """Return the test NDCG on the history that validation chooses, and the seconds of all fits."""
    started = time.process_time()
    fits = [
        driftcal.fit(split, "ease", regularization=[100, 500], max_items=max_items)
        for split in splits
    ]
    seconds = time.process_time() - started
    split, best = max(zip(splits, fits, strict=True), key=lambda pair: pair[1].score)
    return driftcal.measure(split, driftcal.recommend(best))["ndcg"], seconds


def _job(stage: str, shape: tuple[int, ...], memory_gb: float = 16, **study: Any) -> list[str]:
    folder = workflow.fresh("memory")
    windows = {"size": "1d", "lengths": [1]}
    given = config(saved(folder, *shape), **{"protocol": "forward", "windows": windows} | study)
    workflow.run(folder, given | {"limits": {"memory_gb": memory_gb}}, "tables", cores=1)
    return workflow.stages(folder)[stage]


def memory(_: Path) -> str:
    """One stage of a small study, at a size and at ten times that."""
    once = {"protocol": "random", "windows": None}

    def stack(points: int) -> dict[str, Any]:
        rates = [0.001 * (1 + n) for n in range(points)]
        return {"bpr": {"engine": "torch", "max_epochs": 1, "learning_rate": rates}}

    cases = {
        "`ease` with `max_items: 10000`, for 20,000 or 200,000 items": [
            _job(
                "fit ease", (500_000, 20_000, count), models={"ease": {"max_items": 10_000}}, **once
            )
            for count in (20_000, 200_000)
        ],
        "`tables`, for 20,000 categories and 10,000 or 100,000 users": [
            _job("tables", (10 * users, users, 40_000, 20_000), models=["popularity"])
            for users in (10_000, 100_000)
        ],
        "`bpr` in torch, with 4 or 40 grid points and `memory_gb: 0.25`": [
            _job("fit bpr", (40_000, 5000, 10_000), 0.25, models=stack(points), **once)
            for points in (4, 40)
        ],
    }
    rows = [[name, *small, *large] for name, (small, large) in cases.items()]
    return table(["Job", "1×: s", "MB", "10×: s", "MB"], rows)
