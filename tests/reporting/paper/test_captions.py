"""A table's caption: each sentence where it is true, and a near miss where it is not."""

import itertools
import re

import polars as pl
import pytest
from support.project import config
from support.reports import experiment_of

from driftcal.config.paper import PaperTable
from driftcal.reporting.paper.layout import Layout
from driftcal.reporting.paper.table import ResultsTable
from driftcal.reporting.tables.result_tables import METRICS
from driftcal.reporting.tables.significance import COLUMNS

PLAIN = {"length": None, "reranker": "none", "weight": None, "profile": None}
KINDS = {"a": "p3", "b": "p3", "c": "p3"}


def latex(means=(0.3, 0.2, 0.1), kinds=KINDS, untested=(), gap=0.1, study=None, **table):
    """A table in which every pair of rows differs by `gap` in each metric, but for `untested`."""
    models = {label: {"type": kind} for label, kind in kinds.items()}
    experiment = experiment_of(config(models=models, **study or {}))
    keys = {
        model: {"model": model, "history": experiment.histories_of(model)[-1].kind, **PLAIN}
        | {"length": experiment.histories_of(model)[-1].length}
        for model in models
    }
    metrics = [
        keys[model]
        | {"segment": "all", "metric": name, "mean": mean}
        | dict.fromkeys(("ci_low", "ci_high"), mean if metric.per_user else None)
        for model, mean in zip(models, means, strict=False)
        for name, metric in experiment.metrics.metrics.items()
    ]
    tests = []
    for name in experiment.metrics.per_user:
        pairs = [
            pair for pair in itertools.combinations(models, 2) if (*pair, name) not in untested
        ]
        tests += [
            {f"{column}_a": value for column, value in keys[first].items()}
            | {f"{column}_b": value for column, value in keys[second].items()}
            | {"family": "settings", "metric": name, "difference": gap, "p_holm": 0.01}
            | {"tests": len(pairs)}
            for first, second in pairs
        ]
    return ResultsTable(
        Layout(experiment),
        PaperTable(**{"metrics": ["ndcg"]} | table),
        summary=pl.DataFrame(list(keys.values())),
        metrics=pl.DataFrame(metrics, METRICS),
        significance=pl.DataFrame(tests, COLUMNS),
    ).latex("t")


def caption(**settings):
    return re.search(r"\\caption\{(.*)\}", latex(**settings))[1]


def study(**settings):
    return {"study": settings}


MIXED = {"kinds": KINDS | {"b": "random"}}
WITH_BLEND = {"kinds": KINDS | {"b": "blend"}}
TWO = {"metrics": ["ndcg", "recall"]}
LENGTHS = {"protocol": "in_window", "windows": {"size": "1d", "lengths": [1, 2]}}
AT_FIVE = {"metrics": ["ndcg@5"]}

# Each case has some words, a table whose caption must hold them, and a near miss.
CASES = [
    ("on d, as means over 3 seeds.", study(protocol="random", seeds=3), study(seeds=3)),
    (
        "as means over 3 seeds for b.",
        MIXED | study(seeds=3),
        MIXED | study(seeds=3) | {"rows": "b"},
    ),
    ("seeds", MIXED | study(seeds=3), MIXED | study(seeds=3) | {"rows": ["a", "c"]}),
    ("Test results on d.", {}, {"caption": "Ours."}),
    ("Lists have up to 10 items", {"metrics": ["novelty"]}, {}),
    (
        "For Top, lists have up to 5 items.",
        AT_FIVE | study(cutoffs=[5], paper={"names": {"ndcg@5": "Top"}}),
        AT_FIVE | study(cutoffs=[5], paper={"names": {"ndcg": "Top"}}),
    ),
    ("Each row is at its best history by validation NDCG@10.", {}, WITH_BLEND),
    ("Each row with several histories", WITH_BLEND, WITH_BLEND | {"rows": "b"}),
    ("best history by test miscalibration", study(**LENGTHS), study(protocol="in_window")),
    ("The best value is in bold", {}, {"rows": "a"}),
    ("the second underlined", {}, {"means": [0.3, 0.3, 0.3]}),
    ("Brackets hold 95", {"intervals": True}, {"intervals": True, "metrics": ["evenness"]}),
    ("A dash stands for", {"means": [0.3, 0.2, None]}, {}),
    ("significantly worse than the best", {}, {"rows": "a"}),
    ("significantly worse than the best", {}, {"metrics": ["evenness"]}),
    (
        "better and worse than that of c",
        {"rows": "a", "against": "c"},
        {"rows": "c", "against": "c"},
    ),
    ("Holm-corrected over 3 pairs", {}, {"kinds": {"a": "p3", "b": "p3"}}),
    ("over 2 pairs", {"untested": [("b", "c", "ndcg")]}, {"untested": [("b", "c", "recall")]}),
    ("over up to 3 pairs", TWO | {"untested": [("b", "c", "recall")]}, TWO),
    ("There is no such test for Evenness.", {"metrics": ["ndcg", "evenness"]}, TWO),
    (
        "The test was not run for 1 of the values",
        {"untested": [("a", "c", "ndcg")]},
        {"untested": [("b", "c", "ndcg")]},
    ),
]


@pytest.mark.parametrize(("words", "table", "near_miss"), CASES, ids=[case[0] for case in CASES])
def test_a_caption_explains_only_what_its_table_shows(words, table, near_miss):
    assert words in caption(**table)
    assert words not in caption(**near_miss)


def test_a_row_that_beats_the_best_on_their_common_users_gets_no_unexplained_mark():
    assert r"\rlap" not in latex(gap=-0.1)
    assert latex(gap=-0.1, against="a").count(r"\rlap{$^{\ast}$}") == 2
