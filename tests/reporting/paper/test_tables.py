"""What a table's rows and columns run over, and which setting each value stands for."""

import pytest
from support.paper import MadeUpStudy, caption_of, lines_of, table_of
from support.project import config

from driftcal import DriftcalError
from driftcal.checking import validate

#: In each fold, the NDCG and the miscalibration of the plain model and of two weights.
VALIDATION = {
    1: {None: (0.40, 3.0), 0.1: (0.39, 2.5), 0.5: (0.30, 2.0)},
    2: {None: (0.40, 3.0), 0.1: (0.41, 2.5), 0.5: (0.39, 2.0)},
}
#: The test would choose otherwise in both folds.
TEST = {
    1: {None: (0.40, 3.0), 0.1: (0.20, 2.8), 0.5: (0.50, 1.0)},
    2: {None: (0.20, 3.0), 0.1: (0.30, 1.0), 0.5: (0.10, 2.2)},
}


def with_two_weights():
    def values(setting, metric, fold, split):
        ndcg, miscalibration = (TEST if split == "test" else VALIDATION)[fold][
            setting.reranker_key.weight
        ]
        return miscalibration if metric == "miscalibration" else ndcg

    return MadeUpStudy(config(folds=2, rerankers={"twra": {"weight": [0.1, 0.5]}}), values)


@pytest.mark.parametrize(
    ("choose", "folds", "setting", "ndcg"),
    [
        ("ndcg", "newest", "weight 0.1", 0.2),
        ("ndcg", "all", "weight 0.1", (0.2 + 0.3) / 2),
        ("miscalibration", "all", "weight 0.5", (0.5 + 0.1) / 2),
        (
            {"metric": "miscalibration", "tolerance": 0.05},
            "all",
            "weight 0.1 / 0.5",
            (0.2 + 0.1) / 2,
        ),
        # In the newest fold no setting keeps all of the NDCG, so the most accurate is chosen.
        ({"metric": "miscalibration", "tolerance": 0}, "newest", "weight 0.1", 0.2),
    ],
)
def test_each_fold_chooses_a_setting_on_its_own_validation_period(choose, folds, setting, ndcg):
    table = table_of(
        with_two_weights(), metrics="ndcg", choose=choose, folds=folds, histories="all"
    )
    _plain, chosen = table.values().select("method", "setting", "mean").rows()
    assert chosen == ("Popularity + TWRA", setting, pytest.approx(ndcg))
    assert lines_of(table.latex("t"))[-1][:2] == ["Popularity + TWRA", setting]


def test_a_history_is_not_chosen_on_a_period_that_another_fold_tests_on():
    # Fold 1 validates on the period that fold 2 tests on, where the short history is best.
    by_period = {0: (0.1, 0.2), 1: (0.9, 0.3), 2: (0.1, 0.4)}

    def values(setting, metric, fold, split):
        short, whole = by_period[fold - 1 if split == "test" else fold]
        return short if setting.history.length else whole

    table = table_of(MadeUpStudy(config(folds=2), values), metrics="ndcg", folds="all")
    [row] = table.values().select("history", "mean").rows()
    assert row == ("2 days / all", pytest.approx((0.1 + 0.3) / 2))
    assert "the newest is listed first" in caption_of(table.latex("t"))


def by_name(title, size="1d", scale=1, **study):
    """A study in which ease beats popularity, and a short history beats all history."""

    def values(setting, *_):
        return scale * (0.1 + 0.2 * (setting.model == "ease") + 0.1 * bool(setting.history.length))

    study = {"models": ["ease", "popularity"], "windows": {"size": size, "lengths": [2]}} | study
    return MadeUpStudy(config(**study), values, title)


def plain_lines(table):
    """The table's lines without the commands that make them look as they do."""
    text = table.latex("t").replace(r"\,$\uparrow$", "").replace(r"\rlap{$^{\dagger}$}", "†")
    text = text.replace(r"\textbf", "B").replace(r"\underline", "U").replace(r"\multicolumn", "")
    return lines_of(text)


def test_rows_by_history_are_compared_within_each_model():
    table = table_of(by_name("d"), rows_by="history", metrics="ndcg", digits=1)
    assert plain_lines(table) == [
        ["{1}{c}{}", "{2}{c}{NDCG@10}"],
        ["History", "EASE", "Popularity"],
        ["2 days", "B{0.4}", "B{0.2}"],
        ["all", "U{0.3}†", "U{0.1}†"],
    ]


def test_each_dataset_has_a_group_of_columns_in_which_only_its_own_methods_have_values():
    studies = by_name("A"), by_name("B & C", size="1w", scale=2, models=["ease"])
    table = table_of(*studies, metrics=["ndcg", "recall"], digits=1)
    assert plain_lines(table) == [
        ["{1}{c}{}", "{2}{c}{A}", r"{2}{c}{B \& C}"],
        ["Method", "NDCG@10", "Recall@10", "NDCG@10", "Recall@10"],
        ["EASE", "B{0.4}", "B{0.4}", "0.8", "0.8"],
        ["Popularity", "U{0.2}†", "U{0.2}†", "", ""],
    ]
    assert r"\cmidrule(lr){2-3} \cmidrule(lr){4-5}" in table.latex("t")
    by_history = table_of(*studies, rows="ease", rows_by="history", metrics="ndcg")
    assert [line[0] for line in plain_lines(by_history)[-2:]] == ["2 days / 2 weeks", "all"]


def test_with_methods_in_the_columns_the_values_of_a_row_are_compared():
    studies = by_name("A"), by_name("B", scale=2)
    table = table_of(*studies, columns_by="method", metrics="ndcg", digits=1)
    assert plain_lines(table)[1:] == [
        ["Dataset", "EASE", "Popularity"],
        ["A", "B{0.4}", "U{0.2}†"],
        ["B", "B{0.8}", "U{0.4}†"],
    ]


def test_models_and_rerankers_can_be_the_two_axes():
    study = by_name("d", rerankers={"twra": {"models": ["ease"]}})
    table = table_of(study, rows_by="reranker", columns_by="model", metrics="ndcg", digits=1)
    assert plain_lines(table)[1:] == [
        ["Re-ranker", "EASE", "Popularity"],
        ["No re-ranker", "B{0.4}", "0.2"],
        ["TWRA", "B{0.4}", ""],
    ]


def test_leaving_out_a_row_changes_no_test():
    study = by_name("d", models=["ease", "p3", "popularity"])
    whole, part = (
        table_of(study, metrics="ndcg", rows=rows).values().filter(method="Popularity")
        for rows in ([], ["ease", "popularity"])
    )
    assert whole.equals(part)
    assert "over 3 pairs" in caption_of(table_of(study, rows=["ease", "p3"]).latex("t"))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"rows_by": "model", "columns_by": "model"}, "name model twice"),
        ({"rows_by": "method", "columns_by": "reranker"}, "a method is a model with its reranker"),
        ({"against_history": "all"}, "against_history needs history"),
        ({"rows_by": "fold"}, "input should be 'dataset', 'segment'"),
    ],
)
def test_a_table_that_makes_no_sense_is_refused(table, message):
    with pytest.raises(DriftcalError, match=message):
        validate(config(paper={"tables": {"t": table}}))


def test_a_comparisons_paper_may_name_what_only_one_study_has():
    given = config()
    given["studies"]["t"] = given["studies"]["s"] | {"models": ["ease"]}

    def with_rows(*rows):
        paper = {"tables": {"t": {"rows": list(rows)}}, "names": {"t": "Second"}}
        return given | {"comparisons": {"both": {"studies": ["s", "t"], "paper": paper}}}

    assert validate(with_rows("ease", "popularity")).comparisons["both"].paper
    with pytest.raises(DriftcalError, match=r"comparisons\.both: paper: .*no model 'p3'"):
        validate(with_rows("p3"))


def test_the_correction_counts_no_pair_that_the_table_could_not_compare():
    study = by_name("d", rerankers={"twra": {"weight": [0.1, 0.2]}})
    table = table_of(study, rows="ease", rows_by="history", columns_by="model", metrics="ndcg")
    assert "Holm" not in caption_of(table.latex("t"))  # There are two histories, and so one pair.


def test_leaving_out_a_row_changes_no_test_against_another_history():
    study = by_name("d", models=["ease", "p3", "popularity"])
    options = {"metrics": "ndcg", "columns_by": "history", "against_history": "all"}
    captions = [caption_of(table_of(study, rows=rows, **options).latex("t")) for rows in ([], "p3")]
    assert all("over 15 pairs" in caption for caption in captions)


def test_a_caption_names_only_the_datasets_that_have_values():
    studies = (
        by_name("A"),
        by_name("B", models=["p3"]),
        by_name("C", seeds=2, models=["ease", "random"]),
    )
    assert "on A and C." in caption_of(table_of(*studies, rows="ease").latex("t"))
    assert "on C." in caption_of(table_of(*studies, rows="ease", studies="C").latex("t"))
    assert "On C, values are means over 2 seeds" in caption_of(table_of(*studies).latex("t"))


def test_a_caption_counts_only_the_folds_that_have_results():
    study = MadeUpStudy(
        config(folds=3), lambda setting, metric, fold, split: 0.3 if fold < 3 else None
    )
    assert "periods of 2 of the 3 folds" in caption_of(table_of(study, folds="all").latex("t"))


def test_no_setting_is_chosen_by_a_target_that_holds_the_test_items():
    study = {"protocol": "in_window", "metrics": {"steck": {"type": "hellinger", "target": "past"}}}
    assert validate(config(**study, paper={"tables": {"t": {"choose": "steck"}}}))
    with pytest.raises(DriftcalError, match="includes the test items"):
        validate(config(**study, paper={"tables": {"t": {"choose": "miscalibration"}}}))


def test_an_error_names_the_study_that_a_figure_cannot_show():
    given = config()
    given["studies"]["t"] = config(protocol="random")["studies"]["s"]

    def with_figure(**keys):
        paper = {"figures": {"f": {"x": "history", **keys}}}
        return given | {"comparisons": {"both": {"studies": ["s", "t"], "paper": paper}}}

    assert validate(with_figure(studies="s"))
    with pytest.raises(DriftcalError, match="with windows, and t has none"):
        validate(with_figure())
