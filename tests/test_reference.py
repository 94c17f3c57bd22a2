"""Published values, and those of an independent implementation, on real data."""

from typing import NamedTuple

import numpy as np
import polars as pl
import pytest
from support.logs import COLUMNS, real
from support.project import config

import driftcal
from driftcal.cli.main import main
from driftcal.config.root import read

pytestmark = pytest.mark.slow

#: The grid on which Lin et al. tune BPR.
AUTHORS_GRID = {
    "learning_rate": [0.0001, 0.001, 0.005, 0.01, 0.05],
    "embedding_size": [64, 96, 128],
}
#: By log and window size, the rows in each of their samples, from one window upwards.
ROWS = {
    ("kuairec-14d", "1d"): [
        915, 2939, 6620, 12094, 21031, 31069, 43549, 57065, 69957,
        85422, 97733, 111357, 130717, 152228,
    ],
    ("goodreads-11hy", "6mo"): [
        2857, 8803, 15186, 22468, 29375, 36956, 44305, 52071, 59237, 67004, 73793,
    ],
}  # fmt: skip


@pytest.mark.parametrize(("name", "size"), ROWS)
def test_samples_have_the_authors_sizes(real_data, name, size):
    data, expected = driftcal.load(**real(real_data, name)), ROWS[name, size]
    assert [len(driftcal.cut(data, size, n + 1).table) for n in range(len(expected))] == expected


def test_kuairec_is_best_calibrated_at_five_or_six_days(project, real_data):
    windows = {"size": "1d", "lengths": [3, 4, 5, 6, 7, 10, 14]}
    study = {"protocol": "in_window", "windows": windows, "models": {"bpr": AUTHORS_GRID}}
    project.compute(config(real(real_data, "kuairec-14d"), seeds=6, **study))
    metrics = project.table("metrics").filter(segment="all")
    by_length = metrics.pivot("metric", index="length", values="mean")

    ndcg = [0.362, 0.360, 0.405, 0.398, 0.384, 0.376, 0.357]
    np.testing.assert_allclose(by_length["ndcg"], ndcg, atol=0.025)

    shortest, *longer = by_length["miscalibration"]
    assert shortest == pytest.approx(2.10, abs=0.25)
    np.testing.assert_allclose(longer, [1.92, 1.73, 1.75, 1.85, 1.79, 2.13], atol=0.1)
    assert by_length.sort("miscalibration")["length"][0] in (5, 6)

    validation_ndcg = [0.3438, 0.3442, 0.3737, 0.3559, 0.3452, 0.3152, 0.2749]
    errors = np.abs(by_length["valid_ndcg"].to_numpy() - validation_ndcg)
    assert errors.max() < 0.04
    assert errors.mean() < 0.015


#: By log and number of seeds, the rows that `bias_measures` should give.
BIAS = {
    ("ml-1m", 3): [
        (0.138, 0.892, 0.075),
        (0.095, 0.556, 0.0115),
        (0.135, 0.950, 0.100),
        (0.100, 0.614, 0.0152),
        (0.134, 0.953, 0.178),
    ],
    ("ml-100k", 5): [
        (0.126, 0.907, 0.135),
        (0.112, 0.705, 0.040),
        (0.133, 0.878, 0.094),
        (0.109, 0.717, 0.045),
        (0.119, 0.947, 0.246),
    ],
}


def bias_measures(project, dataset, seeds):
    """Precision, Hamming distance and evenness of hhp, p3, p3 with twra, p3alpha and rp3beta."""
    models = {
        "p3": {},
        "p3alpha": {"alpha": 1.5},
        "rp3beta": {"beta": 0.8},
        "hhp": {"lambda": 0.15},
    }
    rerankers = {"twra": {"weight": 0.3, "models": ["p3"]}}
    study = {"protocol": "random", "models": models, "rerankers": rerankers, "top_k": 20}
    project.compute(config(dataset, seeds=seeds, **study))
    return project.table("summary").select("precision", "hamming", "evenness").to_numpy()


@pytest.mark.parametrize(("name", "seeds"), BIAS)
def test_the_random_protocol_on_movielens(project, real_data, name, seeds):
    np.testing.assert_allclose(
        bias_measures(project, real(real_data, name), seeds), BIAS[name, seeds], rtol=0.04
    )


def test_twra_spreads_netflix_lists(project, real_data):
    _, plain, reranked, *_ = bias_measures(project, real(real_data, "netflix-5k"), 1)
    assert (reranked[1:] > 1.5 * plain[1:]).all()


class ForwardCase(NamedTuple):
    size: str
    horizon: int
    lengths: list[int]
    users: int
    #: By model and metric, the values at the two lengths, with decay, and on all history.
    expected: dict[tuple[str, str], list[float]]


FORWARD = {
    "kuairec-14d": ForwardCase(
        size="1d",
        horizon=2,
        lengths=[1, 5],
        users=1086,
        expected={
            ("popularity", "ndcg"): [0.367, 0.119, 0.326, 0.080],
            ("popularity", "miscalibration"): [2.29, 3.71, 2.54, 3.65],
            ("ease", "ndcg"): [0.356, 0.133, 0.317, 0.078],
            ("ease", "miscalibration"): [2.38, 3.43, 2.60, 3.53],
        },
    ),
    "goodreads-11hy": ForwardCase(
        size="6mo",
        horizon=1,
        lengths=[1, 7],
        users=760,
        expected={
            ("popularity", "ndcg"): [0.066, 0.017, 0.053, 0.011],
            ("popularity", "miscalibration"): [1.74, 1.65, 1.87, 1.83],
            ("ease", "ndcg"): [0.082, 0.042, 0.093, 0.034],
            ("ease", "miscalibration"): [1.62, 1.45, 1.51, 1.45],
        },
    ),
}
TOLERANCES = {"ndcg": 0.005, "miscalibration": 0.05}


@pytest.mark.parametrize("name", FORWARD)
def test_the_forward_protocol(project, real_data, name):
    case = FORWARD[name]
    given = config(
        real(real_data, name),
        windows={"size": case.size, "lengths": case.lengths, "half_lives": [1]},
        horizon=case.horizon,
        models={"popularity": {}, "ease": {"regularization": 100}},
    )
    assert project.compute(given).verdict()["users"] == case.users
    for (model, metric), expected in case.expected.items():
        rows = project.table("metrics").filter(model=model, metric=metric, segment="all")
        np.testing.assert_allclose(rows["mean"], expected, atol=TOLERANCES[metric])


def test_the_goodreads_verdict_doubles_accuracy_and_is_better_calibrated(project, real_data):
    given = config(
        real(real_data, "goodreads-11hy"),
        windows={"size": "6mo", "lengths": [1, 2, 3, 5, 7], "half_lives": [1, 2, 4]},
        models={"popularity": {}, "ease": {"regularization": [100, 500]}},
        rerankers={"calibrated": {"weight": [0.2, 0.5], "profile": ["training", "all"]}},
    )
    verdict = project.compute(given).verdict()
    assert verdict["recommended"]["ndcg"] >= 2 * verdict["baseline"]["ndcg"]
    assert verdict["differences"]["miscalibration"]["ci_high"] < 0


def test_kuairecs_gain_is_put_down_to_trends_although_popularity_leads(project, real_data):
    given = config(
        real(real_data, "kuairec-14d"),
        windows={"size": "1d", "lengths": [1]},
        horizon=2,
        models={"popularity": {}, "ease": {"regularization": [100, 500]}},
        rerankers=["trending"],
    )
    assert {"popularity_wins", "trending_keeps_up"} <= set(
        project.compute(given).verdict()["notes"]
    )


def test_init_is_honest_about_movielens(project, real_data):
    main(["init", str(real_data / "ml-latest-small/ratings.csv")])
    given = read(project.folder / "config.yaml")
    for study in given["studies"].values():
        study |= {"models": ["popularity"], "rerankers": {}}
    assert project.compute(given).verdict("decide")["status"] == "insufficient_data"
    assert project.table("metrics", "lengths").filter(pl.col("mean").is_null()).is_empty()


def test_blend_beats_buy_it_again_and_balanced_spreads_its_lists(real_data):
    log = {"path": real_data / "online-retail/interactions.parquet", **COLUMNS}
    data = driftcal.load(interactions=log)

    def fitted(model, half_life=None):
        ends = "2011-12-04", "2011-11-06", "2011-10-09"
        splits = [
            driftcal.forward(data, "28d", half_life=half_life, end=end, repeats="allow")
            for end in ends
        ]
        return [(split, driftcal.fit(split, model)) for split in splits]

    def measured(fits, *reranker, **options):
        values = [
            driftcal.measure(split, driftcal.recommend(fit, *reranker, **options))
            for split, fit in fits
        ]
        return pl.DataFrame(values).mean().row(0, named=True)

    again, blend = measured(fitted("repeat", half_life=4)), fitted("blend")
    default, wider = measured(blend, "balanced"), measured(blend, "balanced", spread=2)
    assert again["ndcg"] == pytest.approx(0.322, abs=0.005)
    assert min(default["ndcg"], wider["ndcg"]) > again["ndcg"]
    # A user's own items make varied lists, so `repeat` is even (0.15) with no re-ranker. The
    # default spread of 1 stays below that (0.14), and it takes a spread of 2 (0.19) to pass it.
    assert measured(blend)["evenness"] < default["evenness"] < again["evenness"] < wider["evenness"]
