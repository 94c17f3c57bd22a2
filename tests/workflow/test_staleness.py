"""Only stale parts rerun. The tests share one finished run, and each builds on what it finds."""

import os
import shutil

import pytest
import yaml
from support.logs import saved, synthetic
from support.project import ROOT, Project, config

SUMMARIES = {"s/describe", "s/tables", "s/manifest", "s/figures", "s/report"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A project and its config, run from a copy of driftcal whose code the tests may edit."""
    copy = tmp_path_factory.mktemp("driftcal")
    for name in ("src", "workflow", "envs", "profiles"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", copy)
    project = Project(tmp_path_factory.mktemp("work"), copy)
    given = config(
        saved(project.folder, synthetic()),
        protocol="in_window",
        models={"itemknn": {"neighbors": [5, 10], "shrink": 0}},
        rerankers={"calibrated": {"weight": [0.2], "models": ["itemknn"]}},
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBA_CACHE_DIR", str(copy / "cache"))
        assert project.run(given) > SUMMARIES
        yield project, given


def fits(study, models=None, lengths=None, stages=("tune", "evaluate")):
    return {
        f"s/{stage}/{model}/window-{length}/1"
        for stage in stages
        for model in models or study["models"]
        for length in lengths or study["windows"]["lengths"]
    }


def edit(path):
    path.write_text(path.read_text() + "\n# Changed.\n")


def test_nothing_reruns_for_a_comment_key_order_or_a_reinstall(finished):
    project, given = finished
    assert project.run(given) == set()
    for path in [
        *project.root.glob("src/**/*.py"),
        *project.root.glob("workflow/**/*.*"),
        project.folder / "log.csv",
    ]:
        os.utime(path)
    assert project.run("# A comment.\n" + yaml.safe_dump(given, sort_keys=True), cores=8) == set()
    assert "Nothing to be done" in project.output


def test_figure_settings_and_plot_code_rerun_figures_alone(finished):
    project, given = finished
    given["figures"] = {"dpi": 60}
    assert project.run(given) == {"s/figures", "s/report"}
    edit(project.root / "src/driftcal/plots/style.py")
    assert project.run(given) == {"s/figures", "s/report"}


def test_one_more_model_runs_only_its_jobs(finished):
    project, given = finished
    given["studies"]["s"]["models"]["popularity"] = {}
    assert project.run(given) - SUMMARIES == fits(given["studies"]["s"], ["popularity"])


def test_a_grid_or_a_models_code_reruns_that_model(finished):
    project, given = finished
    study = given["studies"]["s"]
    study["models"]["itemknn"]["neighbors"].append(20)
    assert project.run(given) - SUMMARIES == fits(study, ["itemknn"])
    edit(project.root / "src/driftcal/models/itemknn.py")
    assert project.run(given, "tables") - SUMMARIES == fits(study, ["itemknn"])


def test_more_seeds_or_weights_rerun_evaluation_and_never_tuning(finished):
    project, given = finished
    study = given["studies"]["s"]
    study["seeds"] = 2
    assert project.run(given, "tables") - SUMMARIES == fits(study, stages=["evaluate"])
    study["rerankers"]["calibrated"]["weight"].append(0.5)
    assert project.run(given, "tables") - SUMMARIES == fits(study, ["itemknn"], stages=["evaluate"])


def test_a_raw_files_content_reruns_what_depends_on_it(finished):
    project, given = finished
    study, tags, log = (
        given["studies"]["s"],
        project.folder / "tags.csv",
        project.folder / "log.csv",
    )
    tags.write_text(tags.read_text() + "i01,extra\n")
    assert project.run(given, "tables") - SUMMARIES == {"d/categories"} | fits(
        study, stages=["evaluate"]
    )
    before = log.stat()
    log.write_text(log.read_text().replace("u001", "u002", 1))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.run(given) >= {"d/ingest", "s/timeline", "s/window/2"} | fits(study) | SUMMARIES


def test_one_more_length_or_study_runs_only_the_new_jobs(finished):
    project, given = finished
    study = given["studies"]["s"]
    study["windows"]["lengths"].append(3)
    assert project.run(given) - SUMMARIES == {"s/window/3", "s/splits/window-3"} | fits(
        study, lengths=[3]
    )
    given["studies"]["other"] = {"dataset": "d", "protocol": "random", "models": ["popularity"]}
    assert {job.partition("/")[0] for job in project.run(given)} == {"other"}
