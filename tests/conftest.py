import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.project import Project
from threadpoolctl import threadpool_limits

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("DRIFTCAL_TEST_DATA")
    if not folder:
        pytest.skip("real data is not committed: point DRIFTCAL_TEST_DATA at a copy")
    return Path(folder).absolute()
