"""A table's caption: each sentence where it is true, and a near miss where it is not."""

import numpy as np
import pytest
from support.paper import NOISE, USERS, MadeUpStudy, caption_of, table_of
from support.project import config

KINDS = {"a": "p3", "b": "p3", "c": "p3"}


def latex(means=(0.3, 0.2, 0.1), kinds=KINDS, untested=(), study=None, **table):
    """A table of models with these means. The pairs in `untested` have no user in common."""
    by_model = dict(zip(kinds, means, strict=False))

    def values(setting, metric, fold, split):
        if by_model[setting.model] is None:
            return None
        per_user = by_model[setting.model] + NOISE
        for first, second, untested_metric in untested:
            if metric == untested_metric and setting.model in (first, second):
                per_user[(np.arange(USERS) < USERS // 2) == (setting.model == first)] = np.nan
        return per_user

    models = {label: {"type": kind} for label, kind in kinds.items()}
    made_up = MadeUpStudy(config(models=models, **study or {}), values)
    return table_of(made_up, **{"metrics": ["ndcg"]} | table).latex("t")


def caption(**settings):
    return caption_of(latex(**settings))


def study(**settings):
    return {"study": settings}


MIXED = {"kinds": KINDS | {"b": "random"}}
WITH_BLEND = {"kinds": KINDS | {"b": "blend"}}
TWO = {"metrics": ["ndcg", "recall"]}
LENGTHS = {"protocol": "in_window", "windows": {"size": "1d", "lengths": [1, 2]}}
AT_FIVE = {"metrics": ["ndcg@5"]}
POOLED = {"folds": "all"}
WEIGHTS = study(rerankers={"twra": {"weight": [0.1, 0.2]}})
WITHIN_A_TWENTIETH = {"choose": {"metric": "miscalibration", "tolerance": 0.05}}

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
    ("means over the test periods of 2 folds", POOLED | study(folds=2), POOLED),
    ("the newest of 2 folds", study(folds=2), POOLED | study(folds=2)),
    ("NDCG@10 in each fold.", POOLED | study(folds=2), study(folds=2)),
    ("Validation chose the re-ranker settings", WEIGHTS | {"choose": "ndcg"}, {"choose": "ndcg"}),
    ("kept 95", WEIGHTS | WITHIN_A_TWENTIETH, WEIGHTS | {"choose": "miscalibration"}),
    ("The models were trained on the last 2 days.", {"histories": "window-2"}, {}),
    ("with a choice of history", WITH_BLEND | {"histories": "all"}, {"histories": "all"}),
    ("In each column, the best", {"rows_by": "history"}, {"rows_by": "history", "rows": "a"}),
    ("No value could be tested", {"means": [0.3, 0.2, None], "against": "c"}, {"rows": "a"}),
    ("Ours. Each row", {"caption": "Ours"}, {"caption": "Ours?"}),
    ("best history", {}, {"rows_by": "history"}),
    ("Among the methods for each metric,", {"columns_by": "method"}, {"rows_by": "history"}),
    (
        "than that of the same method on all history",
        {"rows_by": "history", "against_history": "all"},
        {"rows_by": "history"},
    ),
    (
        "than that of a on the same history",
        {"columns_by": "history", "against": "a"},
        {"columns_by": "history", "against": "a", "against_history": "all"},
    ),
]


@pytest.mark.parametrize(("words", "table", "near_miss"), CASES, ids=[case[0] for case in CASES])
def test_a_caption_explains_only_what_its_table_shows(words, table, near_miss):
    assert words in caption(**table)
    assert words not in caption(**near_miss)


def test_a_row_that_beats_the_best_on_their_common_users_gets_no_unexplained_mark():
    # b has 0.3 throughout. a has 0.1 on those users, and 0.9 on the half that b lacks.
    is_first_half = np.arange(USERS) < USERS // 2
    per_user = {"a": np.where(is_first_half, 0.1, 0.9), "b": np.where(is_first_half, 0.3, np.nan)}
    made_up = MadeUpStudy(
        config(models={label: {"type": "p3"} for label in "ab"}),
        lambda setting, *_: per_user[setting.model],
    )
    assert r"\rlap" not in table_of(made_up, metrics="ndcg").latex("t")
    assert r"\rlap{$^{\ast}$}" in table_of(made_up, metrics="ndcg", against="a").latex("t")
