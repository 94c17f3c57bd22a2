"""A saved recommender: how fast it takes in a row and gives a list, and what retraining costs."""

import shutil
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

import driftcal
from benchmarks import verdict_cost, workflow
from benchmarks.common import ROOT, dataset, fastest, table
from benchmarks.studies import GROWTH_LOGS

BALANCED = {"type": "balanced", "weight": 0.1, "spread": 1.5}
#: Two sides take turns with so many rows each, so that a busy moment slows both.
_ROUNDS, _ROWS_PER_ROUND = 10, 100

#: It takes in the row of this user and item, by their numbers, and makes that user's list. It
#: returns the seconds that those two steps took.
Side = Callable[[int, int], float]


def _ours(recommender: driftcal.Recommender) -> Side:
    def serve(user: int, item: int) -> float:
        user_id, item_id = (
            recommender.log.users.ids[user],
            recommender.log.catalogue.index.ids[item],
        )
        later = recommender.last_time + timedelta(seconds=1)
        row = pl.DataFrame({"user": [user_id], "item": [item_id], "time": [later]})
        started = time.perf_counter()
        recommender.update(row)
        recommender.recommend([user_id])
        return time.perf_counter() - started

    return serve


def _implicit(model: Any, matrix: csr_matrix) -> Side:
    def serve(user: int, item: int) -> float:
        """implicit keeps no rows, so its caller builds the user's new one. That is not timed."""
        profile = matrix[user] + csr_matrix(([1], ([0], [item])), (1, matrix.shape[1]), np.float32)
        started = time.perf_counter()
        model.partial_fit_users([user], profile)
        model.recommend(user, profile, N=10)
        return time.perf_counter() - started

    return serve


def _median_seconds(sides: list[tuple[Side, driftcal.Recommender]]) -> list[float]:
    """Each side gets rows that pair a random user with the item of a random row of its log."""
    seconds: list[list[float]] = [[] for _ in sides]
    for number in range(_ROUNDS + 1):
        for (serve, recommender), of_side in zip(sides, seconds, strict=True):
            random, rows = np.random.default_rng(number), recommender.log.rows
            users = random.integers(rows.fitted_user_count, size=_ROWS_PER_ROUND).tolist()
            items = random.choice(rows.fitted().item, _ROWS_PER_ROUND).tolist()
            of_side += map(serve, users, items)
    # The first round loads the kernels.
    return [float(np.median(of_side[_ROWS_PER_ROUND:])) for of_side in seconds]


def against_implicit(data: Path) -> str:
    """`blend` with `balanced` on ta-feng, beside implicit's ALS with 64 factors."""
    from implicit.cpu.als import AlternatingLeastSquares

    log, folder = driftcal.load(**dataset(data, "ta-feng")), workflow.fresh("serving")
    fit_seconds, fitted = fastest(
        lambda: driftcal.fit_recommender(log, "blend", BALANCED, repeats="allow"), repeats=2
    )
    fitted.save(folder / "driftcal")
    load_seconds, recommender = fastest(lambda: driftcal.Recommender.load(folder / "driftcal"))
    batch_seconds, _ = fastest(recommender.recommend, repeats=2)

    matrix = csr_matrix(recommender.log.context_of_all().task.training.matrix, dtype=np.float32)
    als, users = AlternatingLeastSquares(factors=64, num_threads=1), np.arange(matrix.shape[0])
    als_fit_seconds, _ = fastest(lambda: als.fit(matrix, show_progress=False), repeats=1)
    als.save(str(folder / "als.npz"))
    als_load_seconds, _ = fastest(lambda: AlternatingLeastSquares.load(str(folder / "als.npz")))
    als_batch_seconds, _ = fastest(lambda: als.recommend(users, matrix, N=10), repeats=1)

    ours, theirs = _median_seconds(
        [(_ours(recommender), recommender), (_implicit(als, matrix), recommender)]
    )
    our_size = sum(file.stat().st_size for file in (folder / "driftcal").iterdir())
    sizes = our_size, (folder / "als.npz").stat().st_size
    shutil.rmtree(folder)
    rows = [
        ["One new row, and that user's list", f"{1e3 * ours:.2f} ms", f"{1e3 * theirs:.2f} ms"],
        ["A fit", f"{fit_seconds:.1f} s", f"{als_fit_seconds:.1f} s"],
        ["Loading", f"{load_seconds:.2f} s", f"{als_load_seconds:.2f} s"],
        ["Size on disk", *(f"{size / 1e6:.0f} MB" for size in sizes)],
        [
            "Lists a second, in a batch of all users",
            *(f"{len(users) / seconds:,.0f}" for seconds in (batch_seconds, als_batch_seconds)),
        ],
    ]
    ratios = (
        f"A row and a list are {fit_seconds / ours:,.0f} times as fast as a fit, and take "
        f"{ours / theirs:.1f} times as long as implicit's."
    )
    return f"{table(['', 'driftcal', 'implicit'], rows)}\n\n{ratios}"


def growth(_: Path) -> str:
    """One new row and that user's list, on the logs of the benchmark `growth`."""
    recommenders = [
        driftcal.fit_recommender(driftcal.load(**log), "blend", BALANCED, size="2d")
        for log in GROWTH_LOGS.values()
    ]
    seconds = _median_seconds([(_ours(recommender), recommender) for recommender in recommenders])
    rows = [
        [f"{users:,}", f"{1e3 * median:.2f}", f"{median / seconds[0]:.2f}"]
        for users, median in zip(GROWTH_LOGS, seconds, strict=True)
    ]
    return table(["Users", "One new row and that user's list, ms", "Over the smaller log's"], rows)


def retrain(data: Path) -> str:
    """The study of ta-feng less its last week, and the target `retrain` once that week is in."""
    verdict_cost.compile_kernels(ROOT)
    folder = workflow.fresh("retrain")
    config = verdict_cost.start_a_week_early(data, folder)
    study = workflow.run(folder, config)
    verdict = driftcal.open_study(folder / "results/decide").verdict.recommended
    workflow.run(folder, config, "recommend")
    verdict_cost.add_last_week(data, folder)
    retraining = workflow.run(folder, config, "retrain")
    retrained = f"`retrain`, of `{verdict['model']}` with `{verdict['reranker']}`"
    return verdict_cost.cost_table("On `ta-feng`", {"The study": study, retrained: retraining})
