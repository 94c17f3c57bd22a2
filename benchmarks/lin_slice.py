"""A slice of Lin et al.'s study from end to end, beside RecBole doing the same."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import driftcal
from benchmarks import peers, workflow
from benchmarks.common import dataset, speed_table, table, tested
from benchmarks.studies import lin
from driftcal.config.grids import points

_LENGTHS = [3, 5, 7]
_HALVE_EVERY = 5
_MODELS = {"bpr": "BPR", "itemknn": "ItemKNN"}


def _ours(given: dict[str, Any]) -> tuple[float, dict[str, np.ndarray]]:
    """The CPU seconds of Snakemake and all jobs up to the tables, and NDCG by length and seed."""
    folder = workflow.fresh("lin-slice")
    seconds = workflow.run(folder, given, "tables", cores=1).cpu_seconds
    users = pl.read_parquet(folder / "results/study/user_metrics/*/*/*.parquet").filter(
        split="test"
    )
    means = users.group_by("model", "length", "seed").agg(pl.mean("ndcg")).sort(pl.all())
    by_model = {model: means.filter(model=model)["ndcg"].to_numpy() for model in _MODELS}
    return seconds, {model: scores.reshape(len(_LENGTHS), -1) for model, scores in by_model.items()}


def _recbole(log: dict[str, Any], study: dict[str, Any]) -> tuple[float, dict[str, np.ndarray]]:
    """As in driftcal, the first seed tunes, and its best fit is not repeated."""
    data, seconds, found = driftcal.load(**log), 0.0, {model: [] for model in _MODELS}
    for length in _LENGTHS:
        window = driftcal.cut(data, "1d", length)
        splits = [driftcal.split(window, seed=seed) for seed in range(study["seeds"])]
        for model, name in _MODELS.items():
            grid = points(
                {k.replace("neighbors", "k"): v for k, v in study["models"][model].items()}
            )
            found[model].append([])
            for split in splits:
                run = peers.run("recbole", split, model=name, grid=grid)
                seconds += run["seconds"]
                if len(grid) > 1:
                    grid = [grid[run["chosen"]]]
                found[model][-1].append(tested(split, run["lists"]))
    return seconds, {model: np.array(scores) for model, scores in found.items()}


def against_recbole(data: Path) -> str:
    log = dataset(data, "kuairec-14d")
    plain, with_halving = lin(log, _LENGTHS), lin(log, _LENGTHS)
    study = with_halving["studies"]["study"]
    study["models"]["bpr"] = study["models"]["bpr"] | {"halve_every": _HALVE_EVERY}
    _ours(with_halving)  # Compiles the kernels.
    runs = {
        "driftcal": _ours(plain),
        f"driftcal, `halve_every: {_HALVE_EVERY}`": _ours(with_halving),
    }
    runs["RecBole"] = _recbole(log, plain["studies"]["study"])
    (ours, our_ndcg), (theirs, their_ndcg) = runs["driftcal"], runs["RecBole"]
    five_days = _LENGTHS.index(5)
    of_bpr = ", ".join(f"{ndcg['bpr'][five_days].mean():.3f}" for ndcg in (our_ndcg, their_ndcg))
    row = [
        "`lin-slice`",
        "Lin et al.'s study on 3 of its 14 lengths",
        f"{ours:.1f} s",
        f"RecBole, {theirs:,.1f} s",
        f"{theirs / ours:.1f}",
        f"{of_bpr} for BPR on 5 days",
    ]
    details = [
        [name, f"{seconds:,.1f}", *map(_by_length, ndcg.values())]
        for name, (seconds, ndcg) in runs.items()
    ]
    lengths = ", ".join(map(str, _LENGTHS))
    header = ["", "CPU s", f"BPR: test NDCG@10 at {lengths} days", "ItemKNN"]
    return f"{speed_table([row])}\n\n{table(header, details)}"


def _by_length(values: np.ndarray) -> str:
    return ", ".join(f"{seeds.mean():.3f} ± {seeds.std(ddof=1):.3f}" for seeds in values)
