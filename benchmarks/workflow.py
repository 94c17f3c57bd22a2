"""Running the whole workflow, and reading each job's time and memory from its log."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import yaml

from benchmarks.common import OUT, ROOT


def fresh(name: str) -> Path:
    folder = OUT / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def init(folder: Path, log: Path, categories: Path, root: Path = ROOT) -> dict[str, Any]:
    """Return the config that the checkout under `root` writes for this log, with weekly periods."""
    arguments = ["init", log, "--categories", categories, "--period", "1w"]
    environment = os.environ | {"PYTHONPATH": str(root / "src")}
    command = [sys.executable, "-m", "driftcal", *arguments]
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    return yaml.safe_load((folder / "config.yaml").read_text(encoding="utf-8"))


class Cost(NamedTuple):
    seconds: float
    #: Of Snakemake and all its jobs.
    cpu_seconds: float


def run(
    folder: Path, config: dict[str, Any], *targets: str, cores: int = 2, root: Path = ROOT
) -> Cost:
    (folder / "config.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    options = ["--configfile", "config.yaml", "--cores", str(cores), "-s", root / "Snakefile"]
    environment = os.environ | {"PYTHONPATH": str(root / "src")}
    started, used = time.perf_counter(), sum(os.times()[2:4])
    with (folder / "snakemake.log").open("a") as log:
        command = [sys.executable, "-m", "snakemake", *options, *targets]
        subprocess.run(command, cwd=folder, env=environment, stdout=log, stderr=log, check=True)
    return Cost(time.perf_counter() - started, sum(os.times()[2:4]) - used)


def jobs(folder: Path) -> pl.DataFrame:
    """A row per job, in the order in which they ended. A fit's stage includes its model."""
    rows = []
    for path in sorted(
        folder.glob("results/**/logs/**/*.log"), key=lambda path: path.stat().st_mtime
    ):
        names = path.with_suffix("").parts[path.parts.index("logs") + 1 :]
        text = path.read_text(encoding="utf-8")
        imports, seconds, peak = map(
            float, re.findall(r"(?:after|finished in|memory) ([\d.]+) (?:s|MB)", text)
        )
        stage, history = (" ".join(names[:2]), names[2]) if len(names) > 2 else (names[0], None)
        rows.append((stage, history, imports, imports + seconds, peak))
    columns = {"stage": pl.String, "history": pl.String} | dict.fromkeys(
        ("imports", "seconds", "mb"), pl.Float64
    )
    return pl.DataFrame(rows, columns, orient="row")


def stages(folder: Path) -> dict[str, list[str]]:
    """By stage, the seconds of all its jobs and the megabytes of the largest."""
    totals = (
        jobs(folder).group_by("stage", maintain_order=True).agg(pl.sum("seconds"), pl.max("mb"))
    )
    return {stage: [f"{seconds:,.1f}", f"{mb:,.0f}"] for stage, seconds, mb in totals.iter_rows()}
