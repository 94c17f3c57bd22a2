"""The keys `sample` and `files` of a method."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.project import SMALL, config
from support.reports import experiment_of

import driftcal
from driftcal import DriftcalError
from driftcal.config.studies import Study
from driftcal.evaluation.experiment import Experiment

KNN = {"neighbors": [5, 10, 20, 40], "shrink": [0, 1, 10]}


def points(seeds=1, **settings):
    return experiment_of(config(models={"itemknn": settings}, seeds=seeds)).models["itemknn"].points


@given(st.integers(1, 14), st.integers(0, 100))
def test_a_sample_has_so_many_of_the_grids_points_and_holds_any_smaller_one(count, seed):
    drawn, whole = points([seed], **KNN, sample=count), points(**KNN)
    assert len(drawn) == min(count, 12)
    assert drawn == [point for point in whole if point in drawn]
    assert all(point in points([seed], **KNN, sample=count + 1) for point in drawn)


def test_the_seed_decides_the_sample_and_the_order_of_the_config_does_not():
    reordered = {"shrink": [10, 1, 0], "sample": 3, "neighbors": [40, 5, 20, 10]}
    assert points(**reordered) == points(**KNN, sample=3) != points([1], **KNN, sample=3)
    drawn = [point for seed in range(120) for point in points([seed], **KNN, sample=1)]
    assert all(point in drawn for point in points(**KNN))


def test_only_a_sampled_grid_may_be_huge_and_all_its_values_are_checked():
    huge = {
        name: list(range(1, 101))
        for name in ("embedding_size", "batch_size", "max_epochs", "patience")
    }
    assert (
        len(experiment_of(config(models={"bpr": huge | {"sample": 5}})).models["bpr"].points) == 5
    )
    with pytest.raises(DriftcalError, match=r"100,000,000 points.*draw fewer points with sample"):
        experiment_of(config(models={"bpr": huge}))
    with pytest.raises(DriftcalError, match="neighbors"):
        points(neighbors=[*range(1, 1000), -1], sample=1)


@pytest.mark.parametrize("sample", [0, 2.5, [2, 3], "some"])
def test_a_sample_must_be_one_count(sample):
    with pytest.raises(DriftcalError, match=r"models\.itemknn: sample"):
        points(**KNN, sample=sample)


def test_a_rerankers_settings_can_be_sampled_and_a_job_draws_the_same_ones():
    rerankers = {"balanced": {"weight": [0, 0.1, 1], "spread": [0, 1, 2], "sample": 4}}
    checked = experiment_of(config(rerankers=rerankers, seeds=[5]))
    in_job = Experiment(Study(**checked.study.dump()), has_categories=True)
    keys = [
        [setting.reranker_key for setting in experiment.rerankings("popularity")]
        for experiment in (checked, in_job)
    ]
    assert keys[0] == keys[1] and len(keys[0]) == 1 + 4


def test_every_history_and_fold_and_the_api_tune_the_same_points(project):
    project.compute(config(models={"itemknn": KNN | {"sample": 3}}, folds=2))
    tuning = project.table("tuning")
    assert tuning.height == 3 * 2 * 2 and tuning["settings"].n_unique() == 3
    assert "sample" not in tuning.columns
    split = driftcal.forward(driftcal.load(synthetic=SMALL), "1d")
    fitted = driftcal.fit(split, "itemknn", **KNN, sample=3)
    assert fitted.score == tuning.filter("chosen", history="all", fold=1)["score"].item()


METHODS = """
import numpy as np
import driftcal

class Saved:
    stochastic = False
    def __init__(self, sign=1):
        self.sign = sign
    def fit(self, training):
        self.scores = self.sign * np.load("scores.npy")[: training.matrix.shape[1]]
    def score(self, users):
        return np.tile(self.scores, (len(users), 1))

class Takes(Saved):
    def __init__(self, files="none", sample=0.5):
        pass

class Skip(driftcal.Reranker):
    def __init__(self):
        pass
    def rerank(self, block, context):
        skipped = int(open("data/skipped.txt").read())
        return block.top(context.k + skipped)[0][:, skipped:]
"""


def test_a_class_that_takes_one_of_the_names_keeps_it_as_its_setting(project):
    (project.folder / "methods.py").write_text(METHODS)
    mine = {"type": "methods:Takes", "files": ["a", "b"], "sample": 0.1}
    experiment = experiment_of(config(models={"mine": mine}))
    assert experiment.models["mine"].points == [{"files": name, "sample": 0.1} for name in "ab"]
    assert experiment.declared_files == []


def test_a_changed_file_reruns_the_jobs_of_its_method_without_their_caches(project):
    (project.folder / "methods.py").write_text(METHODS)
    (project.folder / "data").mkdir()
    skipped = project.folder / "data/skipped.txt"
    study = config(
        protocol="random",
        models={
            "mine": {"type": "methods:Saved", "sign": [-1, 1], "files": "scores.npy"},
            "p3": {},
        },
        rerankers={"skip": {"type": "methods:Skip", "files": ["data"], "models": ["p3"]}},
    )
    skipped.write_text("0")
    assert "files: no file at scores.npy" in (
        project.run_in_process(study, ok=False) or project.output
    )

    def chosen_sign():
        return project.table("tuning").filter("chosen", model="mine")["sign"].item()

    scores = np.random.default_rng(0).random(SMALL["items"])
    np.save("scores.npy", scores)
    project.run_in_process(study, "tables")
    sign = chosen_sign()
    np.save("scores.npy", scores)
    assert project.run_in_process(study, "tables") == set()
    np.save("scores.npy", -scores)
    assert project.run_in_process(study, "tables") == {"s/fit/mine/all", "s/tables"}
    assert chosen_sign() == -sign

    assert project.value("ndcg", model="p3", reranker="skip") == project.value("ndcg", model="p3")
    skipped.write_text("5")
    assert project.run_in_process(study, "tables") == {"s/fit/p3/all", "s/tables"}
    assert project.value("ndcg", model="p3", reranker="skip") < project.value("ndcg", model="p3")
