"""Snakemake as users run it."""

import re

import polars as pl
import pytest
import snakemake.cli
from support.logs import saved, synthetic
from support.project import ROOT, Project, config

from driftcal.reporting.figures.workflow import rules


def two_studies(project, rows):
    models = {"bpr": {"learning_rate": [0.01, 0.05], "embedding_size": 8}, "ease": {}}
    dataset = saved(project.folder, rows)
    given = config(dataset, protocol="in_window", models=models, rerankers=["twra"], seeds=2)
    given["studies"]["f"] = config(models=["blend"], rerankers=["balanced"])["studies"]["s"]
    return given


@pytest.mark.slow
def test_core_count_and_row_order_change_no_table(tmp_path):
    """It also shows that `run_in_process`, on which most tests rely, gives what `run` gives."""
    one_core, many_cores = Project(tmp_path / "one"), Project(tmp_path / "many")
    shuffled = synthetic().sample(fraction=1, shuffle=True, seed=0)
    ran = one_core.run_in_process(two_studies(one_core, synthetic()), "tables", cores=1)
    assert many_cores.run(two_studies(many_cores, shuffled), "tables", cores=8) == ran
    assert many_cores.tables() == one_core.tables()
    assert "Best window for bpr" in many_cores.output
    log = many_cores.results / "s/work/logs/fit/bpr/window-2.log"
    assert "point 2 of 2" in log.read_text()


def test_a_dry_run_shows_the_demos_whole_dag_and_a_configfile_replaces_it(project):
    dry_run = ["--cores", "2", "-n", "-s", ROOT / "Snakefile"]
    shown = project.call_in_process(snakemake.cli.main, dry_run)
    for study in ("decide", "calibration", "bias"):
        assert f"results/{study}/report.html" in shown
    assert project.run_in_process(config(), "-n") == set()
    assert "results/s/report.html" in project.output
    assert "decide" not in project.output


def test_the_workflow_figure_is_the_rule_graph(project):
    given = config(protocol="in_window", windows={"size": "1d", "lengths": 3})
    project.run_in_process(given, "--rulegraph")
    labels = re.findall(r'(\d+)\[label = "(\w+)"', project.output)
    names = {number: label.removesuffix("_s") for number, label in labels}
    arrows = re.findall(r"(\d+) -> (\d+)", project.output)
    edges = {(names[source], names[target]) for source, target in arrows}
    project.compute(given, "results/s/work/graph.json")
    counts, sources = rules(project.results / "s/work/graph.json")
    assert set(names.values()) - {"all"} == set(sources)
    assert {(source, rule) for rule in sources for source in sources[rule]} < edges
    assert (counts["fit"], sources["fit"]) == (3, {"sample", "categories"})


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A finished run and its dataset, in a folder and with a log whose names a shell must quote."""
    project = Project(tmp_path_factory.mktemp("it's a $HOME; {x}"))
    dataset = saved(project.folder, synthetic())
    (project.folder / "log.csv").rename(project.folder / 'my "log" $(x) {y}.csv')
    dataset["interactions"]["path"] = 'my "log" $(x) {y}.csv'
    (project.folder / "bad.csv").write_text("user,item,time\nu001,i01,2024-01-01\nu001,i02,never\n")
    project.run(config(dataset), "tables")
    return project, dataset


#: For each mistake: the keys that make it in the log's entry, those in the study, and the message.
MISTAKES = {
    "key": ({}, {"seed": 2}, "unknown key 'seed'. Did you mean 'seeds'?"),
    "file": ({"path": "gone.csv"}, {}, "no file at gone.csv"),
    "column": (
        {"user": "customer"},
        {},
        "no column 'customer'. Its columns are: 'user', 'item', 'time'",
    ),
    "model": (
        {},
        {"models": {"own": {"type": "nowhere:Model"}}},
        "cannot load the model 'nowhere:Model'",
    ),
    "length": (
        {},
        {"windows": {"size": "1d", "lengths": [2, 30]}},
        "needs 30 windows of 1d, but the log spans 8",
    ),
    "time": ({"path": "bad.csv"}, {}, "bad.csv, line 3: cannot read the time 'never'"),
}
#: One mistake that stops the Snakefile, and one that stops a job, are shown by a real run.
IN_A_REAL_RUN = ("key", "time")


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_gets_one_message_and_leaves_results_alone(finished, mistake):
    project, dataset = finished
    log_keys, study_keys, message = MISTAKES[mistake]
    given = config(dataset | {"interactions": dataset["interactions"] | log_keys}, **study_keys)
    before = project.tables()
    run = project.run if mistake in IN_A_REAL_RUN else project.run_in_process
    run(given, ok=False)
    assert project.output.count(message) == 1
    assert project.tables() == before


def test_a_job_takes_settings_longer_than_a_command_line_may_be(project):
    rows = synthetic()
    barred = [rows["user"][0], *(f"no-such-user-{number:0500d}" for number in range(300))]
    assert len("".join(barred)) > 128 * 1024
    given = config(saved(project.folder, rows))
    given["datasets"]["d"]["interactions"]["where"] = {"user": {"not": barred}}
    project.run(given, "results/work/d/events.parquet")
    kept = pl.read_parquet(project.results / "work/d/events.parquet")
    assert len(kept) == (rows["user"] != barred[0]).sum()
