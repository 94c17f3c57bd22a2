"""A run that is stopped while it tunes a model goes on where it was."""

import os
import signal

import pytest
import yaml
from support.project import RUN, Project, config

from driftcal.cli.main import main

#: It notes each fit. At its third grid point, it hangs or fails if a file tells it to.
MODEL = """
import errno, pathlib, time
import numpy as np

class Slow:
    def __init__(self, power):
        self.power = power

    def fit(self, training):
        with open("fits.txt", "a") as file:
            print(self.power, file=file)
        if self.power == 3 and pathlib.Path("hang").exists():
            time.sleep(300)
        if self.power == 3 and pathlib.Path("full").exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        self.scores = np.cos(training.item_degree * self.power)

    def score(self, users):
        return np.tile(self.scores, (len(users), 1))
"""
GIVEN = config(protocol="random", models={"slow": {"type": "slow:Slow", "power": [1, 2, 3, 4]}})
TABLES = ["tables", "--cores", "1"]


def begin(project):
    """Write the model and the config, and run the jobs that come before the samples."""
    (project.folder / "slow.py").write_text(MODEL)
    (project.folder / "config.yaml").write_text(yaml.safe_dump(GIVEN))
    project.run_in_process(GIVEN, "results/s/work/span.json", "results/work/d/categories.npz")
    return project


@pytest.fixture(scope="module")
def undisturbed_tables(tmp_path_factory):
    project = begin(Project(tmp_path_factory.mktemp("undisturbed")))
    project.call_in_process(main, ["run", *TABLES])
    return project.tables()


def stop_at_the_third_point(project, by_signal, send=os.killpg):
    fits, hang = project.folder / "fits.txt", project.folder / "hang"
    fits.touch()
    hang.touch()
    project.stop([*RUN, *TABLES], by_signal, when=lambda: "3" in fits.read_text(), send=send)
    hang.unlink()


def assert_resumes(project, expected_tables):
    finished = {job: written for job, written in project.logs().items() if "fit" not in job}
    assert {"d/ingest", "s/sample"} <= set(finished)
    project.call_in_process(main, ["run", *TABLES])
    assert project.tables() == expected_tables
    assert (project.folder / "fits.txt").read_text().split()[:5] == ["1", "2", "3", "3", "4"]
    assert finished.items() <= project.logs().items()


def test_a_run_resumes_after_ctrl_c(project, undisturbed_tables):
    stop_at_the_third_point(begin(project), signal.SIGINT)
    assert_resumes(project, undisturbed_tables)


@pytest.mark.slow
def test_ctrl_c_also_stops_a_job_that_missed_it(project, undisturbed_tables):
    stop_at_the_third_point(begin(project), signal.SIGINT, send=os.kill)  # To Snakemake alone.
    assert_resumes(project, undisturbed_tables)


@pytest.mark.slow
def test_a_killed_run_resumes_once_it_is_unlocked(project, undisturbed_tables):
    stop_at_the_third_point(begin(project), signal.SIGKILL)
    assert "driftcal run --unlock" in project.call([*RUN, *TABLES], ok=False)
    project.call_in_process(main, ["run", "--unlock"])
    assert_resumes(project, undisturbed_tables)


def test_a_run_resumes_after_the_disk_was_full(project, undisturbed_tables):
    begin(project)
    (project.folder / "full").touch()
    assert "the disk is full" in project.call_in_process(main, ["run", *TABLES], ok=False)
    (project.folder / "full").unlink()
    assert_resumes(project, undisturbed_tables)
