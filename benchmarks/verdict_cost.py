"""What the study that `init` writes costs: beside release 0.2, a week later, and on a large log."""

import shutil
from datetime import timedelta
from pathlib import Path

import polars as pl

from benchmarks import release, wide, workflow
from benchmarks.common import ROOT, table

#: The rows, users and items of the large synthetic log, which has 84 days.
WAREHOUSE = 20_000_000, 1_000_000, 200_000


def _real_log(data: Path, name: str) -> tuple[Path, Path]:
    return next((data / name).glob("interactions.*")), data / name / "categories.csv"


def _warehouse_log(share: float) -> tuple[Path, Path]:
    folder = workflow.fresh("warehouse-log")
    wide.saved(folder, *(int(share * count) for count in WAREHOUSE), days=84)
    return folder / "log.parquet", folder / "items.csv"


def _study(log: Path, categories: Path, root: Path = ROOT) -> tuple[Path, workflow.Cost]:
    """Run what the checkout under `root` writes for the log, and return its folder and cost."""
    folder = workflow.fresh("verdict-cost")
    return folder, workflow.run(folder, workflow.init(folder, log, categories, root), root=root)


def _compile_kernels(root: Path) -> None:
    """Run a log that is wide enough for every kernel that the timed studies call."""
    folder = workflow.fresh("warm-up")
    wide.saved(folder, rows=60_000, users=2500, items=9000, days=63)
    _study(folder / "log.parquet", folder / "items.csv", root)


def _beside_release(logs: dict[str, tuple[Path, Path]]) -> str:
    roots = release.checkout(release.SECOND), ROOT
    for root in roots:
        _compile_kernels(root)
    rows = []
    for name, files in logs.items():
        old, new = (_study(*files, root)[1] for root in roots)
        cpu = (f"{cost.cpu_seconds:,.1f}" for cost in (old, new))
        wall = (f"{cost.seconds:,.0f}" for cost in (old, new))
        rows.append([name, *cpu, f"{new.cpu_seconds / old.cpu_seconds:.2f}", *wall])
    header = ["Log", "CPU s, release 0.2", "CPU s, now", "Ratio", "Wall s, 0.2", "Wall s, now"]
    return table(header, rows)


def shops(data: Path) -> str:
    return _beside_release(
        {
            "`small-shop`, 9,000 rows": _real_log(data, "small-shop"),
            "`ta-feng`, 818,000 rows": _real_log(data, "ta-feng"),
        }
    )


def two_million(_: Path) -> str:
    return _beside_release({"Synthetic, 2 million rows": _warehouse_log(0.1)})


def next_week(data: Path) -> str:
    """All of ta-feng, in an empty folder and in one that has the study of a week before."""
    _compile_kernels(ROOT)
    whole_log, categories = _real_log(data, "ta-feng")
    rows, folder = pl.read_parquet(whole_log), workflow.fresh("next-week")
    log = folder / "log.parquet"
    rows.filter(pl.col("time") <= pl.col("time").max() - timedelta(weeks=1)).write_parquet(log)
    config = workflow.init(folder, log, categories)
    workflow.run(folder, config)
    rows.write_parquet(log)
    later = workflow.run(folder, config)
    fresh_folder = workflow.fresh("next-week-fresh")
    fresh = workflow.run(fresh_folder, config)
    if _tables(folder) != _tables(fresh_folder):
        raise RuntimeError("the study that reused last week's has other tables than a fresh one")
    lines = [
        [
            name,
            f"{cost.cpu_seconds:.1f}",
            f"{cost.cpu_seconds / fresh.cpu_seconds:.2f}",
            f"{cost.seconds:.0f}",
        ]
        for name, cost in (("In an empty folder", fresh), ("After last week's study", later))
    ]
    return table(["The study of `ta-feng`", "CPU s", "Ratio", "Wall s"], lines)


def _tables(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.glob("results/*/tables/*")}


def warehouse(_: Path) -> str:
    _compile_kernels(ROOT)
    folder, cost = _study(*_warehouse_log(1))
    stages = workflow.jobs(folder).group_by("stage", maintain_order=True)
    totals = stages.agg(pl.len(), pl.sum("seconds"), longest=pl.max("seconds"), mb=pl.max("mb"))
    rows = [
        [f"`{stage}`", *(f"{value:,.0f}" for value in values)] for stage, *values in totals.rows()
    ]
    for bulky in ("lists", "user_metrics", "splits"):
        shutil.rmtree(folder / "results/decide" / bulky)
    header = ["Rule", "Jobs", "Seconds in all", "Longest job, s", "Peak memory, MB"]
    whole = (
        f"The study takes {cost.cpu_seconds:,.0f} CPU seconds, and {cost.seconds / 60:.0f} minutes."
    )
    return f"{table(header, rows)}\n\n{whole}"
