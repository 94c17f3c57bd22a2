"""`blend` against LightGBM on the same signals, and `balanced` against the papers' re-rankers."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl
import seaborn as sns
from matplotlib.axes import Axes

import driftcal
from benchmarks import panel, studies, workflow
from benchmarks.common import PAGE, fastest, table, timed_dataset
from driftcal.api.splits import Split
from driftcal.models.blend.features import Examples
from driftcal.models.blend.linear import softmax
from driftcal.models.blend.model import Blend
from driftcal.models.blend.training_set import TrainingSet
from driftcal.models.scoring import Scorer
from driftcal.reporting.figures import style
from driftcal.reporting.tables.export import read_csv

#: The re-rankers are compared where they cost this share of the NDCG.
_NDCG_LOSS = 0.05
_LIGHTGBM_SETTINGS = {
    "objective": "lambdarank",
    "learning_rate": 0.05,
    "min_data_in_leaf": 100,
    "feature_fraction": 0.7,
    "max_bin": 63,
    "num_threads": 1,
    "verbose": -1,
}
_LIGHTGBM_TREES = 150
_SWEEPS: dict[str, dict[str, Any]] = {
    "calibrated": {"weight": [0.1, 0.2, 0.35, 0.5, 0.7, 0.9], "profile": "all"},
    "twra": {"weight": [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1]},
    "by_weight": {"type": "balanced", "weight": [0.03, 0.1, 0.2, 0.4, 1, 3], "spread": 0},
    "by_spread": {"type": "balanced", "weight": 0, "spread": [0.25, 0.5, 1, 2, 3, 5]},
}
#: For each aim, the sweep of a paper's re-ranker and that of `balanced`.
_SWEEPS_BY_AIM = {"miscalibration": ("calibrated", "by_weight"), "evenness": ("twra", "by_spread")}


def _candidate_rows(examples: Examples) -> np.ndarray:
    """Return a row for each candidate of each user, with its features and then the user's."""
    shape = *examples.is_candidate.shape, examples.user_features.shape[1]
    of_user = np.broadcast_to(examples.user_features[:, None], shape)
    rows = np.concatenate([examples.features.transpose(0, 2, 1), of_user], axis=2)
    return rows[examples.is_candidate]


@dataclass
class _LightGbmRanker:
    """It stands in for `blend`'s ranker, with the same candidates, features and training set."""

    booster: Any

    @classmethod
    def fit(cls, training_set: TrainingSet, ridge: float) -> "_LightGbmRanker":
        import lightgbm

        examples, labels = training_set
        list_sizes = examples.is_candidate.sum(axis=1)
        dataset = lightgbm.Dataset(
            _candidate_rows(examples),
            labels[examples.is_candidate] > 0,
            group=list_sizes,
            weight=np.repeat(labels.sum(axis=1), list_sizes),
        )
        return cls(lightgbm.train(_LIGHTGBM_SETTINGS, dataset, _LIGHTGBM_TREES))

    # `blend` passes its ranker through these two, so that a job can keep it on disk.

    def to_arrays(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> "_LightGbmRanker":
        return cls(**arrays)

    def probabilities(self, examples: Examples) -> np.ndarray:
        scores = np.full(examples.is_candidate.shape, -np.inf, np.float32)
        rows = _candidate_rows(examples)
        scores[examples.is_candidate] = self.booster.predict(rows, num_threads=1)
        return softmax(scores).probabilities


def learners(data: Path) -> str:
    """Compare the two rankers on the newest test period of each log of the panel."""
    rows = []
    for name, (size, end) in panel.LOGS.items():
        repeats = panel.config(data, name)["studies"]["study"]["repeats"]
        log = driftcal.load(**timed_dataset(data, name))
        split = driftcal.forward(log, size, end=end, repeats=repeats)
        Blend().fit(split.test.training)  # This builds the signals, which both rankers then share.
        with patch("driftcal.models.blend.model.Ranker", _LightGbmRanker):
            with_lightgbm = _ndcg_and_seconds(split)
        rows.append([f"`{name}`", *_ndcg_and_seconds(split), *with_lightgbm])
    return table(["Log", "`blend`: NDCG@10", "Its fit, s", "LightGBM: NDCG@10", "Its fit, s"], rows)


def _ndcg_and_seconds(split: Split) -> tuple[str, str]:
    """Fit `blend`, and return its test NDCG and the time of the fit as cells of the table."""
    task, model = split.test, Blend()
    seconds, _ = fastest(lambda: model.fit(task.training), 1)
    lists = Scorer(model, task).lists(split.k, task.audience)
    ndcg = split.experiment.metrics["ndcg"].measure(lists, split.context).mean()
    return f"{ndcg:.3f}", f"{seconds:.1f}"


def frontiers(data: Path) -> str:
    """Compare the re-rankers on `blend`, on the newest test period of each log with categories."""
    names, rows = list(panel.LOGS)[:4], []
    with style.applied(None):
        figure, grid = style.canvas(len(_SWEEPS_BY_AIM), len(names), 4.2)
        for name, column in zip(names, grid.T, strict=True):
            summary, row = _run_sweeps(data, name), [f"`{name}`"]
            plain = summary.row(0, named=True)
            for axes, (aim, labels) in zip(column, _SWEEPS_BY_AIM.items(), strict=True):
                row.append(f"{plain[aim]:.3f}")
                for label in labels:
                    sweep = summary.filter(pl.col("reranker").str.starts_with(label))
                    values = np.append(plain[aim], sweep[aim])
                    ndcg = np.append(plain["ndcg"], sweep["ndcg"])
                    row.append(f"{_value_at_loss(values, ndcg):.3f}")
                    _draw_frontier(axes, values, ndcg, _SWEEPS[label].get("type", label))
                axes.set_xlabel(aim.capitalize())
            column[0].set_title(name)
            rows.append(row)
        for axes in grid[:, 0]:
            axes.set_ylabel("NDCG@10")
        style.legend(figure)
        style.save(figure, [PAGE.with_name("frontiers.png")])
    header = ["Log", "Miscalibration: plain", "`calibrated`", "`balanced`"]
    return table([*header, "Evenness: plain", "`twra`", "`balanced`"], rows)


def _run_sweeps(data: Path, name: str) -> pl.DataFrame:
    """Return the summary of a study with every sweep. Its first row has the plain lists."""
    study = panel.config(data, name)["studies"]["study"]
    study |= {"folds": 1, "models": ["blend"], "rerankers": _SWEEPS}
    study["windows"] |= {"lengths": [1], "half_lives": []}
    folder = workflow.fresh("frontiers")
    workflow.run(folder, studies.config(timed_dataset(data, name), **study), "tables")
    summary = read_csv(folder / "results/study/tables/summary.csv")
    shutil.rmtree(folder)
    return summary


def _value_at_loss(values: np.ndarray, ndcg: np.ndarray) -> float:
    """Return the value where a sweep from the plain lists first costs `_NDCG_LOSS`, or its last."""
    return float(np.interp(_NDCG_LOSS, np.maximum.accumulate(1 - ndcg / ndcg[0]), values))


def _draw_frontier(axes: Axes, values: np.ndarray, ndcg: np.ndarray, reranker: str) -> None:
    look = style.series(["balanced", "calibrated", "twra"].index(reranker))
    sns.lineplot(
        x=values, y=ndcg, sort=False, estimator=None, label=reranker, legend=False, ax=axes, **look
    )
