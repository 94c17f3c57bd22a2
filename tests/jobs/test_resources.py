"""What jobs ask of a cluster, beside what they use."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from support.project import SMALL, config, jobs

_LARGE = SMALL | {"users": 15_000, "items": 5000, "interactions": 400_000}
_MODELS = {
    "popularity": {},
    "itemknn": {},
    "rp3beta": {},
    "ease": {"max_items": 3500},
    "bpr": {"max_epochs": 2, "learning_rate": [0.01, 0.05]},
}
STUDIES = {
    "small": (config(models=["popularity", "blend"], folds=1), "all"),
    "large": (config({"synthetic": _LARGE}, protocol="random", models=_MODELS, seeds=1), "tables"),
}


def requests(given, *targets):
    """By its log, the megabytes and minutes of each job that is submitted."""
    with jobs(given, *targets) as planned:
        return {
            job.log[0]: (job.resources.mem_mb, job.resources.runtime)
            for job in planned
            if job.resources.get("runtime")
        }


def snakemake_mb(project, given):
    """On a cluster, a Snakemake of its own starts each job, within the job's allowance."""
    peak = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); "
    peak += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    printed = project.call([sys.executable, "-c", peak, *project.command(given, "--dry-run")])
    return int(printed.split()[-1]) / 1024


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read in Linux's unit")
@pytest.mark.parametrize("size", STUDIES)
def test_requests_cover_what_jobs_use_and_not_much_more(project, size):
    given, target = STUDIES[size]
    project.run(given, target)
    asked, beside = requests(given, target), snakemake_mb(project, given)
    assert len(asked) == 10
    for log, (megabytes, minutes) in asked.items():
        [used] = re.findall(r"peak memory (\d+) MB", Path(log).read_text())
        print(log, megabytes, used, beside, minutes)
        assert 1 <= megabytes / (int(used) + beside) <= 4, log
        assert 10 <= minutes <= 20, log


def test_each_model_asks_for_its_own_time_at_the_shape_of_movielens_32m(project):
    models = {"popularity": {}, "itemknn": {}, "ease": {"max_items": 10_000}, "ials": {}}
    given = config(protocol="random", models=models | {"exact": {"type": "ease"}}, seeds=1)
    project.compute(given, "windows")
    [sample] = project.results.glob("s/work/samples/*.npz")
    np.savez(sample, shape=[200_948, 84_432, 32_000_204, 2 * 10**10])
    asked = {
        Path(log).parent.name: one
        for log, one in requests(given, "tables").items()
        if "fit/" in log
    }
    assert asked["popularity"][1] < 30
    assert all(asked[model][1] < 120 and asked[model][0] < 10_000 for model in models)
    assert asked["exact"][1] > 24 * 60
    assert asked["exact"][0] > 8 * 84_432**2 / 2**20
