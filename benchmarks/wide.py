"""Wide catalogues and long grids: how cost grows, and `init`'s study at a warehouse's size."""

import contextlib
import io
import shutil
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import yaml

import driftcal
from benchmarks import peers, workflow
from benchmarks.common import dataset, fastest, table, tested
from benchmarks.studies import config
from driftcal.cli.main import main
from driftcal.evaluation.fitting import ModelSpec
from driftcal.models.scoring import Scorer

_COLUMNS = {"user": "user", "item": "item", "time": "time"}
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
    rows = []
    for name, heads in (("ml-1m", (1000, 2000)), ("movietweetings", (2000, 5000))):
        split = driftcal.split(driftcal.cut(driftcal.load(**dataset(data, name))))
        for head in (*heads, None):
            spec = ModelSpec("ease", {"max_items": head})
            seconds, lists = fastest(
                lambda r=spec, s=split: Scorer(r.fit(s.test.training), s.test).lists(10), 1
            )
            kept = f"{head:,}" if head else f"All {split.context.shape[1]:,}"
            rows.append([f"`{name}`", kept, f"{seconds:.1f}", f"{tested(split, lists):.4f}"])
    return table(["Log", "`max_items`", "Seconds", "Test NDCG@10"], rows)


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


def warehouse(_: Path, scale: float = 1) -> str:
    folder = workflow.fresh("warehouse")
    saved(folder, *(int(scale * count) for count in (20_000_000, 1_000_000, 200_000)), days=84)
    started = time.perf_counter()
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        main(["init", "log.parquet", "--categories", "items.csv", "--output", "init.yaml"])
    rows = [["init", f"{time.perf_counter() - started:,.1f}", ""]]
    workflow.run(folder, yaml.safe_load((folder / "init.yaml").read_text()))
    rows += [[stage, *values] for stage, values in workflow.stages(folder).items()]
    for bulky in folder.glob("results/*/lists"):
        shutil.rmtree(bulky)
    return table(["Stage", "Seconds", "Peak memory, MB"], rows)
