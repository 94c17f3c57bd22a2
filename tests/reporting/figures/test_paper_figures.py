"""What the figures of the key `paper` draw, and the colour that a method keeps in all figures."""

from collections import defaultdict

import pytest
from support.project import Project, config
from support.reports import study_files

from driftcal.reporting.figures.registry import FIGURES
from driftcal.reporting.outline import outline_of
from driftcal.reporting.report.explorer import chart_data

ON_ALL = {"panels": "ndcg", "histories": "all"}
FIGURES_OF_PAPER = {
    "spread": ON_ALL
    | {
        "x": "spread",
        "rows": ["popularity", {"model": "ease", "reranker": "balanced", "weight": 0.1}],
        "title": "Spread costs $5",
        "labels": {"spread": "How much", "ndcg": "How good"},
    },
    "profile": ON_ALL | {"x": "profile", "rows": "ease + calibrated", "folds": "all"},
    "chosen": ON_ALL | {"x": "spread", "rows": "ease + balanced", "choose": "ndcg"},
    "path": ON_ALL | {"x": "evenness", "along": "spread", "rows": ["ease", "ease + balanced"]},
    "weight": ON_ALL | {"x": "weight", "rows": ["popularity", "ease", "ease + balanced"]},
    "history": {"x": "history", "rows": ["popularity", "ease + calibrated", "ease"]},
    "thirds": {"x": "segment", "segments": "activity", "rows": ["ease", "popularity"]},
}


def given():
    rerankers = {
        "balanced": {"weight": [0.1, 0.5], "spread": [0.25, 1, 4], "models": ["ease"]},
        "calibrated": {"profile": ["training", "all"], "models": ["ease"]},
    }
    paper = {"figures": FIGURES_OF_PAPER}
    return config(models=["ease", "popularity"], rerankers=rerankers, folds=2, paper=paper)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("paper_figures")).compute(given())
    project.files = study_files(given(), project)
    return project


def drawn(finished, name):
    figure = FIGURES["paper"](finished.files, name).draw()
    lines = {line.get_label(): line for line in figure.axes[0].lines}
    return figure, lines


def ndcg(finished, table="metrics", **where):
    rows = finished.table(table).filter(history="all", segment="all", metric="ndcg", **where)
    return rows["mean"].to_list()


def test_a_sweep_over_any_setting_with_its_own_title_and_labels(finished):
    figure, lines = drawn(finished, "spread")
    curve, level = lines["EASE + Balanced (weight 0.1)"], lines["Popularity"]
    assert list(curve.get_xdata()) == [0.25, 1, 4]
    assert list(curve.get_ydata()) == pytest.approx(ndcg(finished, weight=0.1))
    assert list(level.get_ydata()) == pytest.approx(2 * ndcg(finished, model="popularity"))
    [panel] = figure.axes
    assert (panel.get_xlabel(), panel.get_ylabel(), panel.get_xscale()) == (
        "How much",
        "How good",
        "log",
    )
    assert figure.get_suptitle() == "Spread costs $5"


def test_against_the_weight_a_plain_model_starts_its_curves_or_is_a_horizontal_line(finished):
    _, lines = drawn(finished, "weight")
    assert "Popularity" in lines and "EASE" not in lines
    start = lines["EASE + Balanced (spread 1)"].get_xydata()[0]
    assert list(start) == pytest.approx([0, *ndcg(finished, model="ease", reranker="none")])


def test_a_setting_of_words_is_swept_too_and_over_all_folds(finished):
    figure, lines = drawn(finished, "profile")
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["all", "training"]
    expected = ndcg(finished, "pooled", reranker="calibrated")
    assert list(lines["EASE + Calibrated"].get_ydata()) == pytest.approx(expected)


def test_under_choose_validation_picks_the_other_settings_at_each_point(finished):
    expected = []
    for spread in ("0.25", "1", "4"):
        where = {"reranker": f"balanced.spread-{spread}", "fold": 1}
        validation, test = (
            ndcg(finished, "folds", split=split, **where) for split in ("validation", "test")
        )
        expected.append(test[validation.index(max(validation))])
    assert list(drawn(finished, "chosen")[1]["EASE + Balanced"].get_ydata()) == pytest.approx(
        expected
    )


def test_a_trade_off_follows_the_setting_under_along(finished):
    line = drawn(finished, "path")[1]["EASE + Balanced (weight 0.5)"]
    expected = ndcg(finished, weight=0.5)[:3]  # The rows after those are of calibrated.
    assert list(line.get_ydata()) == pytest.approx(expected)
    assert "values of spread, in order" in FIGURES["paper"](finished.files, "path").caption()


def test_a_method_has_one_colour_of_its_own_in_all_figures(finished):
    colours, figures = defaultdict(set), defaultdict(set)
    for entry in outline_of(finished.files.experiment).all_figures:
        for panel in FIGURES[entry.kind](finished.files, entry.subject).draw().axes:
            for line in panel.lines:
                method = line.get_label().lower().split(",")[0].split(" (")[0]
                if method.startswith(("ease", "popularity")):
                    colours[method].add(line.get_color())
                    figures[method].add(entry.kind)
    assert set(colours) == {"ease", "popularity", "ease + balanced", "ease + calibrated"}
    assert len(set().union(*colours.values())) == sum(map(len, colours.values())) == 4
    assert figures["ease + balanced"] == {"paper", "tradeoff", "weights"}
    in_report = chart_data(finished.files)["colours"]
    assert {method: {colour} for method, colour in in_report.items()} == colours
