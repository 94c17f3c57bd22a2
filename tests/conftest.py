"""Settings and fixtures for all tests. support/project.py says how they run the workflow."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import in_process
from support.project import RUN, Project
from threadpoolctl import threadpool_limits

from driftcal.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


#: The tests that take longest, in the order in which they are to start.
LONGEST = (
    "tests/test_reference.py",
    "tests/workflow/",
    "tests/release/",
    "tests/cli/",
    "tests/jobs/",
    "tests/docs/",
    "tests/reporting/",
    "tests/verdict/",
)


def pytest_collection_modifyitems(items):
    """Start the long files first, so that the short ones even out the workers' loads at the end."""

    def place(item):
        places = (n for n, prefix in enumerate(LONGEST) if item.nodeid.startswith(prefix))
        return next(places, len(LONGEST))

    items.sort(key=place)


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty user's folder, which is also the working directory."""
    monkeypatch.chdir(tmp_path)
    yield Project(tmp_path)
    if str(tmp_path) in sys.path:  # A later test may give its own module the same name.
        in_process.forget_users_code(tmp_path)


@pytest.fixture
def api_runs_in_process(project, monkeypatch):
    """`driftcal.run` then calls the command in this process, which saves many seconds."""

    def call(command, environment):
        project.call_in_process(main, command[len(RUN) - 1 :])

    monkeypatch.setattr("driftcal.api.running._call", call)


@pytest.fixture(scope="session")
def real_data():
    """The folder of the real logs."""
    folder = os.environ.get("DRIFTCAL_TEST_DATA")
    if not folder:
        pytest.skip("real data is not committed: point DRIFTCAL_TEST_DATA at a copy")
    return Path(folder).absolute()
