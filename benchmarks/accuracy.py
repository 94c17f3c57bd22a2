"""Plain `blend` beside the best models of other libraries, and beside a published result."""

import hashlib
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import driftcal
from benchmarks import panel, peers
from benchmarks.common import OUT, dataset, table
from driftcal.api.splits import Split
from driftcal.stats.paired import paired_tests

#: What each other model may spend on a log, for tuning, the last fit and the lists.
CPU_SECONDS = 600
#: By log, its value of `repeats`.
LOGS = {"ta-feng": "allow", "online-retail": "allow", "movietweetings": "mask"}
#: The best test NDCG@10 of the 108 settings of SASRec in "Time to Split" (Gusak et al. 2025).
PUBLISHED_NDCG = 0.0385
HEADER = ["Log", "Model", "NDCG@10", "`blend`'s lead (95% interval)", "Clearly ahead", "CPU s"]


class OtherModel(NamedTuple):
    label: str
    environment: str
    worker: str
    needs_repeats: bool = False


OTHER_MODELS = [
    OtherModel("RecTools' two-stage ranker", "rectools", "rectools_ranker"),
    OtherModel("RecTools' SASRec", "rectools", "rectools_sasrec"),
    OtherModel("Cornac's TIFU-KNN", "cornac", "cornac_tifuknn", needs_repeats=True),
]


def against_others(data: Path) -> str:
    return table(HEADER, _against_libraries(data) + _against_published(data))


def _against_libraries(data: Path) -> list[list[str]]:
    """Compare the models on the newest test period of each log."""
    rows = []
    for name, repeats in LOGS.items():
        split = split_of(data, name)
        lists, seconds = _blend(split)
        ours = _ndcg_by_user(split, lists)
        log = f"`{name}`, {len(ours):,} users"
        rows.append([log, "`blend`", f"{ours.mean():.4f}", "", "", f"{seconds:.0f}"])
        for model in OTHER_MODELS:
            if model.needs_repeats and repeats == "mask":
                continue
            lists, seconds = kept_lists(model, name, split)
            theirs = _ndcg_by_user(split, lists)
            lead = _lead(ours, theirs)
            rows.append(["", model.label, f"{theirs.mean():.4f}", *lead, f"{seconds:.0f}"])
    return rows


def _against_published(data: Path) -> list[list[str]]:
    """Measure `blend` on the last 71 days of Amazon Beauty, where new items count as misses."""
    log = dataset(data, "amazon-beauty")
    split = driftcal.forward(driftcal.load(**log), "1d", horizon=71, test_rows="all")
    parts = pl.read_parquet(log["interactions"]["path"])["part"]
    if len(split.test.training.past().user) != (parts == "train").sum():
        raise RuntimeError("the split is not the one that the column part marks")
    lists, seconds = _blend(split)
    ours = _ndcg_by_user(split, lists)
    lead = _lead(ours, np.full(len(ours), PUBLISHED_NDCG))
    log_cell = f"`amazon-beauty`, {len(ours):,} users"
    return [
        [log_cell, "`blend`", f"{ours.mean():.4f}", "", "", f"{seconds:.0f}"],
        ["", "The best published SASRec", f"{PUBLISHED_NDCG:.4f}", *lead, "–"],
    ]


def split_of(data: Path, name: str) -> Split:
    size, end = panel.LOGS[name]
    log = driftcal.load(**dataset(data, name))
    return driftcal.forward(log, size, end=end, repeats=LOGS[name])


def _blend(split: Split) -> tuple[pl.DataFrame, float]:
    """Return the lists of plain `blend`, and the CPU seconds of its fit and its lists."""
    small = driftcal.load(synthetic={"users": 300, "items": 600, "interactions": 12000})
    repeats = split.experiment.forward_options.repeats
    warm_up = driftcal.forward(small, "1d", repeats=repeats)
    driftcal.recommend(driftcal.fit(warm_up, "blend"))  # This compiles or loads the kernels.
    started = time.process_time()
    lists = driftcal.recommend(driftcal.fit(split, "blend"))
    return lists, time.process_time() - started


def kept_lists(model: OtherModel, log: str, split: Split) -> tuple[pl.DataFrame, float]:
    """Return a model's lists and CPU seconds. It runs only if none are kept for this very split."""
    arrays = worker_input(split)
    path = OUT / "accuracy" / f"{log}-{model.worker}-{_digest(arrays)}.npz"
    if not path.exists():
        settings = {"cpu_seconds": CPU_SECONDS}
        result = peers.run_in(model.environment, model.worker, arrays, settings, CPU_SECONDS)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(path, **result)
    with np.load(path) as result:
        (user, rank, item), seconds = result["lists"].T, float(result["seconds"])
    ids = split.context.metadata
    lists = {"user": ids.users.gather(user), "rank": rank, "item": ids.items.gather(item)}
    return pl.DataFrame(lists), seconds


def worker_input(split: Split) -> dict[str, Any]:
    """Return all that `blend` is fitted on, repeats included, and the users who need a list."""
    training = split.test.training
    past, categories = training.past(), training.item_categories
    return {
        "user": past.user,
        "item": past.item,
        "time": past.time,
        "window": past.window,
        "period_microseconds": past.period_microseconds,
        "allows_repeats": past.allows_repeats,
        "categories": np.zeros((2, 0), int) if categories is None else categories.nonzero(),
        "shape": training.matrix.shape,
        "tested_users": split.test.audience,
        "k": split.k,
    }


def _digest(arrays: dict[str, Any]) -> str:
    content = b"".join(np.asarray(array, np.int64).tobytes() for array in arrays.values())
    return hashlib.sha256(content).hexdigest()[:8]


def _ndcg_by_user(split: Split, lists: pl.DataFrame) -> np.ndarray:
    return driftcal.measure(split, lists, per_user=True)["ndcg"].to_numpy()


def _lead(ours: np.ndarray, theirs: np.ndarray) -> tuple[str, str]:
    """Return two cells: the mean difference with its paired interval, and who is ahead by it."""
    test = paired_tests(ours[None], theirs[None])
    mean, margin = test.mean.item(), test.margin.item()
    ahead = "Neither"
    if abs(mean) > margin:
        ahead = "`blend`" if mean > 0 else "This model"
    return f"{mean:+.4f} ({mean - margin:+.4f} to {mean + margin:+.4f})", ahead
