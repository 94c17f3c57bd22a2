"""What the report and the figures say of a verdict, and what they leave out without one."""

import json
import re

import polars as pl
import pytest
import yaml
from support.logs import LIVE, daily, saved
from support.project import Project, config
from support.reports import compute_report, experiment_of, study_files, visible_text

from driftcal.config.root import Figures
from driftcal.reporting.figures import style
from driftcal.reporting.figures.paper import of_study
from driftcal.reporting.figures.registry import FIGURES
from driftcal.reporting.figures.reranking import WeightsFigure
from driftcal.reporting.figures.retraining import RetrainingFigure
from driftcal.reporting.report import explorer
from driftcal.reporting.tables.examples import UNKNOWN, UNKNOWN_OR_NONE
from driftcal.verdict.ship import setting_under_ship

# By day, each a user and an item. The users a, b and c are evaluated on the third.
DAYS = [["ax", "bx", "cy", "dz", "dw"], ["ay", "bz", "cz"], ["az", "by", "bw", "cx"]]


def against_live(project, lists, **more):
    """A study of `DAYS` that is compared with these lists, in which ? is an unknown item."""
    dataset = saved(project.folder, daily(DAYS))
    places = [(user, *place) for user, items in lists.items() for place in enumerate(items, 1)]
    pl.DataFrame(places, ["user", "rank", "item"], orient="row").write_csv(
        project.folder / "live.csv"
    )
    study = {
        "models": {"popularity": {}, "live": LIVE},
        "windows": {"size": "1d", "lengths": [1]},
        "top_k": 3,
        "min_users": 2,
        "verdict": {"against": "live"},
    }
    return config(dataset, **study | more)


class Report:
    """A finished study, with its page as HTML and as the words that a reader sees."""

    def __init__(self, project, study_config):
        self.config = study_config
        self.project = project
        self.page = compute_report(project, study_config)
        self.files = study_files(study_config, project)
        self.text = visible_text(self.page)

    def config_with(self, study_keys):
        return self.config | {"studies": {"s": self.config["studies"]["s"] | study_keys}}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """Outside lists with an unknown item and one that the user has had, and a `ship` key."""
    project = Project(tmp_path_factory.mktemp("compared"))
    ship = {"model": "popularity", "history": "all"}
    return Report(project, against_live(project, {"a": "xwz", "b": "?yw"}, ship=ship))


@pytest.fixture(scope="module")
def decided(tmp_path_factory):
    given = config(
        models=["blend", "popularity"],
        rerankers={
            "twra": {"weight": [0.3, 0.1]},
            "both": {"type": "calibrated", "weight": [0, 0.5], "after": "twra"},
        },
        seeds=2,
        retraining={"ages": [1]},
    )
    return Report(Project(tmp_path_factory.mktemp("decided")), given)


@pytest.fixture(scope="module")
def undecided(tmp_path_factory):
    given = config(
        rerankers={"twra": {"weight": [0.1]}},
        min_users=500,
        retraining={"ages": [1]},
        verdict={"prefer": []},
    )
    return Report(Project(tmp_path_factory.mktemp("undecided")), given)


def old_list(project, user):
    return project.table("examples").filter(user=user, list="old")["rank", "item", "note"].rows()


def test_an_unknown_item_keeps_its_place_in_the_table_and_the_page(compared):
    assert old_list(compared.project, "b") == [(1, None, UNKNOWN), (2, "y", None), (3, "w", None)]
    [shown] = re.findall(r"(?s)User b<.*?From live(.*?)</ol>", compared.page)
    places = re.findall(r'<li value="(\d)".*?>(.*)</li>', shown)
    assert places == [("1", f"<em>({UNKNOWN})</em>"), ("2", "y"), ("3", "w")]


def test_a_short_list_or_none_is_not_said_to_hold_an_unknown_item(compared):
    assert old_list(compared.project, "a") == [(1, "w", None), (2, "z", None)]
    assert old_list(compared.project, "c") == []


def test_an_unknown_item_at_the_end_of_a_list_is_marked_as_far_as_it_is_known(project):
    project.compute(against_live(project, {"b": "yw?"}))
    assert old_list(project, "b") == [(1, "y", None), (2, "w", None), (3, None, UNKNOWN_OR_NONE)]
    assert old_list(project, "c") == []


@pytest.mark.parametrize(
    ("words", "holds", "near_miss"),
    [
        ("had an item that the user already had", "compared", "decided"),
        (UNKNOWN, "compared", "decided"),
        ("This study has a ship key", "compared", "decided"),
        ("put these lines in place of the study's ship key", "compared", "decided"),
        ("add these lines to the study", "decided", "compared"),
        ("From the baseline", "decided", "compared"),
        ("scored in the test period, for the first seed.", "decided", "compared"),
        ("a synthetic log", "decided", "compared"),
        ("What a few users would see", "decided", "undecided"),
        ("baseline: of the models on all history", "decided", "undecided"),
        ("The recommended setting was chosen on validation", "decided", "undecided"),
        ("Each model is at the recommended history", "decided", "undecided"),
        ("The verdict says which period its advice rests on", "decided", "undecided"),
        ("prefer: []", "undecided", "decided"),
        ("No setting is recommended, so no older lists", "undecided", "decided"),
    ],
)
def test_the_report_has_a_sentence_only_where_it_holds(request, words, holds, near_miss):
    assert words in request.getfixturevalue(holds).text
    assert words not in request.getfixturevalue(near_miss).text


def test_the_report_leaves_out_what_only_repeats_the_steps_or_the_table(compared):
    train, against, *others = compared.files.verdict.sentences
    assert against.startswith("Against live")
    assert train == compared.files.verdict.short.steps[0]
    assert compared.text.count(train) == 1 and against not in compared.text
    assert all(sentence in compared.text for sentence in others)


def test_the_share_of_a_most_shown_item_is_not_rounded_to_whole_percent(decided):
    """On a large catalogue that would give 0%."""
    item, share = decided.project.table("most_shown")["item", "share"].row(0)
    [shown] = re.findall(rf"<li>{item}: ([\d.]+)%", decided.page)
    assert float(shown) == pytest.approx(100 * share, abs=0.05)


def test_outside_lists_that_lost_no_item_are_not_said_to(project):
    assert "already had" not in Report(project, against_live(project, {"b": "yw"})).text


def test_only_lists_from_elsewhere_come_without_lines_to_ship_them(compared):
    [chart] = re.findall('id="marks">(.*?)</script>', compared.page)
    can_ship = {(mark["series"], bool(mark["config"])) for mark in json.loads(chart)["marks"]}
    assert can_ship == {("popularity", True), ("live", False)}


def test_the_lines_of_each_mark_ship_that_setting(decided):
    marks = explorer.chart_data(decided.files)["marks"]
    for mark, row in zip(marks, decided.files.means_by_setting.iter_rows(named=True), strict=True):
        experiment = experiment_of(decided.config_with(yaml.safe_load(mark["config"])))
        model, history, setting = setting_under_ship(experiment)
        assert (model, history) == (row["model"], experiment.history(row["history"], row["length"]))
        pointed_at = experiment.reranking_of(row)
        assert [link.reranker.options for link in setting.chain] == [
            link.reranker.options for link in pointed_at.chain
        ]


@pytest.mark.parametrize(
    ("report", "kind", "subject"),
    [
        ("decided", "signals", "blend"),
        ("decided", "retraining", ""),
        ("undecided", "retraining", ""),
        ("undecided", "tradeoff", "evenness"),
    ],
)
def test_a_figure_renders_with_or_without_a_recommended_setting(
    request, tmp_path, report, kind, subject
):
    figure = FIGURES[kind](request.getfixturevalue(report).files, subject)
    with style.applied(Figures(dpi=50)):
        style.save(figure.draw(), [tmp_path / "figure.png"])
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_the_figure_of_weights_has_every_model_and_says_what_is_at_0(decided):
    without_0 = WeightsFigure(decided.files, "twra").draw().axes[0]
    assert [line.get_label().split(",")[0] for line in without_0.lines] == [
        "blend + twra",
        "popularity + twra",
    ]
    assert without_0.get_xlabel() == "Weight of twra\n(at 0, no re-ranker)"
    assert without_0.lines[0].get_ydata()[0] == decided.project.value("precision", model="blend")

    with_0 = WeightsFigure(decided.files, "both").draw().axes[0]
    assert with_0.get_xlabel() == "Weight of both"
    assert with_0.lines[0].get_xdata().tolist() == [0, 0.5]
    assert "after twra 0." in with_0.lines[0].get_label()


def test_a_band_follows_the_weight_whatever_the_order_in_the_config(decided):
    band = WeightsFigure(decided.files, "twra").draw().axes[0].collections[0]
    outline = band.get_paths()[0].vertices[:, 0].tolist()
    assert list(dict.fromkeys(outline)) == [0, 0.1, 0.3]


def test_a_line_for_print_follows_the_weight_whatever_the_order_of_the_rows(decided):
    rows = [{"model": "blend", "reranker": "twra", "weight": weight} for weight in (0.3, 0.1)]
    paper = {"figures": {"own": {"x": "evenness", "panels": ["ndcg"], "rows": rows}}}
    files = study_files(decided.config_with({"paper": paper}), decided.project)
    [line] = of_study(files, "own").draw().axes[0].lines
    settings = [{}, {"reranker": "twra", "weight": 0.1}, {"reranker": "twra", "weight": 0.3}]
    evenness = [decided.project.value("evenness", model="blend", **where) for where in settings]
    assert line.get_xdata().tolist() == evenness
    assert len(set(evenness)) == 3


def test_the_figure_of_ages_names_an_interval_only_if_the_verdict_has_one(decided, undecided):
    every = decided.project.verdict()["retraining"]["every"]
    assert f"retraining: {every} day" in RetrainingFigure(decided.files).draw().get_suptitle()
    empty = RetrainingFigure(undecided.files).draw()
    assert empty.get_suptitle() == ""
    style.save(empty, [])
    assert [text.get_text() for text in empty.axes[0].texts] == ["no values to show"]
