"""The wheel, installed outside the checkout."""

import os
import sys

import pytest
from support.project import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def installed(project, tmp_path_factory):
    """The folder into which a newly built wheel was installed."""
    site, dist = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("dist")
    project.call([sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, ROOT])
    [wheel] = dist.glob("*.whl")
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index"]
    project.call([*install, "--target", site, wheel])
    return site


def test_the_demo_runs_in_any_folder_and_writes_nothing_into_the_install(project, installed):
    def listing():
        return {path: path.stat().st_mtime_ns for path in installed.rglob("*")}

    before, command = listing(), [sys.executable, installed / "bin" / "driftcal"]
    cache = project.folder / "cache"
    environment = os.environ | {"PYTHONPATH": str(installed), "NUMBA_CACHE_DIR": str(cache)}
    output = project.call([*command, "run", "--cores", "2"], env=environment)
    assert "Fitting and evaluating (" in output
    assert len(output.splitlines()) < 70
    assert "Train blend on" in output
    assert "Figures: results/calibration/figures" in output
    assert "time_matters" in project.verdict("decide")["notes"]
    again = project.call([*command, "run"], env=environment)
    assert "Nothing to be done" in again
    assert "Train blend on" in again
    project.call([*command, "init", "--from", "kuairec-14d"], env=environment)
    planned = project.call([*command, "run", "-np"], env=environment)
    assert "rule download" in planned
    assert str(installed / "driftcal/packaged/workflow/scripts/download.py") in planned
    assert listing() == before
