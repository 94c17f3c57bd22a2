"""Only stale parts rerun. Each test changes something in its own copy of a finished run."""

import copy
import os
import shutil
from typing import NamedTuple

import pytest
import yaml
from support.logs import saved, synthetic
from support.project import LOW_DPI, ROOT, Project, config

import driftcal

SUMMARIES = {"s/span", "s/tables", "s/graph", "s/figures", "s/report"}
both_protocols = pytest.mark.parametrize("protocol", ["in_window", "forward"])


class Rerun(NamedTuple):
    #: The jobs that ran, besides the summaries.
    jobs: set[str]
    #: The number of grid points that they fitted.
    points: int


class FinishedRun(Project):
    """A folder in which the target `all` was made. A test may change `given`, its config."""

    def __init__(self, folder, given):
        super().__init__(folder)
        self.given, self.study = given, given["studies"]["s"]

    def fit_jobs(self, *models):
        """Return the names of these models' jobs, or of all models' jobs."""
        histories = [f"window-{length}" for length in self.study["windows"]["lengths"]]
        if self.study["protocol"] == "forward":
            histories.append("all")
        models = models or self.study["models"]
        return {f"s/fit/{model}/{history}" for model in models for history in histories}

    def rerun_tables(self):
        jobs = self.run_in_process(self.given, "tables") - SUMMARIES
        return Rerun(jobs, sum(self.points_fitted(job) for job in jobs if "/fit/" in job))

    def points_fitted(self, job):
        log = self.results / "s/work/logs" / f"{job.removeprefix('s/')}.log"
        return log.read_text().count(" point ")


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """A finished run of each protocol."""
    runs = {}
    for protocol in ("in_window", "forward"):
        folder = tmp_path_factory.mktemp(protocol)
        given = config(
            saved(folder, synthetic()),
            protocol=protocol,
            models={"itemknn": {"neighbors": [5, 10], "shrink": 0}},
            rerankers={"calibrated": {"weight": [0.2], "models": ["itemknn"]}},
        )
        run = runs[protocol] = FinishedRun(folder, given | LOW_DPI)
        assert run.run_in_process(run.given) > SUMMARIES - {"s/graph"}
    return runs


@pytest.fixture
def protocol():
    """The protocol of the tests that do not ask for both."""
    return "forward"


@pytest.fixture
def finished(originals, protocol, tmp_path):
    shutil.copytree(originals[protocol].folder, tmp_path / "run")
    return FinishedRun(tmp_path / "run", copy.deepcopy(originals[protocol].given))


@pytest.fixture
def source(finished, tmp_path, monkeypatch):
    """A copy of src/driftcal that a test may edit, and which `finished` takes for its code."""
    finished.root = tmp_path / "checkout"
    for name in ("src", "workflow", "envs", "profiles"):
        no_bytecode = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, finished.root / name, ignore=no_bytecode)
    shutil.copy(ROOT / "Snakefile", finished.root)
    package = finished.root / "src/driftcal"
    # A run in this process then hashes the copy, though it runs the modules that are imported.
    monkeypatch.setattr(driftcal.__spec__, "submodule_search_locations", [str(package)])
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    return package


def append(file, line="CHANGED = True"):
    with file.open("a") as stream:
        print(line, file=stream)


def change_keeping_size_and_date(log):
    before = log.stat()
    log.write_text(log.read_text().replace("u001", "u002", 1))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))


@both_protocols
def test_nothing_reruns_for_comments_key_order_dates_an_address_or_lost_metadata(finished, source):
    results = sorted(finished.results.rglob("*.*"), reverse=True)
    for path in [*results, *finished.root.glob("workflow/**/*.*"), finished.folder / "log.csv"]:
        os.utime(path)
    append(source / "seeds.py", '# A comment.\n"""And a docstring."""')
    addresses = source / "config/sources.py"
    addresses.write_text(addresses.read_text().replace("https://", "https://www."))
    reordered = "# A comment.\n" + yaml.safe_dump(finished.given, sort_keys=True)
    assert finished.run(reordered, cores=8) == set()
    shutil.rmtree(finished.folder / ".snakemake")
    assert finished.run_in_process(finished.given) == set()
    assert "Nothing to be done" in finished.output


def test_figure_settings_rerun_figures_alone(finished):
    finished.given["figures"] = {"dpi": 60}
    assert finished.run_in_process(finished.given) == {"s/figures", "s/report"}


@pytest.mark.parametrize("protocol", ["in_window"])
def test_the_figures_code_reruns_figures_alone(finished, source):
    append(source / "reporting/figures/style.py")
    assert finished.run_in_process(finished.given) == {"s/figures", "s/report"}


@both_protocols
def test_the_tables_code_reruns_no_fit(finished, source):
    append(source / "reporting/tables/result_tables.py")
    assert {"s/tables"} <= finished.run_in_process(finished.given, "tables") <= SUMMARIES


def test_the_verdicts_settings_rerun_no_fit(finished):
    finished.study["tolerance"] = 0.2
    assert {"s/tables"} <= finished.run_in_process(finished.given, "tables") <= SUMMARIES


@both_protocols
def test_one_more_model_a_grid_or_a_models_code_reruns_that_model_alone(finished, source):
    finished.study["models"]["popularity"] = {}
    assert finished.rerun_tables().jobs == finished.fit_jobs("popularity")
    jobs = finished.fit_jobs("itemknn")
    finished.study["models"]["itemknn"]["neighbors"].append(20)
    assert finished.rerun_tables() == Rerun(jobs, points=len(jobs))
    append(source / "models/itemknn.py")
    assert finished.rerun_tables() == Rerun(jobs, points=3 * len(jobs))


@both_protocols
def test_more_seeds_or_weights_rerun_evaluation_and_never_tuning(finished):
    finished.study["models"]["popularity"] = {}
    finished.rerun_tables()
    finished.study["seeds"] = 2
    rerun = finished.rerun_tables()
    assert {job for job in rerun.jobs if "/sample" not in job} == finished.fit_jobs()
    assert rerun.points == 0
    finished.study["rerankers"]["calibrated"]["weight"].append(0.5)
    assert finished.rerun_tables() == Rerun(finished.fit_jobs("itemknn"), points=0)


@both_protocols
def test_a_raw_files_content_reruns_what_depends_on_it(finished):
    append(finished.folder / "tags.csv", "i01,extra")
    assert finished.rerun_tables().jobs == {"d/categories"} | finished.fit_jobs()
    change_keeping_size_and_date(finished.folder / "log.csv")
    assert finished.rerun_tables().jobs > {"d/ingest", "s/timeline"} | finished.fit_jobs()


@both_protocols
def test_one_more_length_or_study_runs_only_the_new_jobs(finished, protocol):
    old_jobs = finished.fit_jobs()
    finished.study["windows"]["lengths"].append(3)
    new_jobs = finished.fit_jobs() - old_jobs
    if protocol == "in_window":
        new_jobs.add("s/sample/3")
    assert finished.rerun_tables().jobs == new_jobs
    other = {"dataset": "d", "protocol": "random", "models": ["popularity"]}
    finished.given["studies"]["other"] = other
    ran = finished.run_in_process(finished.given, "tables")
    assert {job.partition("/")[0] for job in ran} == {"other"}


# Real runs, for each kind of change. test_trust.py has those for an output and for a user's module.


def test_a_real_run_follows_the_code(finished, source):
    append(source / "reporting/tables/result_tables.py")
    assert finished.run(finished.given, "tables") == {"s/tables"}


def test_a_real_run_follows_the_config(finished):
    finished.study["models"]["itemknn"]["neighbors"].append(20)
    ran = finished.run(finished.given, "results/s/lists/itemknn/all/fold-1.parquet")
    assert ran == {"s/fit/itemknn/all"}
    assert finished.points_fitted("s/fit/itemknn/all") == 1


def test_a_real_run_follows_a_raw_file(finished):
    change_keeping_size_and_date(finished.folder / "log.csv")
    assert finished.run(finished.given, "results/work/d/events.parquet") == {"d/ingest"}
