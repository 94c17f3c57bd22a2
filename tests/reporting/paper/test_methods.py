"""The paragraph on methods: each sentence where it is true, and a near miss where it is not."""

import re
import sys
from importlib.metadata import version

import numpy as np
import polars as pl
import pytest
from support.project import SMALL, config
from support.reports import experiment_of

from driftcal.checking import resolve, validate
from driftcal.config.datasets import Dataset
from driftcal.reporting.manifest import manifest_of
from driftcal.reporting.paper.bibliography import REFERENCES, Bibliography, entries
from driftcal.reporting.paper.layout import Layout
from driftcal.reporting.paper.methods.paragraph import MethodsParagraph, joined

OWN = "support.own_methods:"
CSV = {"path": "log.csv", "user": "u", "item": "i", "time": "t", "rating": "r"}
LIVE = {"type": "lists", "path": "live.run"}
PERIODS = [
    (1, "validation", "2024-07-01", "2024-12-31"),
    (1, "test", "2025-01-01", "2025-04-30"),
    (2, "test", "2024-07-01", "2024-12-31"),
]


def made_up_tables(experiment, periods, step, repeated, statuses, empty, bounded, tests):
    """The tables of a run. `empty` has the models, or models at a history, with no results."""
    tuning = [
        {"model": model, "fold": 1, "metric": experiment.protocol.tuning_metric, "status": status}
        for model, history in experiment.trials
        for status in statuses or ["ok"]
    ]
    metrics = [
        {"model": model, "reranker": "none", "segment": "all", "metric": name}
        | {"mean": None if {model, (model, history.name)} & set(empty) else 0.5}
        | {"ci_low": 0.4 if name in bounded else None}
        for model, history in experiment.systems
        for name in experiment.metrics.metrics
    ]
    dataset = {"users": 120, "items": 60, "interactions": 2400, "categories": 6}
    return {
        "dataset": pl.DataFrame([dataset | {"start": "2024-01-01", "end": "2025-04-30"}]),
        "preparation": pl.DataFrame({"step": [step, "repeated pairs"], "removed": [7, repeated]}),
        "periods": pl.DataFrame(periods, ["fold", "split", "start", "end"], orient="row"),
        "folds": pl.DataFrame(periods, ["fold", "split", "mean", "end"], orient="row"),
        "tuning": pl.DataFrame(tuning),
        "metrics": pl.DataFrame(metrics),
        "significance": pl.DataFrame({"family": ["settings"] * tests}),
    }


def texts(
    periods=PERIODS,
    step="read",
    repeated=0,
    statuses=(),
    empty=(),
    bounded=("ndcg",),
    tests=1,
    **study,
):
    """The paragraph and the references of a study whose tables are made up."""
    checked = validate(config(**study))
    experiment = resolve(checked.studies["s"], checked.datasets["d"])
    tables = made_up_tables(experiment, periods, step, repeated, statuses, empty, bounded, tests)
    return written(experiment, tables.__getitem__, checked.datasets["d"])


def written(experiment, tables, dataset):
    bibliography, versions = Bibliography(), {"driftcal": "1", "numpy": "2.3.5", "torch": "9"}
    parts = MethodsParagraph(Layout(experiment), tables, bibliography).parts(dataset, versions)
    return "".join(parts), bibliography.bibtex()


def windows(size="1mo", lengths=(6,), **more):
    return {"windows": {"size": size, "lengths": list(lengths), **more}}


def in_window(**more):
    return {"protocol": "in_window", **windows(**more)}


def prepared(*steps):
    return {"dataset": {"interactions": CSV, "prepare": list(steps)}}


def model(label, **settings):
    return {"models": {label: settings}}


def own_model(name, **settings):
    return model("mine", type=OWN + name, **settings)


def reranker(label, **settings):
    return {"rerankers": {label: settings}}


def columns(*metrics):
    return {"paper": {"tables": {"t": {"metrics": list(metrics)}}}}


RANDOM, LAST_OUT = {"protocol": "random"}, {"protocol": "leave_last_out"}
THIRDS = {"protocol": OWN + "Thirds"}
GRID = model("ease", regularization=[1, 2])
SEEDS = {"seeds": 3}
COUNT = prepared({"min_user_interactions": 5})
CALIBRATION = {"calibration": {"smoothing": 0.2, "base": 10}}
WHOLE = windows(anchor="latest", end="last_whole")
CUT_TO_WHOLE = WHOLE | {"step": "windows.end: 2025-04-30"}

# Each case has some words, a study that must print them, and a near miss that must not.
DATA = [
    ("A repeated pair of user and item counts once", {"repeated": 3}, {}),
    ("keeping only rows up to 2025-04-30.", windows(end="2025-04-30"), windows()),
    ("keeping only rows up to 2025-04-30.", CUT_TO_WHOLE, WHOLE),
    (
        "only rows where e: not view, and then rows with a rating of at least 4, and then rows up "
        "to 2025-04-30, and then items with at least 2 users.",
        windows(end="2025-04-30")
        | {
            "dataset": {
                "interactions": CSV | {"min_rating": 4, "where": {"e": {"not": "view"}}},
                "prepare": [{"min_item_interactions": 2}],
            }
        },
        prepared(),
    ),
    ("applied anew to the rows before each predicted period", COUNT, COUNT | RANDOM),
    ("applied anew", prepared({"sample_users": 5}), prepared({"min_rating": 4})),
]
SPLITS = [
    ("Each user's own last 6 months", in_window(anchor="user"), in_window(anchor="latest")),
    ("The last 6 months formed", in_window(anchor="latest"), in_window(anchor="user")),
    ("The last 6 windows formed", in_window(), in_window(anchor="latest")),
    ("The last window formed the sample", in_window(size="6mo", lengths=[1]), in_window()),
    (
        "The last 4, 6 and 16 days each formed a sample with its own test rows",
        in_window(size="2d", lengths=[2, 3, 8], anchor="latest"),
        in_window(size="2d", lengths=[8], anchor="latest"),
    ),
    ("of which the last may be partial", windows(), windows(anchor="latest")),
    ("of which the last may be partial", in_window(), in_window(anchor="user")),
    (
        "counted back from its last event",
        windows(anchor="latest"),
        windows(anchor="latest", end="2025-04-30"),
    ),
    (
        "counted back from 2025-04-30",
        windows(anchor="latest", end="2025-04-30"),
        in_window(anchor="user", end="2025-04-30"),
    ),
    ("counted back from 2025-04-30", CUT_TO_WHOLE, WHOLE),
    ("counted back from its last event", WHOLE, CUT_TO_WHOLE),
    ("The test period held rows from 2025-01-01 to 2025-04-30.", {"folds": 2}, in_window()),
    (
        "The validation period held no rows.\nThe test period held rows of 2025-04-30.",
        {"periods": [(1, "validation", None, None), (1, "test", "2025-04-30", "2025-04-30")]},
        {},
    ),
    ("The last 3 windows formed the test period, and the 3 windows", {"horizon": 3}, {}),
    ("The results are those of this fold, the newest of 2", {"folds": 2}, {}),
    (r"held out for the test~\cite{dong2019}, and", RANDOM, LAST_OUT),
    ("had before counted as hits too", {"repeats": "allow"}, {}),
    ("had before were left out", {}, {"repeats": "allow"}),
    ("precision was averaged over all users", RANDOM, LAST_OUT),
    ("No negatives were sampled for the evaluation", THIRDS, {"protocol": OWN + "OwnTask"}),
    ("The log was split by the protocol Thirds.", THIRDS, {"protocol": OWN + "DescribedThirds"}),
    ("Items were dealt into thirds.", {"protocol": OWN + "DescribedThirds"}, THIRDS),
    ("Each user's last item was the test item", LAST_OUT, {"protocol": OWN + "LeaveFirstOut"}),
]
MODELS = [
    ("(neighbors 100, shrink 0)", model("itemknn"), model("itemknn", shrink=1)),
    ("regularization 1234567.5)", model("ease", regularization=1234567.5), model("ease")),
    ("max items", model("ease", max_items=20), model("ease")),
    ("device cpu", own_model("Silent", device="cpu"), model("bpr")),
    ("(bias False, cap None)", own_model("Silent", bias=False, cap=None), own_model("Silent")),
    (
        "EASE scored only a shortlist of up to 20 popular items.",
        model("ease", max_items=20),
        model("ease", max_items=[20, None]),
    ),
    ("20 or 30 popular items where", model("ease", max_items=[20, 30, None]), model("ease")),
    ("shortlist", model("ease", max_items=20), own_model("WideEase", max_items=20)),
    ("Blend scored a shortlist of at most 300 items", model("blend"), model("ease")),
    ("Blend is driftcal's own model", model("blend"), model("ease")),
    (r"mine keeps 50\% of the items.", own_model("Described"), own_model("Silent")),
    (
        "live were made by another system, and were neither tuned nor re-ranked",
        {"models": {"ease": {}, "live": LIVE}},
        model("ease"),
    ),
    ("The model was P3", {"models": {"p3": {}, "live": LIVE}}, {"models": ["p3", "popularity"]}),
    ("too few data to evaluate Blend.", {"models": ["blend", "p3"], "empty": ["blend"]}, {}),
    (
        "Some histories held too few data for Popularity.",
        {"empty": [("popularity", "window-2")]},
        {"empty": ["popularity"]},
    ),
]
HISTORIES = [
    (
        "We trained P3 on each of these histories: the last 2 days; all history.",
        {"models": {"blend": {}, "p3": {}, "live": LIVE}},
        {"models": ["p3"], "protocol": "in_window"},
    ),
    ("these histories", {"models": ["blend", "p3"]}, model("blend")),
    ("Blend was given all history", model("blend"), {"models": ["blend"], "empty": ["blend"]}),
    ("Under a half-life", windows(half_lives=[2]), windows()),
    ("For a user with no row in the windows", windows(), windows(lengths=[], half_lives=[2])),
    ("~\\cite{fade2020}.\nA fade is linear.", windows(lengths=[], histories={OWN + "Fade": 2}), {}),
]
TRAINING = [
    (
        "We tuned EASE by validation NDCG@10 over the values in braces, for each history.",
        {"models": {"blend": {}} | GRID["models"]},
        GRID | LAST_OUT,
    ),
    ("We tuned", GRID, model("ease")),
    ("by validation precision@5", GRID | RANDOM | {"top_k": 5}, GRID | LAST_OUT | {"top_k": 5}),
    ("no grid to search for Blend.", {"models": {"blend": {}, "live": LIVE}}, GRID),
    ("halving ended 2 of the 4 fits", GRID | {"statuses": ["ok", "dropped"]}, GRID),
    ("halving", GRID | {"statuses": ["ok", "dropped"]}, model("bpr", halve_every=5)),
    ("failures ruled out 2 of the 4 fits", GRID | {"statuses": ["ok", "failed"]}, GRID),
    ("BPR used early stopping by validation NDCG@10", model("bpr"), model("bpr") | RANDOM),
    ("its refit for the test ran", model("bpr"), model("bpr") | in_window()),
    ("was tested at its best epoch", model("bpr") | in_window(), model("bpr")),
    ("fitted anew at the start of the test period", {}, LAST_OUT),
    ("refitted on the training and validation rows", LAST_OUT, {}),
    ("refitted", THIRDS, {"protocol": OWN + "OwnTask"}),
    ("fitted on the training rows alone", in_window(), RANDOM),
    ("The random seed was 7.", {"seeds": [7]}, {"seeds": [7, 8]}),
    ("Each seed drew its own split.", RANDOM | SEEDS, LAST_OUT | SEEDS),
    ("Each seed drew its own split.", in_window() | SEEDS, THIRDS | SEEDS),
    ("Each seed drew", RANDOM | SEEDS, RANDOM),
    (
        "The split was the same for every seed, apart from the order of equal times.",
        LAST_OUT | SEEDS,
        {"protocol": OWN + "LeaveFirstOut"} | SEEDS,
    ),
    ("The results are means over the seeds 0 to 2.", model("random") | SEEDS, SEEDS),
    ("the seeds 1, 2 and 5.", RANDOM | {"seeds": [1, 2, 5]}, RANDOM | {"seeds": [1, 2, 3]}),
    ("The results of Random are means", {"models": ["p3", "random"]} | SEEDS, RANDOM | SEEDS),
    ("One run served for Popularity", SEEDS, RANDOM | SEEDS),
    (
        "One run served for mine",
        own_model("Silent", is_random=False) | SEEDS,
        own_model("Silent") | SEEDS,
    ),
    ("tuning used the first", GRID | RANDOM | SEEDS, RANDOM | SEEDS),
]
RERANKERS = [
    ("(weight 0, spread 0, candidates 200)", reranker("balanced", weight=0, spread=0), {}),
    ("Balanced is driftcal's own re-ranker", reranker("balanced"), reranker("twra")),
    ("Balanced chose from a shortlist of at most 200", reranker("balanced"), reranker("twra")),
    (
        "Calibrated chose from a shortlist of at most 20 or 50",
        reranker("calibrated", candidates=[20, 50]),
        {},
    ),
    ("shortlist", reranker("calibrated"), reranker("mine", type=OWN + "Shuffle", candidates=20)),
    (
        "That divergence had a smoothing of 0.2 and logarithms to base 10",
        reranker("balanced") | CALIBRATION,
        reranker("balanced", weight=0) | CALIBRATION,
    ),
    ("all the user's earlier items", reranker("calibrated", profile="all"), reranker("calibrated")),
    ("Trending multiplies each score", reranker("trending"), reranker("twra")),
    (r"TWRA~\cite{dong2019} (weight 0.3).", reranker("twra", memory_mb=9), {}),
    (
        "The lists of P3 were also re-ranked",
        {"models": ["p3", "popularity"]} | reranker("twra", models=["p3"]),
        {"models": ["p3", "popularity"]} | reranker("twra"),
    ),
    ("re-ranked by", reranker("twra"), reranker("twra") | {"empty": ["popularity"]}),
    ("Every combination", reranker("twra", weight=[0.1, 0.2]), reranker("twra")),
    (
        "After TWRA, Trending saw only that re-ranker's top 100 items",
        reranker("trending", after="twra"),
        {"rerankers": {"trending": {}, "twra": {}}},
    ),
]
MEASURES = [
    (r"Kullback–Leibler divergence~\cite{steck2018}", {}, prepared()),
    ("a smoothing of 0.2 and logarithms to base 10", CALIBRATION, {}),
    ("over the items that the user consumed in the predicted period", {}, RANDOM),
    ("all the user's items in the data that were split, test items included", RANDOM, {}),
    ("The target of miscalibration", THIRDS, {"protocol": OWN + "OwnTask"}),
    ("The target of Hellinger distance", {"metrics": ["hellinger"]}, {}),
    ("miscalibration", in_window(lengths=[1, 2]) | columns("ndcg"), in_window() | columns("ndcg")),
    ("one minus the Gini coefficient", {}, columns("gini")),
    ("where 0 is even", columns("gini"), {}),
    (
        "surprise (obvious 50)",
        {"metrics": {"surprise": {"type": OWN + "Surprise", "obvious": 50}}},
        {},
    ),
    ("measured by nDCG", {"paper": {"names": {"ndcg": "nDCG"}}}, {}),
    ("Lists of up to 5 and 10 items", {"cutoffs": [5]} | columns("ndcg@5"), {"cutoffs": [5]}),
    ("novelty", {"paper": {"figures": {"f": {"x": "novelty"}}}}, {}),
    ("bootstrap intervals from 1,000 resamples", {}, RANDOM | columns("evenness")),
    ("Intervals of evenness are Student's", {"bounded": ["evenness"]}, SEEDS),
    ("paired $t$-tests", {}, {"tests": 0}),
    ("NumPy 2.3.5 and torch 9.", model("bpr", engine=["torch", None]), model("bpr")),
]
CASES = [*DATA, *SPLITS, *MODELS, *HISTORIES, *TRAINING, *RERANKERS, *MEASURES]


@pytest.mark.parametrize(("words", "study", "near_miss"), CASES, ids=[case[0] for case in CASES])
def test_a_sentence_is_printed_only_where_it_is_true(words, study, near_miss):
    paragraph, references = texts(**study)
    assert words in paragraph
    assert words not in texts(**near_miss)[0]
    cited = {key for keys in re.findall(r"\\cite\{(.*?)\}", paragraph) for key in keys.split(",")}
    assert cited == set(entries(references))


def test_the_dates_and_seeds_are_those_of_a_real_run(project):
    log = {"synthetic": SMALL | {"days": 486}}
    study = {"models": ["popularity", "random"], "seeds": 2, **windows("6mo", [1])}
    project.compute(config(log, **study), "tables")
    experiment = experiment_of(config(log, **study))
    paragraph, _ = written(experiment, project.table, Dataset(**log))

    # The log has 486 days from 1 January 2024, so it ends four months into a half-year.
    assert "The test period held rows from 2025-01-01 to 2025-04-30." in paragraph
    seeds = project.parquet("user_metrics/**/*.parquet").group_by("model").agg(pl.n_unique("seed"))
    assert dict(seeds.iter_rows()) == {"popularity": 1, "random": 2}
    assert "The results of Random are means over the seeds 0 and 1." in paragraph
    assert "One run served for Popularity" in paragraph


def test_the_manifest_has_the_versions_that_python_imports(tmp_path, monkeypatch):
    installed = version("seaborn")
    for name in ("seaborn", "numpy"):
        (tmp_path / f"{name}-0.1.dist-info").mkdir()
        (tmp_path / f"{name}-0.1.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 0.1\n")
    monkeypatch.delitem(sys.modules, "seaborn", raising=False)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    assert manifest_of({}, [], [])["versions"]["seaborn"] == installed

    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path[:-1]])
    versions = manifest_of({}, [], [])["versions"]
    assert (versions["seaborn"], versions["numpy"]) == ("0.1", np.__version__)


def test_references_have_pages_and_a_doi_where_those_could_be_verified():
    known = entries(REFERENCES.read_text())
    assert {key for key in known if "pages = " not in known[key]} == {"christoffel2015", "dong2019"}
    assert {key for key in known if "doi = " not in known[key]} == {"holm1979", "rendle2009"}
    for field in ("{The World Wide Web Conference}", "{3251--3257}", "{10.1145/3308558.3313710}"):
        assert field in known["steck2019"]


def test_the_target_new_items_and_a_models_events_are_described():
    dataset = {"interactions": CSV | {"event": "e"}}
    models = {"ease": {"regularization": 5, "events": ["cart", "buy"]}}
    paragraph, _ = texts(dataset=dataset, models=models, target="buy", test_rows="all")
    usual, _ = texts(dataset=dataset)
    for words in (
        "(regularization 5, trained on buy and cart events only)",
        "Only the items on which the user had the event buy were relevant",
        "those on which the user had had such an event before were left out",
        "or an item with no earlier row. The latter counted as a miss.",
    ):
        assert words in paragraph and words not in usual


def table(**keys):
    return {"paper": {"tables": {"t": keys}}}


def target(name):
    return {"metrics": {"mine": {"type": "miscalibration", "target": name}}}


THREE = model("ease", regularization=[1, 2, 3])
WEIGHTS = reranker("twra", weight=[0.1, 0.2, 0.3])
SAMPLED_WEIGHTS = reranker("twra", weight=[0.1, 0.2, 0.3], sample=2)
FOLDS = {"folds": 2}
MIXED_FOLDS = FOLDS | {"paper": {"tables": {"t": {"folds": "all"}, "u": {}}}}
COUNTRIES = {"segments": {"path": "c.csv", "user": "u", "segment": "country"}}
FOR_PAPERS = [
    (
        "For EASE we ran 2 of the 3 combinations",
        model("ease", regularization=[1, 2, 3], sample=2),
        THREE,
    ),
    ("no grid to search", model("ease"), model("ease", regularization=[1, 2], sample=1)),
    ("Of the settings of TWRA, 2 of 3 were drawn", SAMPLED_WEIGHTS, WEIGHTS),
    ("Every combination of a re-ranker's", WEIGHTS, SAMPLED_WEIGHTS),
    ("those of this fold, the newest of 2", FOLDS, FOLDS | table(folds="all")),
    ("test periods held rows from 2024-07-01 to 2025-04-30.", MIXED_FOLDS, table(folds="all")),
    ("Results are means over those 2 periods", FOLDS | table(folds="all"), MIXED_FOLDS),
    (
        "over the 1 of those 2 periods with enough data",
        MIXED_FOLDS | {"periods": [*PERIODS[:2], (2, "test", None, None)]},
        MIXED_FOLDS,
    ),
    ("a user's periods formed one cluster", MIXED_FOLDS, FOLDS),
    (
        "vs. past was the distribution of categories over all the user's items before",
        target("past"),
        {},
    ),
    ("over the user's items in the history that was trained on", target("window"), target("test")),
    ("over the user's test items", target("test") | RANDOM, target("window") | RANDOM),
    (
        "cut into thirds by their number of items",
        table(segments="activity_low"),
        table(segments="entropy"),
    ),
    ("Users were grouped by country", COUNTRIES | table(rows_by="segment"), COUNTRIES),
    (
        "Blend took as further signals the top 100 items of EASE,",
        {"models": {"ease": {}, "blend": {"signals": ["ease"]}}},
        {"models": {"ease": {}, "blend": {}}},
    ),
]


@pytest.mark.parametrize(
    ("words", "study", "near_miss"), FOR_PAPERS, ids=[case[0] for case in FOR_PAPERS]
)
def test_samples_folds_targets_segments_and_signals_are_described(words, study, near_miss):
    assert words in texts(**study)[0]
    assert words not in texts(**near_miss)[0]


def test_what_several_studies_share_is_said_once():
    text = joined(["A & B", "C"], [["On a.\n", "Same.\n"], ["On c.\n", "Same.\n"]])
    assert text.split("\n\n") == [
        "\\paragraph{A \\& B.}\nOn a.",
        "\\paragraph{C.}\nOn c.",
        "\\paragraph{In all experiments.}\nSame.\n",
    ]
