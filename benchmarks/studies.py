"""Whole studies: their time and memory, stage by stage."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import polars as pl

from benchmarks import workflow
from benchmarks.common import AUTHORS_GRID, ROOT, dataset, table, timed_dataset
from driftcal.cli.config_text import methods
from driftcal.config.root import read
from driftcal.datasets import storage

#: The benchmarks `cost`, `growth` and `idle` share a table.
_HEADER = ["Name", "Study", "Time"]


def config(log: dict[str, Any], **study: Any) -> dict[str, Any]:
    return {"datasets": {"log": log}, "studies": {"study": {"dataset": "log", **study}}}


def lin(log: dict[str, Any], lengths: int | list[int]) -> dict[str, Any]:
    """Return the config of Lin et al.'s study. A number of `lengths` means all from 1 to that."""
    models = {"bpr": AUTHORS_GRID, "itemknn": {"neighbors": [50, 100, 200], "shrink": [0, 0.5]}}
    return config(
        log,
        protocol="in_window",
        windows={"size": "1d", "lengths": lengths},
        models=models,
        seeds=6,
    )


def _forward_on_kuairec(data: Path, folds: int, **histories: list[int]) -> dict[str, Any]:
    return config(
        timed_dataset(data, "kuairec-14d"),
        protocol="forward",
        windows={"size": "1d", "end": "2020-09-03", **histories},
        folds=folds,
        models={"popularity": {}, "itemknn": {"neighbors": [50, 200]}},
        rerankers={
            "trending": {},
            "calibrated": {"weight": [0.2, 0.5], "profile": ["training", "all"]},
        },
    )


def cost(data: Path) -> str:
    """Two studies of KuaiRec's 14 days. Before each, a small one compiles its kernels."""

    def row(description: str, warm_up: dict[str, Any], study: dict[str, Any]) -> list[str]:
        workflow.run(workflow.fresh("cost"), warm_up, "tables")
        seconds, cpu_seconds = workflow.run(workflow.fresh("cost"), study)
        return ["`cost`", description, f"{seconds:.0f} s, or {cpu_seconds:.0f} CPU s"]

    forward = row(
        "A `forward` study of KuaiRec's 14 days with 3 folds: `popularity` and `itemknn` on seven "
        "histories, with `trending` and `calibrated`",
        warm_up=_forward_on_kuairec(data, folds=1, lengths=[], half_lives=[1]),
        study=_forward_on_kuairec(data, folds=3, lengths=[1, 2, 4, 8], half_lives=[1, 4]),
    )
    log = dataset(data, "kuairec-14d")
    in_window = row(
        "Lin et al.'s study of those 14 days, with full grids and 6 seeds",
        warm_up=lin(log, lengths=1),
        study=lin(log, lengths=14),
    )
    return table(_HEADER, [forward, in_window])


def idle(_: Path) -> str:
    """The studies of lin2024.yaml on two tiny synthetic logs."""
    given, folder = read(ROOT / "studies" / "lin2024.yaml"), workflow.fresh("idle")
    for name, days in (("kuairec", 70), ("goodreads", 2920)):
        shape = {"users": 60, "items": 60, "interactions": 1500, "days": days}
        given["datasets"][name] = {"synthetic": shape}
    for study in given["studies"].values():
        study |= {"models": {"bpr": {"max_epochs": 1}, "itemknn": {}}, "seeds": 1}
    workflow.run(folder, given)
    seconds = median(workflow.run(folder, given).seconds for _ in range(5))
    description = (
        f"A run with nothing to do, over the {len(workflow.jobs(folder))} jobs of "
        "`studies/lin2024.yaml` on a synthetic log"
    )
    return table(_HEADER, [["`idle`", description, f"{seconds:.1f} s"]])


def full_shape(_: Path) -> str:
    lengths, folder = [1, 4, 16, 32, 63], workflow.fresh("full-shape")
    shape = {"users": 1411, "items": 3327, "categories": 31, "interactions": 1_800_000, "days": 63}
    workflow.run(folder, lin({"synthetic": shape}, lengths), cores=1)
    fits = (
        workflow.jobs(folder)
        .drop_nulls("history")
        .pivot("stage", index="history", values="seconds")
    )
    fits = fits.with_columns(pl.col("history").str.strip_prefix("window-").cast(int)).sort(
        "history"
    )
    stages = ["fit bpr", "fit itemknn"]
    rows = [
        [length, *(f"{s:.1f}" for s in seconds)]
        for length, *seconds in fits.select("history", *stages).iter_rows()
    ]
    hours = np.interp(np.arange(1, 64), lengths, fits.select(stages).sum_horizontal()).sum() / 3600
    text = table(["Days", *(f"{stage}, s" for stage in stages)], rows)
    return f"{text}\n\nAn estimate for all 63 lengths, by interpolation: {hours:.2f} core-hours."


def scale(_: Path) -> str:
    measured = []
    for users, rows in ((7000, 1_000_000), (70_000, 10_000_000)):
        given = config(
            {
                "synthetic": {
                    "users": users,
                    "items": 10_000,
                    "interactions": rows,
                    "categories": 20,
                }
            },
            protocol="forward",
            windows={"size": "1d", "lengths": [4]},
            # A fixed number of epochs keeps the work in proportion to the rows.
            models={"bpr": {"learning_rate": 0.005, "max_epochs": 5}, "itemknn": {}, "p3": {}},
            rerankers={"twra": {"weight": 0.3, "models": ["p3"]}},
        )
        folder = workflow.fresh("scale")
        workflow.run(folder, given, cores=1)
        measured.append(workflow.stages(folder))
    shutil.rmtree(folder)
    small, large = measured
    header = ["Stage", "1M rows: s", "MB", "10M rows: s", "MB"]
    return table(header, [[stage, *small[stage], *large[stage]] for stage in large])


def _noise(millions: int) -> Iterator[pl.DataFrame]:
    random = np.random.default_rng(0)
    for _ in range(millions):
        user, item, second = (random.integers(0, top, 10**6) for top in (10**6, 10**5, 63 * 86_400))
        yield pl.DataFrame({"user": user, "item": item, "time": 1_704_067_200 + second})


def reading(_: Path) -> str:
    folder = workflow.fresh("reading")
    storage.write(folder / "log.parquet", _noise(100))
    log = {"interactions": {"path": "log.parquet", "user": "user", "item": "item", "time": "time"}}
    windows = {"size": "1d", "lengths": [7, 63]}
    workflow.run(
        folder,
        config(log, protocol="in_window", windows=windows, models=["popularity"]),
        "windows",
    )
    rows = [[stage, *values] for stage, values in workflow.stages(folder).items()]
    shutil.rmtree(folder)
    return table(["Stage", "Seconds", "Peak memory, MB"], rows)


#: By their numbers of users.
GROWTH_LOGS = {
    users: {"synthetic": {"users": users, "items": 5000, "interactions": 25 * users}}
    for users in (10_000, 100_000)
}


def growth(_: Path) -> str:
    """`blend` with `init`'s settings of `balanced`, on a synthetic log at two sizes."""
    rows = []
    for users, log in GROWTH_LOGS.items():
        given = methods(items=5000, has_categories=True, repeat_share=0) | {"models": ["blend"]}
        folder = workflow.fresh("growth")
        windows = {"size": "2d", "lengths": [1, 2, 4]}
        workflow.run(folder, config(log, protocol="forward", windows=windows, **given), "tables")
        seconds, megabytes = workflow.stages(folder)["fit blend"]
        description = (
            f"The job of `blend` with `init`'s settings of `balanced`, on a synthetic log of "
            f"{users:,} users, 5,000 items and {25 * users:,} rows"
        )
        rows.append(["`growth`", description, f"{seconds} s, in {megabytes} MB"])
    shutil.rmtree(folder)
    return table(_HEADER, rows)
