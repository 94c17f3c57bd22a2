"""ItemKNN and EASE on ML-1M: the fit, and a top-10 for every user."""

from dataclasses import replace
from pathlib import Path

import driftcal
from benchmarks import peers
from benchmarks.common import dataset, fastest, speed_table, tested
from driftcal.evaluation.fitting import ModelSpec
from driftcal.models.scoring import Scorer


def against_peers(data: Path) -> str:
    split = driftcal.split(driftcal.cut(driftcal.load(**dataset(data, "ml-1m"))))
    contests = {
        "ItemKNN": (
            ModelSpec("itemknn", {"neighbors": 100}),
            {
                "RecBole": {"model": "ItemKNN", "k": 100, "shrink": 0.0},
                "implicit": {"neighbors": 100},
            },
        ),
        "EASE": (
            ModelSpec("ease", {"regularization": 250}),
            {"RecBole": {"model": "EASE", "reg_weight": 250.0}},
        ),
    }
    rows = []
    for name, (spec, rivals) in contests.items():

        def work(spec: ModelSpec = spec) -> object:
            # Nothing that a grid would share is carried from one run to the next.
            model = spec.fit(replace(split.test.training, _cached={}))
            return Scorer(model, split.test).lists(10)

        ours, lists = fastest(work)
        for peer, settings in rivals.items():
            theirs = peers.run(peer.lower(), split, **settings)
            rows.append(
                [
                    "`item-models`",
                    f"{name} on MovieLens 1M",
                    f"{ours:.2f} s",
                    f"{peer}, {theirs['seconds']:.2f} s",
                    f"{theirs['seconds'] / ours:.1f}",
                    f"{tested(split, lists):.4f}, {tested(split, theirs['lists']):.4f}",
                ]
            )
    return speed_table(rows)
