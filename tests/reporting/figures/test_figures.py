"""What the figures show, and the page that holds them."""

import re

import polars as pl
from support.logs import saved, synthetic
from support.project import config
from support.reports import compute_report, study_files

from driftcal.reporting.figures.calibration import CalibrationFigure
from driftcal.reporting.figures.tradeoff import pareto_frontier


def test_the_box_plot_has_units_and_marks_the_best_window(project):
    given = config(protocol="in_window", windows={"size": "2d", "lengths": 4})
    project.compute(given)
    boxes = CalibrationFigure(study_files(given, project), "popularity").draw().axes[0]
    least = (
        project.table("metrics")
        .filter(metric="miscalibration", segment="all")
        .sort("mean")
        .row(0, named=True)
    )
    [star] = (line for line in boxes.lines if line.get_marker() == "*")
    assert star.get_xydata().tolist() == [[2 * least["length"], least["mean"]]]
    assert boxes.get_xlabel() == "Window length (days)"
    assert boxes.get_ylabel() == "Miscalibration (bits)"
    assert len(boxes.patches) == 4
    assert boxes.get_title() == f"popularity: lowest mean at {2 * least['length']:g} days"


def test_a_single_length_is_not_called_the_best(project):
    given = config(protocol="in_window", windows={"size": "2d", "lengths": [2]})
    figure = CalibrationFigure(study_files(given, project.compute(given)), "popularity").draw()
    assert figure.axes[0].get_title() == "popularity"
    assert all(line.get_marker() != "*" for axes in figure.axes for line in axes.lines)


def test_the_frontier_has_the_settings_that_no_other_beats_in_both_metrics():
    settings = pl.DataFrame(
        {"ndcg": [1, 2, 3, 1, 2], "miscalibration": [1, 2, 3, 2, 3], "evenness": [1, 3, 2, 3, 1]}
    )
    calibrated = pareto_frontier(settings, "miscalibration", lower_is_better=True)
    assert calibrated["ndcg"].to_list() == [1, 2, 3]
    even = pareto_frontier(settings, "evenness", lower_is_better=False)
    assert even.select("ndcg", "evenness").rows() == [(2, 3), (3, 2)]


def test_the_report_leads_with_the_verdict_needs_no_other_file_and_escapes_text(project):
    dataset = saved(project.folder, synthetic().with_columns(event=pl.lit("<b>$x$")))
    dataset["interactions"]["where"] = {"event": "<b>$x$"}
    page = compute_report(project, config(dataset, rerankers=["trending"]))
    headings = re.findall(r"<h2.*?>(\w+)", page)
    assert headings == ["Verdict", "Evidence", "Figures", "Tables", "Data", "Config", "Versions"]
    assert project.verdict()["short"]["answer"] in page
    assert page.count("<figcaption>") == len(list(project.results.glob("s/figures/*.png"))) == 5
    links = re.findall(r'(?:src|href)="(.*?)"', page)
    assert all(link.startswith(("#", "data:")) for link in links)
    assert "<b>" not in page
    assert "&lt;b&gt;$x$" in page
