"""What the study that `init` writes costs: beside release 0.2, a week later, and on a large log."""

import io
import shutil
import subprocess
import tarfile
import time
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import wide, workflow
from benchmarks.common import OUT, ROOT, table

#: The commit of release 0.2.
RELEASE = "92a05c9"
#: The rows, users and items of the large synthetic log, which has 84 days.
WAREHOUSE = 20_000_000, 1_000_000, 200_000


def _real_log(data: Path, name: str) -> tuple[Path, Path]:
    return next((data / name).glob("interactions.*")), data / name / "categories.csv"


def _warehouse_log(share: float) -> tuple[Path, Path]:
    """Return a log and its categories, with this share of the rows, users and items."""
    folder = workflow.fresh("warehouse-log")
    wide.saved(folder, *(int(share * count) for count in WAREHOUSE), days=84)
    return folder / "log.parquet", folder / "items.csv"


def _study(log: Path, categories: Path, root: Path) -> workflow.Cost:
    """Run what the checkout under `root` writes for the log, and return its cost."""
    folder = workflow.fresh("verdict-cost")
    return workflow.run(folder, workflow.init(folder, log, categories, root), root=root)


@cache
def compile_kernels(root: Path) -> None:
    """Run a log that is wide enough for every kernel that the timed studies call."""
    folder = workflow.fresh("warm-up")
    wide.saved(folder, rows=60_000, users=2500, items=9000, days=63)
    _study(folder / "log.parquet", folder / "items.csv", root)


def cost_table(title: str, costs: dict[str, workflow.Cost]) -> str:
    """Return a row for each run, with its CPU time as a ratio to that of the first."""
    first = next(iter(costs.values()))
    rows = [
        [
            name,
            f"{cost.cpu_seconds:.1f}",
            f"{cost.cpu_seconds / first.cpu_seconds:.2f}",
            f"{cost.seconds:.0f}",
        ]
        for name, cost in costs.items()
    ]
    return table([title, "CPU s", "Ratio", "Wall s"], rows)


# Beside release 0.2.


def default_cost(data: Path) -> str:
    return _beside_release(
        {
            "`small-shop`, 9,000 rows": _real_log(data, "small-shop"),
            "`ta-feng`, 818,000 rows": _real_log(data, "ta-feng"),
        }
    )


def two_million(_: Path) -> str:
    return _beside_release({"Synthetic, 2 million rows": _warehouse_log(0.1)})


def _beside_release(logs: dict[str, tuple[Path, Path]]) -> str:
    roots = _checkout_of_release(), ROOT
    for root in roots:
        compile_kernels(root)
    rows = []
    for name, files in logs.items():
        old, new = (_study(*files, root) for root in roots)
        cpu = (f"{cost.cpu_seconds:,.1f}" for cost in (old, new))
        wall = (f"{cost.seconds:,.0f}" for cost in (old, new))
        rows.append([name, *cpu, f"{new.cpu_seconds / old.cpu_seconds:.2f}", *wall])
    header = ["Log", "CPU s, release 0.2", "CPU s, now", "Ratio", "Wall s, 0.2", "Wall s, now"]
    return table(header, rows)


def _checkout_of_release() -> Path:
    """Return a folder with the release's files, which come from this repository's history."""
    folder = OUT / RELEASE
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder


# A week later.


def next_week(data: Path) -> str:
    """All of ta-feng, in an empty folder and in one that has the study of a week before."""
    compile_kernels(ROOT)
    folder = workflow.fresh("next-week")
    config = start_a_week_early(data, folder)
    workflow.run(folder, config)
    add_last_week(data, folder)
    later = workflow.run(folder, config)
    fresh_folder = workflow.fresh("next-week-fresh")
    fresh = workflow.run(fresh_folder, config)
    if _tables(folder) != _tables(fresh_folder):
        raise RuntimeError("the study that reused last week's has other tables than a fresh one")
    costs = {"In an empty folder": fresh, "After last week's study": later}
    return cost_table("The study of `ta-feng`", costs)


def start_a_week_early(data: Path, folder: Path) -> dict[str, Any]:
    """Save ta-feng in the folder without its last week, and return what `init` writes for that."""
    whole_log, categories = _real_log(data, "ta-feng")
    is_older = pl.col("time") <= pl.col("time").max() - timedelta(weeks=1)
    pl.read_parquet(whole_log).filter(is_older).write_parquet(folder / "log.parquet")
    return workflow.init(folder, folder / "log.parquet", categories)


def add_last_week(data: Path, folder: Path) -> None:
    whole_log, _ = _real_log(data, "ta-feng")
    shutil.copyfile(whole_log, folder / "log.parquet")


def _tables(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.glob("results/*/tables/*")}


# A large log.


def warehouse(_: Path) -> str:
    compile_kernels(ROOT)
    files, folder = _warehouse_log(1), workflow.fresh("warehouse")
    started = time.perf_counter()
    config = workflow.init(folder, *files)
    init_seconds = time.perf_counter() - started
    cost = workflow.run(folder, config)
    for bulky in ("lists", "user_metrics", "splits"):
        shutil.rmtree(folder / "results/decide" / bulky)

    jobs = workflow.jobs(folder)
    summary = {
        "Jobs": pl.len(),
        "Seconds in all": pl.sum("seconds"),
        "Longest job, s": pl.max("seconds"),
        "Peak memory, MB": pl.max("mb"),
    }
    by_stage = jobs.group_by("stage", maintain_order=True).agg(**summary)
    values = {f"`{stage}`": of_stage for stage, *of_stage in by_stage.rows()}
    values["All"] = jobs.select(**summary).row(0)
    rows = [[name, *(f"{value:,.0f}" for value in row)] for name, row in values.items()]
    return (
        f"{table(['Rule', *summary], rows)}\n\n`init` takes {init_seconds:.0f} seconds. The study "
        f"takes {cost.cpu_seconds:,.0f} CPU seconds, and {cost.seconds / 60:.0f} minutes."
    )
