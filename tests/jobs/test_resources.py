"""What jobs ask of a cluster, beside what they use."""

import os
import sys

import numpy as np
import pytest
from support.logs import saved, synthetic, with_kinds
from support.project import SMALL, config, jobs
from support.requests import assert_requests_fit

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


def fit_requests(given, attempt=1):
    """Return, by model, the resources and the group of its job on all history."""
    by_model = {}
    with jobs(given, "tables") as planned:
        for job in planned:
            if job.rule.name == "fit_s" and job.wildcards.history == "all":
                job.attempt = attempt
                job.reset_params_and_resources()
                group = job.rule._group(job.wildcards)
                by_model[job.wildcards.model] = dict(job.resources.items(), group=group)
    return by_model


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read in Linux's unit")
@pytest.mark.parametrize("size", STUDIES)
def test_requests_cover_what_jobs_use_and_not_much_more(project, size):
    given, target = STUDIES[size]
    project.run(given, target)
    assert assert_requests_fit(project, given, target) == 10


def test_each_model_asks_for_its_own_time_at_the_shape_of_movielens_32m(project):
    models = {"popularity": {}, "itemknn": {}, "ease": {"max_items": 10_000}, "ials": {}}
    given = config(protocol="random", models=models | {"exact": {"type": "ease"}}, seeds=1)
    project.compute(given, "windows")
    [sample] = project.results.glob("s/work/samples/*.npz")
    np.savez(sample, shape=[200_948, 84_432, 32_000_204, 2 * 10**10])
    asked = fit_requests(given)
    assert asked["popularity"]["runtime"] < 30
    for model in models:
        assert asked[model]["runtime"] < 120
        assert asked[model]["mem_mb"] < 10_000
    assert asked["exact"]["runtime"] > 24 * 60
    assert asked["exact"]["mem_mb"] > 8 * 84_432**2 / 2**20


def test_memory_and_time_grow_with_the_input_and_on_retry(project):
    def memory_and_time(size, attempt=1):
        given = config({"synthetic": SMALL | size}, models={"ease": {}, "bpr": {}})
        project.compute(given, "windows")
        asked = fit_requests(given, attempt)
        return asked["ease"]["mem_mb"], asked["bpr"]["runtime"]

    memory, time = memory_and_time({})
    assert memory_and_time({}, attempt=2) == (2 * memory, 2 * time)
    more_memory, more_time = memory_and_time(
        {"users": 3000, "items": 3000, "interactions": 200_000}
    )
    assert more_memory > memory + 150
    assert more_time > time


def test_blend_asks_for_more_memory_on_a_log_with_kinds_of_event(project):
    dataset = saved(project.folder, with_kinds(synthetic()))

    def memory(**columns):
        interactions = dataset["interactions"] | columns
        given = config(dataset | {"interactions": interactions}, models=["blend"])
        project.compute(given, "windows")
        with jobs(given, "tables") as planned:
            return next(job.resources.mem_mb for job in planned if job.rule.name == "fit_s")

    assert memory(event="event") > memory() + 300


def test_figures_from_the_tables_alone_ask_for_no_memory_for_the_trials(project):
    def memory():
        with jobs(given, "all") as planned:
            asked = {job.rule.name: job.resources.get("mem_mb") for job in planned}
        return np.array([asked["figures_s"], asked["report_s"]])

    given = config(models=["popularity"])
    project.compute(given)
    before = memory()
    trial_result = next(project.results.glob("s/work/fits/popularity/*/fold-1.npz"))
    os.truncate(trial_result, 100 * 2**20)  # This pads the file to 100 MB.
    more_for_figures, more_for_report = memory() - before
    assert more_for_figures == 0
    assert more_for_report > 100


def test_only_jobs_that_use_a_gpu_ask_for_one_and_only_short_ones_are_grouped(project):
    models = {
        "cuda": {"type": "bpr", "device": "cuda"},
        "bpr": {},
        "p3": {},
        "big": {"type": "p3", "resources": {"gpu": 2}},
    }
    asked = fit_requests(config(models=models))
    assert [asked[model]["gpu"] for model in models] == [1, 0, 0, 2]
    assert [asked[model]["group"] for model in models] == [None, None, "fits", None]
