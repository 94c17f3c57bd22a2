"""Only stale parts rerun. The tests share one finished run, and each builds on what it finds."""

import os
import shutil

import pytest
import yaml
from support.logs import saved, synthetic
from support.project import ROOT, Project, config

SUMMARIES = {"s/span", "s/tables", "s/graph", "s/figures", "s/report"}


@pytest.fixture(scope="module", params=["in_window", "forward"])
def finished(request, tmp_path_factory):
    """A project and its config, run from a copy of driftcal whose code the tests may edit."""
    copy = tmp_path_factory.getbasetemp() / "editable"
    if not copy.exists():
        for name in ("src", "workflow", "envs", "profiles"):
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "Snakefile", copy)
    project = Project(tmp_path_factory.mktemp("work"), copy)
    given = config(
        saved(project.folder, synthetic()),
        protocol=request.param,
        models={"itemknn": {"neighbors": [5, 10], "shrink": 0}},
        rerankers={"calibrated": {"weight": [0.2], "models": ["itemknn"]}},
    ) | {"figures": {"dpi": 50}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBA_CACHE_DIR", str(copy / "cache"))
        assert project.run(given) > SUMMARIES - {"s/graph"}
        yield project, given


def fits(study, models=None):
    histories = [f"window-{length}" for length in study["windows"]["lengths"]]
    histories += ["all"] * (study["protocol"] == "forward")
    return {f"s/fit/{model}/{name}" for model in models or study["models"] for name in histories}


def work(project, given):
    """The jobs that ran besides the summaries, and the number of grid points that they fitted."""
    ran = project.run(given, "tables") - SUMMARIES
    logs = (project.results / "s/work/logs" / f"{job[2:]}.log" for job in ran if "/fit/" in job)
    return ran, sum(log.read_text().count(" point ") for log in logs)


def append(project, module, text="CHANGED = True"):
    with (project.root / "src/driftcal" / module).open("a") as file:
        print(text, file=file)


def test_nothing_reruns_for_comments_key_order_dates_an_address_or_lost_metadata(finished):
    project, given = finished
    results = sorted(project.results.rglob("*.*"), reverse=True)
    for path in [*results, *project.root.glob("workflow/**/*.*"), project.folder / "log.csv"]:
        os.utime(path)
    append(project, "seeds.py", '# A comment.\n"""And a docstring."""')
    sources = project.root / "src/driftcal/config/sources.py"
    sources.write_text(sources.read_text().replace("https://", "https://www."))
    assert project.run("# A comment.\n" + yaml.safe_dump(given, sort_keys=True), cores=8) == set()
    shutil.rmtree(project.folder / ".snakemake")
    assert project.run(given) == set()
    assert "Nothing to be done" in project.output


def test_figure_settings_and_plot_code_rerun_figures_alone(finished):
    project, given = finished
    if given["studies"]["s"]["protocol"] == "forward":
        given["figures"] = {"dpi": 60}
    else:
        append(project, "reporting/figures/style.py")
    assert project.run(given) == {"s/figures", "s/report"}


def test_the_verdicts_code_or_settings_rerun_no_fit(finished):
    project, given = finished
    append(project, "reporting/tables/result_tables.py")
    if given["studies"]["s"]["protocol"] == "forward":
        given["studies"]["s"]["tolerance"] = 0.2
    assert "s/tables" in (ran := project.run(given, "tables"))
    assert ran <= SUMMARIES


def test_a_grid_or_a_models_code_reruns_that_model_and_one_more_model_only_its_jobs(finished):
    project, given = finished
    study = given["studies"]["s"]
    own = fits(study)
    study["models"]["popularity"] = {}
    assert work(project, given)[0] == fits(study, ["popularity"])
    study["models"]["itemknn"]["neighbors"].append(20)
    assert work(project, given) == (own, len(own))
    append(project, "models/itemknn.py")
    assert work(project, given) == (own, 3 * len(own))


def test_more_seeds_or_weights_rerun_evaluation_and_never_tuning(finished):
    project, given = finished
    study = given["studies"]["s"]
    study["seeds"] = 2
    ran, points = work(project, given)
    assert ({job for job in ran if "/sample" not in job}, points) == (fits(study), 0)
    study["rerankers"]["calibrated"]["weight"].append(0.5)
    assert work(project, given) == (fits(study, ["itemknn"]), 0)


def test_a_raw_files_content_reruns_what_depends_on_it(finished):
    project, given = finished
    study = given["studies"]["s"]
    tags, log = project.folder / "tags.csv", project.folder / "log.csv"
    tags.write_text(tags.read_text() + "i01,extra\n")
    assert work(project, given)[0] == {"d/categories"} | fits(study)
    before = log.stat()
    log.write_text(log.read_text().replace("u001", "u002", 1))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert work(project, given)[0] > {"d/ingest", "s/timeline"} | fits(study)


def test_one_more_length_or_study_runs_only_the_new_jobs(finished):
    project, given = finished
    study = given["studies"]["s"]
    before = fits(study)
    study["windows"]["lengths"].append(3)
    cut = {"s/sample/3"} if study["protocol"] == "in_window" else set()
    assert work(project, given)[0] == cut | fits(study) - before
    given["studies"]["other"] = {"dataset": "d", "protocol": "random", "models": ["popularity"]}
    assert {job.partition("/")[0] for job in project.run(given, "tables")} == {"other"}
