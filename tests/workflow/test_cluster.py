"""Runs on a real Slurm and in a conda environment."""

import re
import subprocess
from collections import Counter
from contextlib import chdir

import pytest
from support.docs import blocks
from support.project import ROOT, SMALL, Project, config
from support.requests import assert_requests_fit
from support.shop import SHIPPED

from driftcal.cli.config_text import methods

NO_ACCOUNTING = [
    *("--slurm-no-account", "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "3", "--seconds-between-status-checks", "2"),
]


@pytest.mark.slurm
def test_slurm_gives_the_tables_of_a_local_run(tmp_path):
    models = {
        "svd": {
            "type": "my_models:SVD",
            "rank": [4, 8],
            "resources": {"mem_mb": 1234, "runtime": 7},
        },
        "bpr": {"embedding_size": 8, "learning_rate": [0.01, 0.05]},
        "popularity": {},
        "itemknn": {},
    }
    given = config(protocol="in_window", models=models, rerankers=["calibrated"])
    local, cluster = Project(tmp_path / "local"), Project(tmp_path / "cluster")
    for project in (local, cluster):
        (project.folder / "my_models.py").write_text(blocks("docs/extending.md", "python")[0])
    ran = local.run(given)
    assert (
        cluster.run(given, "--profile", str(ROOT / "profiles/slurm"), *NO_ACCOUNTING, cores=None)
        == ran
    )
    assert cluster.tables() == local.tables()
    submitted = re.findall(r"submitted with SLURM jobid (\d+) \(log: (\S+)\)", cluster.output)
    assert 0 < len(submitted) < len(ran)
    last_own = [number for number, log in submitted if "svd" in log][-1]
    shown = subprocess.run(
        ["scontrol", "show", "job", last_own], capture_output=True, text=True, check=True
    ).stdout
    assert "mem=1234M" in shown
    assert "TimeLimit=00:07:00" in shown
    assert cluster.run(given) == set()


@pytest.mark.slurm
def test_the_parts_of_a_large_study_are_separate_jobs_that_ask_for_what_they_use(tmp_path):
    log = {"synthetic": SMALL | {"users": 4000, "items": 1500, "interactions": 100_000}}
    study = methods(items=1500, has_categories=True, repeat_share=0) | {
        "windows": {"size": "1d", "lengths": [3]},
        # At age 1, the test period's job would find its ranker in a cache, and fit nothing.
        "retraining": {"ages": [2]},
        "diagnostic_users": 1000,
    }
    given = config(log, **study)
    local, cluster = Project(tmp_path / "local"), Project(tmp_path / "cluster")
    local.run(given, "tables")
    given["limits"] = {"split_mb": 0.9}  # The log counts as 1.9 MB.
    slurm = ["--profile", str(ROOT / "profiles/slurm"), "--retries", "0", *NO_ACCOUNTING]
    cluster.run(given, "tables", *slurm, cores=None)
    assert cluster.tables() == local.tables()

    rules = Counter(re.findall(r"SLURM jobid \d+ \(log: \S+/rule_([a-z]+)_s/", cluster.output))
    parts = {"cutoff": 10, "train": 2, "block": 4, "ablation": 6, "choose": 1, "age": 2}
    assert parts.items() <= rules.items()
    with chdir(cluster.folder):
        assert_requests_fit(cluster, given, "tables")


@pytest.mark.slurm
def test_a_job_that_fails_on_slurm_keeps_the_shipped_lists(shop):
    before = shop.public()
    shop.configure(exclude=["i01"])
    (shop.folder / "fail").touch()
    said = shop.driftcal("recommend", "--slurm", "--retries", "0", *NO_ACCOUNTING, ok=False)
    assert "submitted with SLURM jobid" in said
    assert "These files are still from an earlier run: results/s/deploy" in said
    assert shop.public() == before


@pytest.mark.slurm
def test_retrain_is_one_job_on_slurm(shop):
    shop.favour("i02")
    said = shop.driftcal("retrain", "--slurm", *NO_ACCOUNTING)
    assert said.count("submitted with SLURM jobid") == 1
    assert shop.first_items(SHIPPED) == {"i02"}


@pytest.mark.conda
def test_the_demo_runs_in_the_conda_environment(project):
    output = project.call(["snakemake", "--cores", "2", "--sdm", "conda", "-s", ROOT / "Snakefile"])
    assert "Activating conda environment" in output
    assert project.verdict("decide")["status"] == "ok"
    assert '"snakemake"' not in (project.results / "decide/manifest.json").read_text()


def test_the_conda_environment_has_the_pinned_versions():
    pins = re.findall(r"- (\S+==\S+)", (ROOT / "envs/driftcal.yaml").read_text())
    assert len(pins) > 10
    assert set(pins) <= set((ROOT / "requirements.txt").read_text().lower().split())
