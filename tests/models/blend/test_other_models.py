"""A study's other models as signals of `blend`."""

import json
import sys

import numpy as np
import polars as pl
import pytest
from support import serving
from support.logs import LIVE, saved, synthetic
from support.project import config
from support.reports import experiment_of

import driftcal
from driftcal import DriftcalError
from driftcal.models.blend.signals.other_model import OtherModel, _from_1_to_0

#: `Wishes` reads what each user takes in the whole log, which no other model can know.
WISHES = """
import numpy as np
import polars as pl

FITS = []

class Wishes:
    stochastic = False

    def __init__(self, sign=1):
        self.sign = sign

    def fit(self, training):
        FITS.append(training.events()["time"].max())
        wishes = set(pl.read_csv("wishes.csv").select("user", "item").iter_rows())
        self.scores = np.array(
            [[(user, item) in wishes for item in training.item_ids] for user in training.user_ids]
        )

    def score(self, users):
        return self.sign * self.scores[users]
"""
EASE = {"name": "ease", "type": "ease", "history": "window", "length": 3}


def test_the_features_say_where_the_model_ranks_each_candidate():
    scores = np.array([[5.0, 4, 1, -np.inf], [2, 2, -np.inf, -np.inf]])
    items = np.array([[7, 2, 4, -1], [1, 0, -1, -1]])
    signal = OtherModel("m", items, _from_1_to_0(scores, items >= 0)).of_users(np.array([0, 1, -1]))

    class Candidates:
        users, items = np.arange(3), np.array([[2, 9, 7], [0, 7, 1], [0, 1, 7]])

    is_listed, inverse_rank, score = signal.features(Candidates).values()
    assert is_listed.tolist() == [[1, 0, 1], [1, 0, 1], [0, 0, 0]]
    assert inverse_rank[0] == pytest.approx(np.log([100 / 2, 1, 100]))
    assert score.tolist() == [[0.75, 0, 1], [0, 0, 0], [0, 0, 0]]


def test_signals_csv_shows_what_a_model_adds_and_its_file_reruns_blend(project):
    (project.folder / "wishes.py").write_text(WISHES)
    rows = synthetic()
    rows.write_csv("wishes.csv")
    mine = {"type": "wishes:Wishes", "sign": [-1, 1], "files": ["wishes.csv"]}
    models = {"mine": mine, "with_mine": {"type": "blend", "signals": ["mine"]}, "blend": {}}
    given = config(saved(project.folder, rows), models=models)
    project.run_in_process(given, "tables")

    def signals():
        return project.table("signals").filter(model="with_mine", split="test", without="mine")

    assert signals()["change_high"].item() < -0.1
    assert signals()["ndcg"].item() == pytest.approx(project.value("ndcg", model="blend"))
    [signal] = json.loads(project.table("tuning").filter(model="with_mine")["signals"].item())
    assert signal["settings"] == {"sign": 1}

    rows.head(0).write_csv("wishes.csv")
    reruns = project.run_in_process(given, "tables")
    assert "s/fit/with_mine/learned" in reruns and "s/fit/blend/learned" not in reruns
    assert signals()["change"].item() > -0.1


def test_the_model_is_fitted_only_on_rows_before_each_cutoff(project):
    (project.folder / "wishes.py").write_text(WISHES)
    synthetic().write_csv("wishes.csv")
    signal = {"name": "mine", "type": "wishes:Wishes", "history": "all", "length": None}
    split = driftcal.forward(driftcal.load(synthetic()), "1d")
    driftcal.recommend(driftcal.fit(split, "blend", signals=[signal]))
    # The test is on day 8. Tuning needs the cut-offs after days 3 to 6, and the test one more.
    assert [last.day for last in sys.modules["wishes"].FITS] == [3, 4, 5, 6, 7]


@pytest.mark.parametrize("refresh", ["never", "6h"])
def test_a_saved_blend_keeps_its_signal_and_serves_later_users(tmp_path, refresh):
    recommender = serving.fit({"type": "blend", "signals": [EASE]}, refresh=refresh)
    assert not recommender.recommend().equals(serving.fit("blend", refresh=refresh).recommend())
    recommender.update(serving.LATE)
    recommender.save(tmp_path / "model")
    lists = driftcal.Recommender.load(tmp_path / "model").recommend()
    assert lists.equals(recommender.recommend())
    for user in ("u001", "u007", "u051"):  # The second came after the fit.
        alone = recommender.recommend([user])["item"]
        assert alone.equals(lists.filter(user=user)["item"]) and len(alone) == 10


def test_a_served_blend_gives_each_user_the_list_of_its_fit():
    data = driftcal.load(serving.EARLY)
    recommender = driftcal.fit_recommender(data, {"type": "blend", "signals": [EASE]}, size="1d")
    context = recommender.log.context_of_all()
    scores = recommender.log.setting.spec.fit(context.task.training).score(
        np.arange(context.shape[0])
    )
    best = recommender.recommend().filter(pl.col("rank") == 1)["item"]
    assert best.to_list() == context.item_ids[scores.argmax(axis=1)].tolist()


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"blend": {"signals": ["eas"]}, "ease": {}}, "no model 'eas'. Did you mean 'ease'"),
        ({"blend": {"signals": "blend"}}, "blend takes signals itself"),
        ({"blend": {"signals": ["live"]}, "live": LIVE}, "live is a file of lists"),
        ({"blend": {"signals": ["time"]}, "time": {"type": "p3"}}, "a signal named 'time' already"),
    ],
)
def test_a_wrong_signal_is_refused(models, message):
    with pytest.raises(DriftcalError, match=message):
        experiment_of(config(models=models))


def test_outside_a_study_there_is_no_other_model_to_name():
    split = driftcal.forward(driftcal.load(synthetic()), "1d")
    with pytest.raises(DriftcalError, match="needs a study"):
        driftcal.fit(split, "blend", signals=["ease"])
