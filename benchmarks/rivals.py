"""`blend` against LightGBM on the same signals, and `balanced` against the papers' re-rankers."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import seaborn as sns

import driftcal
from benchmarks import panel, studies, workflow
from benchmarks.common import OUT, fastest, table
from driftcal.models.blend import model as blend
from driftcal.models.blend.ranker import Cases, softmax
from driftcal.models.scoring import Scorer
from driftcal.reporting.figures import style
from driftcal.reporting.tables.export import read_csv

_LOSS = 0.05


def _rows(cases: Cases) -> np.ndarray:
    shared = np.broadcast_to(cases.users[:, None], (*cases.is_real.shape, cases.users.shape[1]))
    return np.concatenate([cases.candidates.transpose(0, 2, 1), shared], axis=2)[cases.is_real]


class _Trees:
    """Stands in for `blend`'s learner, with the same candidates, features and lessons."""

    @classmethod
    def fit(cls, cases: Cases, taken: np.ndarray) -> "_Trees":
        import lightgbm

        sizes = cases.is_real.sum(axis=1)
        data = lightgbm.Dataset(
            _rows(cases),
            taken[cases.is_real] > 0,
            group=sizes,
            weight=np.repeat(taken.sum(axis=1), sizes),
        )
        settings = {"objective": "lambdarank", "learning_rate": 0.05, "min_data_in_leaf": 100}
        settings |= {"feature_fraction": 0.7, "max_bin": 63, "num_threads": 1, "verbose": -1}
        fitted = cls()
        fitted.trees = lightgbm.train(settings, data, 150)
        return fitted

    def probabilities(self, cases: Cases) -> np.ndarray:
        scores = np.full(cases.is_real.shape, -np.inf)
        scores[cases.is_real] = self.trees.predict(_rows(cases), num_threads=1)
        return softmax(scores)[0]


def learners(data: Path) -> str:
    """On the newest test period of each log of the panel."""
    rows, own = [], blend.Learner
    for name, (size, end) in panel.LOGS.items():
        repeats = panel.config(data, name)["studies"]["study"]["repeats"]
        split = driftcal.forward(
            driftcal.load(**panel.log_of(data, name)), size, end=end, repeats=repeats
        )
        task, model, row = split.test, blend.Blend(), [f"`{name}`"]
        model.fit(task.training)  # It builds the features, which both then share.
        for blend.Learner in (_Trees, own):
            seconds, _ = fastest(lambda model=model, task=task: model.fit(task.training), 1)
            lists = Scorer(model, task).lists(split.k, task.audience)
            ndcg = split.protocol.metrics["ndcg"].measure(lists, split.context).mean()
            row[1:1] = f"{ndcg:.3f}", f"{seconds:.1f}"
        rows.append(row)
    return table(["Log", "`blend`: NDCG@10", "Seconds", "LightGBM: NDCG@10", "Seconds"], rows)


def _at_loss(rows: pl.DataFrame, plain: dict[str, Any], aim: str) -> float:
    """The aim where the weights of one re-ranker first cost so much NDCG, or at its last weight."""
    ndcg, values = (np.append(plain[name], rows[name]) for name in ("ndcg", aim))
    return float(np.interp(_LOSS, np.maximum.accumulate(1 - ndcg / plain["ndcg"]), values))


def frontiers(data: Path) -> str:
    """All on `blend`, and on the newest test period of each log with categories."""
    sweeps = {
        "calibrated": {"weight": [0.1, 0.2, 0.35, 0.5, 0.7, 0.9], "profile": "all"},
        "twra": {"weight": [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1]},
        "by_weight": {"type": "balanced", "weight": [0.03, 0.1, 0.2, 0.4, 1, 3], "spread": 0},
        "by_spread": {"type": "balanced", "weight": 0, "spread": [0.25, 0.5, 1, 2, 3, 5]},
    }
    names, lines = list(panel.LOGS)[:4], []
    with style.applied(None):
        figure, grid = style.canvas(2, len(names), 4.2)
        for name, panels in zip(names, grid.T, strict=True):
            given = panel.config(data, name)["studies"]["study"]
            given |= {"folds": 1, "models": ["blend"], "rerankers": sweeps}
            given["windows"] |= {"lengths": [1], "half_lives": []}
            folder = workflow.fresh("frontiers")
            workflow.run(folder, studies.config(panel.log_of(data, name), **given), "tables")
            summary = read_csv(folder / "results/study/tables/summary.csv")
            plain, line = summary.row(0, named=True), [f"`{name}`"]
            pairs = ("miscalibration", "calibrated", "by_weight"), ("evenness", "twra", "by_spread")
            for axes, (aim, *labels) in zip(panels, pairs, strict=True):
                line.append(f"{plain[aim]:.3f}")
                for label in labels:
                    rows = summary.filter(pl.col("reranker").str.starts_with(label))
                    line.append(f"{_at_loss(rows, plain, aim):.3f}")
                    shown = sweeps[label].get("type", label)
                    look = style.series(["balanced", "calibrated", "twra"].index(shown))
                    x, y = (np.append(plain[one], rows[one]) for one in (aim, "ndcg"))
                    sns.lineplot(
                        x=x,
                        y=y,
                        sort=False,
                        estimator=None,
                        label=shown,
                        legend=False,
                        ax=axes,
                        **look,
                    )
                axes.set_xlabel(aim.capitalize())
            panels[0].set_title(name)
            lines.append(line)
        for axes in grid[:, 0]:
            axes.set_ylabel("NDCG@10")
        style.legend(figure)
        style.save(figure, [OUT / "frontiers.png"])
    shutil.rmtree(folder)
    header = ["Log", "Miscalibration: plain", "`calibrated`", "`balanced`"]
    return table([*header, "Evenness: plain", "`twra`", "`balanced`"], lines)
