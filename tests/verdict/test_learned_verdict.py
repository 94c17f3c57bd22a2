"""Verdicts with `blend`, on synthetic logs whose truth is known."""

import polars as pl
import pytest
from support.logs import saved, synthetic
from support.project import SMALL, Project, config

import driftcal
from driftcal.cli import config_text

#: Tastes switch six days before the end of its 14 days.
DRIFTING = {"users": 300, "items": 200, "interactions": 15_000}
METHODS = {
    "models": {"blend": {}, "ease": {"regularization": 100}},
    "rerankers": {"balanced": {"weight": [0, 0.3], "spread": [0, 2], "models": ["blend"]}},
    "verdict": {"evidence": "pooled", "prefer": ["miscalibration", "evenness"]},
}


@pytest.fixture(scope="module")
def drifting(tmp_path_factory):
    windows = {"size": "1d", "lengths": [2, 4, 8]}
    study = config({"synthetic": DRIFTING}, windows=windows, folds=2, **METHODS)
    return Project(tmp_path_factory.mktemp("drifting")).compute(study, "tables", "recommend")


def test_the_question_of_history_stays_answered_when_blend_wins(drifting):
    verdict = drifting.verdict()
    recommended = verdict["recommended"]
    assert (recommended["history"], recommended["length"]) == ("learned", None)
    assert "time_matters" in verdict["notes"]
    assert verdict["best_histories"]["ease"]["length"] == 4
    losses = verdict["learning"]["without"]
    assert losses["taste"]["share"] > losses["time"]["share"] > 0.1 > losses["trend"]["share"]
    signals = drifting.table("signals").filter(split="test")
    # All history is right for blend, though tastes switch six days before the end. Only the users'
    # favourites switch, so the older rows still show which items go together. The test period,
    # which the choice has not seen, bears that out: every cut of the log loses clearly there.
    assert verdict["learning"]["windows_needed"] is None
    assert (signals.filter(without="older rows")["change_high"] < 0).all()
    assert signals.filter(without="nothing")["ndcg"].item() == pytest.approx(
        drifting.value("ndcg", model="blend")
    )
    assert signals["length"].drop_nulls().to_list() == [2, 4, 8]
    assert drifting.parquet("recommendations.parquet").height == DRIFTING["users"] * 10


def test_over_folds_is_the_mean_of_each_folds_own_choice(drifting):
    verdict, columns = drifting.verdict(), ("model", "history", "reranker", "weight")
    rows = drifting.table("folds").filter(split="test", segment="all")
    chosen = pl.concat(
        rows.filter(*(pl.col(name).eq_missing(setting[name]) for name in columns), fold=fold)
        for fold, setting in enumerate([verdict["recommended"], *verdict["folds"]], 1)
    )
    over_folds = verdict["over_folds"]
    assert over_folds["recommended"] == pytest.approx(
        dict(chosen.group_by("metric").agg(pl.mean("mean")).rows())
    )
    for metric in ("ndcg", "miscalibration", "evenness"):
        change = over_folds["recommended"][metric] - over_folds["baseline"][metric]
        assert over_folds["differences"][metric]["mean"] == pytest.approx(change)
    assert over_folds["differences"]["ndcg"]["ci_low"] > 0


def test_the_simple_rule_is_each_folds_best_ordinary_model_on_its_pooled_validation(drifting):
    rows = drifting.table("folds").filter(segment="all", metric="ndcg", model="ease")
    tested = []
    for fold in (1, 2):
        evidence = rows.filter(pl.col("fold") >= fold, split="validation")
        means = evidence.group_by("length").agg(pl.mean("mean"))
        is_best = pl.col("length").eq_missing(means.sort("mean")["length"][-1])
        tested.append(rows.filter(is_best, fold=fold, split="test")["mean"].item())
    verdict = drifting.verdict()
    assert verdict["simple_rule"].keys() == verdict["baseline"].keys()
    assert verdict["simple_rule"]["ndcg"] == pytest.approx(tested[0])
    assert verdict["over_folds"]["simple_rule"]["ndcg"] == pytest.approx(sum(tested) / 2)
    gain = verdict["recommended"]["ndcg"] - tested[0]
    assert verdict["simple_rule_differences"]["ndcg"]["mean"] == pytest.approx(gain)
    assert f"{gain / tested[0]:.0%} more accurate" in verdict["short"]["reasons"][0]


def test_the_summary_has_the_short_verdict_and_then_every_sentence(drifting):
    verdict = drifting.verdict()
    short, details = (drifting.results / "s/summary.txt").read_text().split("\n\n")
    assert short.startswith(verdict["short"]["answer"])
    assert len(short.splitlines()) <= 11 and max(map(len, short.splitlines())) <= 98
    assert set(verdict["sentences"]) <= set(details.splitlines())


def test_the_api_gives_the_workflows_numbers(drifting):
    split = driftcal.forward(driftcal.load(synthetic=DRIFTING), "1d")
    lists = driftcal.recommend(driftcal.fit(split, "blend"), "balanced", weight=0.3, spread=2)
    for name, value in driftcal.measure(split, lists).items():
        assert value == pytest.approx(
            drifting.value(name, reranker="balanced.spread-2", weight=0.3)
        )


@pytest.mark.slow
def test_without_drift_time_is_rarely_said_to_matter(tmp_path):
    log = {"users": 200, "items": 100, "interactions": 5000, "days": 8, "drift": 0}
    windows = {"size": "1d", "lengths": [1], "half_lives": [8]}
    methods = METHODS | {"rerankers": {}, "verdict": config_text.methods(100, True, 0)["verdict"]}
    claims = 0
    for seed in range(20):
        project = Project(tmp_path / str(seed))
        project.compute(config({"synthetic": log | {"seed": seed}}, windows=windows, **methods))
        if "time_matters" in project.verdict()["notes"]:
            claims += 1
    assert claims <= 3


def test_limits_that_nothing_meets_are_said_and_nothing_is_deployed(project):
    study = config(verdict={"require": {"coverage": 0.99}}, rerankers=["balanced"])
    verdict = project.compute(study | {"figures": {"dpi": 50}}, "all").verdict()
    assert (verdict["status"], verdict["recommended"]) == ("requirements_not_met", None)
    assert verdict["nearest"]["reranker"] == "balanced"
    assert "coverage is" in verdict["sentences"][1]
    with pytest.raises(driftcal.DriftcalError, match="recommends no setting"):
        project.compute(study, "recommend")


def test_too_short_a_log_skips_blend_with_a_note_and_every_figure_is_still_drawn(project):
    dataset = {"synthetic": SMALL | {"days": 3, "switch": 1}}
    study = config(dataset, retraining={"ages": [1]}, **METHODS)
    verdict = project.compute(study | {"figures": {"dpi": 50}}, "all").verdict()
    assert (verdict["recommended"]["model"], verdict["notes"][-1]) == ("ease", "model_skipped")
    assert "blend was skipped in fold 1" in verdict["warnings"][-1]
    assert (project.results / "s/figures/signals_blend.pdf").exists()
    assert (project.results / "s/figures/retraining.pdf").exists()


@pytest.mark.parametrize(
    "flaws",
    [("no categories", "whole days"), ("one category", "few users"), ("few tags", "blend alone")],
    ids=" and ".join,
)
def test_awkward_studies_reach_a_verdict(project, flaws):
    """Each has two flaws, since fitting blend is slow even on a tiny log."""
    rows = synthetic(users=8, interactions=300) if "few users" in flaws else synthetic()
    if "whole days" in flaws:
        rows = rows.with_columns(pl.col("time").dt.date())
    dataset = saved(project.folder, rows)
    if "few tags" in flaws:
        pl.read_csv("tags.csv").head(5).write_csv("tags.csv")
    if "one category" in flaws:
        pl.read_csv("tags.csv").with_columns(tag=1).write_csv("tags.csv")
    if "no categories" in flaws:
        del dataset["categories"]
    methods = METHODS | {"models": ["blend"]} if "blend alone" in flaws else METHODS
    assert project.compute(config(dataset, min_users=2, **methods)).verdict()["status"] == "ok"
    weights = project.table("summary")["weight"].drop_nulls().unique().sort().to_list()
    assert weights == ([0] if "no categories" in flaws else [0, 0.3])
    assert project.table("summary")["ndcg"].min() > 0


def test_a_model_of_the_users_gets_the_counts_the_ids_and_the_categories(project):
    (project.folder / "counting.py").write_text(
        "class Again:\n"
        "    def fit(self, training):\n"
        "        self.counts = training.counts\n"
        "        assert training.item_ids[0] == 'i00' and training.user_ids[1] == 'u001'\n"
        "        assert training.item_categories.shape == (80, 10)\n"
        "    def score(self, users): return self.counts[users]\n"
    )
    rows = synthetic()
    rows = pl.concat([rows, rows.gather_every(2).with_columns(pl.col("time").shuffle(0))])
    project.compute(
        config(saved(project.folder, rows), repeats="allow", models=["repeat", "counting:Again"])
    )
    built_in = project.value("ndcg", model="repeat", history="all")
    assert project.value("ndcg", model="again", history="all") == built_in > 0
