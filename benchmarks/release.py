"""This checkout against the first release, on the same studies in one run."""

import io
import subprocess
import tarfile
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import studies, workflow
from benchmarks.common import OUT, ROOT, dataset, table

#: The commits of the releases 0.1 and 0.2.
FIRST, SECOND = "a43e233", "92a05c9"


def checkout(commit: str) -> Path:
    """The release's files, from this repository's history."""
    folder = OUT / commit
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder


def _both(name: str, config: dict[str, Any], warm_up: dict[str, Any]) -> list[str]:
    costs, metrics = [], []
    for root in (checkout(FIRST), ROOT):
        workflow.run(workflow.fresh("release"), warm_up, "tables", root=root)  # Compiles kernels.
        folder = workflow.fresh("release")
        costs.append(workflow.run(folder, config, root=root))
        metrics.append(pl.read_csv(folder / "results/study/tables/metrics.csv")["mean"])
    old, new = costs
    return [
        name,
        *(f"{cost.cpu_seconds:.0f}" for cost in costs),
        f"{new.cpu_seconds / old.cpu_seconds:.2f}",
        *(f"{cost.seconds:.0f}" for cost in costs),
        f"{(metrics[0] - metrics[1]).abs().max():.1g}",
    ]


def cost(data: Path) -> str:
    def forward(lengths: list[int], half_lives: list[int], folds: int) -> dict[str, Any]:
        log = dataset(data, "kuairec-14d") | {"timezone": "Asia/Shanghai"}
        log["interactions"]["time"] = "timestamp"
        windows = {"size": "1d", "end": "2020-09-03", "lengths": lengths, "half_lives": half_lives}
        return studies.config(
            log,
            protocol="forward",
            windows=windows,
            folds=folds,
            models={"popularity": {}, "itemknn": {"neighbors": [50, 200]}},
            rerankers={
                "trending": {},
                "calibrated": {"weight": [0.2, 0.5], "profile": ["training", "all"]},
            },
        )

    log = dataset(data, "kuairec-14d")
    rows = [
        _both("`forward`, 3 folds", forward([1, 2, 4, 8], [1, 4], 3), forward([], [1], 1)),
        _both("Lin's 14 days", studies.lin(log, 14), studies.lin(log, 1)),
    ]
    header = [
        "Study",
        f"CPU s, {FIRST}",
        "CPU s, now",
        "Ratio",
        f"Wall s, {FIRST}",
        "Wall s, now",
    ]
    return table([*header, "Largest change in a metric"], rows)
