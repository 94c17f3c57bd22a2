"""Datasets, timing and tables for all benchmarks."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from driftcal.models.validation import Validation

ROOT = Path(__file__).parents[1]
OUT = ROOT / "benchmarks" / "out"
PAGE = ROOT / "docs" / "performance.md"
AUTHORS_GRID = {
    "learning_rate": [0.0001, 0.001, 0.005, 0.01, 0.05],
    "embedding_size": [64, 96, 128],
}


def dataset(data: Path, name: str) -> dict[str, Any]:
    """A dataset's entry in a config."""
    folder = data / name
    if name == "ml-1m":
        ratings = {"path": str(folder / "ratings.parquet"), "rating": "rating", "min_rating": 3}
        return {"interactions": {"user": "user_id", "item": "item_id", **ratings}}
    if (folder / "interactions.parquet").exists():
        columns = {"user": "user", "item": "item", "time": "time"}
        log = {"interactions": {"path": str(folder / "interactions.parquet"), **columns}}
        tags = {"path": str(folder / "categories.csv"), "item": "item", "category": "category"}
        return log | ({"categories": tags} if Path(tags["path"]).exists() else {})
    item, time_column, tags, tag = {
        "kuairec-14d": ("video_id", "date", "item_categories.csv", "feat"),
        "goodreads-11hy": ("item_id", "timestamp", "genres.csv", "genres"),
    }[name]
    log = {"path": str(folder / "interactions.csv"), "user": "user_id", "item": item}
    return {
        "interactions": log | {"time": time_column},
        "categories": {"path": str(folder / tags), "item": item, "category": tag},
    }


def timed_dataset(data: Path, name: str) -> dict[str, Any]:
    """The same with each row's exact time, where Lin et al. take KuaiRec's dates."""
    log = dataset(data, name)
    if name == "kuairec-14d":
        log["interactions"]["time"], log["timezone"] = "timestamp", "Asia/Shanghai"
    return log


def fastest(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The least seconds of a few runs, which leaves out compilation, and the result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return min(seconds), result


def tested(split: Any, lists: np.ndarray) -> float:
    """The test score of every user's list, whoever made them."""
    judge = Validation(split.test, split.k)
    return judge.of_lists(np.ascontiguousarray(lists[judge.users], np.int32))


def table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def speed_table(rows: Sequence[Sequence[str]]) -> str:
    """Return rows of the table that all benchmarks of speed beside other libraries share."""
    header = ["Name", "Task", "driftcal", "The other", "Times as fast"]
    return table([*header, "Test NDCG@10, ours and theirs"], rows)
