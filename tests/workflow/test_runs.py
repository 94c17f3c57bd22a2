"""Snakemake as users run it."""

import re
import sys

import polars as pl
import pytest
from support.logs import saved, synthetic
from support.project import ROOT, Project, config

from driftcal.reporting.figures.workflow import rules

SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]


def test_core_count_and_row_order_change_no_table(tmp_path):
    models = {"bpr": {"learning_rate": [0.01, 0.05], "embedding_size": 8}, "ease": {}}
    made = []
    for cores, rows in (
        (1, synthetic()),
        (8, synthetic().sample(fraction=1, shuffle=True, seed=0)),
    ):
        project = Project(tmp_path / str(cores))
        given = config(
            saved(project.folder, rows),
            protocol="in_window",
            models=models,
            rerankers=["twra"],
            seeds=2,
        )
        given["studies"]["f"] = config(models=["blend"], rerankers=["balanced"])["studies"]["s"]
        project.run(given, "tables", cores=cores)
        made.append(project.tables())
    assert made[0] == made[1]
    assert "Best window for bpr" in project.output
    log = (project.results / "s/work/logs/fit/bpr/window-2.log").read_text()
    assert "point 2 of 2" in log


def test_a_dry_run_shows_the_demos_whole_dag_and_a_configfile_replaces_it(project):
    shown = project.call([*SNAKEMAKE, "-n", "-s", ROOT / "Snakefile"])
    assert all(
        f"results/{study}/report.html" in shown for study in ("decide", "calibration", "bias")
    )
    assert project.run(config(), "-n") == set()
    assert "results/s/report.html" in project.output
    assert "decide" not in project.output


def test_the_workflow_figure_is_the_rule_graph(project):
    given = config(protocol="in_window", windows={"size": "1d", "lengths": 3})
    project.run(given, "--rulegraph")
    labels = re.findall(r'(\d+)\[label = "(\w+)"', project.output)
    names = {number: label.removesuffix("_s") for number, label in labels}
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", project.output)}
    project.compute(given, "results/s/work/graph.json")
    counts, sources = rules(project.results / "s/work/graph.json")
    assert set(names.values()) - {"all"} == set(sources)
    assert {(source, rule) for rule in sources for source in sources[rule]} < edges
    assert (counts["fit"], sources["fit"]) == (3, {"sample", "categories"})


def test_as_a_module(project):
    (project.folder / "Snakefile").write_text(
        "import driftcal\n"
        f"module history:\n    snakefile: driftcal.snakefile()\n    config: {config()!r}\n"
        "use rule * from history as history_*\n"
        "rule mine:\n    default_target: True\n    input: 'results/s/tables/verdict.json'\n"
        "    output: 'copy.json'\n    shell: 'cp {input} {output}'\n"
    )
    project.call(SNAKEMAKE)
    assert '"status": "ok"' in (project.folder / "copy.json").read_text()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("it's a $HOME; {x}"))
    dataset = saved(project.folder, synthetic())
    (project.folder / "log.csv").rename(project.folder / 'my "log" $(x) {y}.csv')
    dataset["interactions"]["path"] = 'my "log" $(x) {y}.csv'
    (project.folder / "bad.csv").write_text("user,item,time\nu001,i01,2024-01-01\nu001,i02,never\n")
    project.run(config(dataset), "tables")
    return project, dataset


@pytest.mark.parametrize(
    ("interactions", "study", "message"),
    [
        ({}, {"seed": 2}, "unknown key 'seed'. Did you mean 'seeds'?"),
        ({"path": "gone.csv"}, {}, "no file at gone.csv"),
        ({"user": "customer"}, {}, "no column 'customer'. Its columns are: 'user', 'item', 'time'"),
        (
            {},
            {"models": {"own": {"type": "nowhere:Model"}}},
            "cannot load the model 'nowhere:Model'",
        ),
        (
            {},
            {"windows": {"size": "1d", "lengths": [2, 30]}},
            "needs 30 windows of 1d, but the log spans 8",
        ),
        ({"path": "bad.csv"}, {}, "bad.csv, line 3: cannot read the time 'never'"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_results_alone(
    finished, interactions, study, message
):
    project, dataset = finished
    before = project.tables()
    project.run(
        config(dataset | {"interactions": dataset["interactions"] | interactions}, **study),
        ok=False,
    )
    assert project.output.count(message) == 1
    assert project.tables() == before


def test_a_job_takes_settings_longer_than_a_command_line_may_be(project):
    rows = synthetic()
    barred = [rows["user"][0], *(f"no-such-user-{number:06d}" for number in range(8000))]
    assert len("".join(barred)) > 128 * 1024
    given = config(saved(project.folder, rows))
    given["datasets"]["d"]["interactions"]["where"] = {"user": {"not": barred}}
    project.run(given, "results/work/d/events.parquet")
    kept = pl.read_parquet(project.results / "work/d/events.parquet")
    assert len(kept) == (rows["user"] != barred[0]).sum()
