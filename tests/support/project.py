"""A user's folder, in which the workflow runs under Snakemake or, faster, in this process."""

import contextlib
import functools
import json
import os
import runpy
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import yaml
from snakemake.api import SnakemakeApi
from snakemake.settings.types import (
    ConfigSettings,
    DAGSettings,
    OutputSettings,
    Quietness,
    ResourceSettings,
)

from driftcal.errors import ERROR_MARK, DriftcalError
from driftcal.jobs.runner import execute
from driftcal.reporting.tables.export import read_csv

ROOT = Path(__file__).parents[2]
RUN = [sys.executable, "-m", "driftcal", "run"]
SMALL = {"users": 120, "items": 80, "categories": 6, "interactions": 3000, "days": 8, "switch": 4}


def config(dataset=None, **study):
    """One study named `s` of one dataset named `d`, by default a small synthetic one."""
    study = {"dataset": "d", "protocol": "forward", "models": {"popularity": {}}} | study
    if study["protocol"] in ("forward", "in_window"):
        study.setdefault("windows", {"size": "1d", "lengths": [2]})
    return {"datasets": {"d": dataset or {"synthetic": dict(SMALL)}}, "studies": {"s": study}}


@functools.cache
def _script(path):
    return runpy.run_path(path)["main"]


@contextlib.contextmanager
def jobs(given, *targets):
    """Snakemake's jobs for a config, each after those that it depends on."""
    with SnakemakeApi(OutputSettings(quiet={Quietness.ALL}, enable_file_logging=False)) as api:
        settings = ConfigSettings(config=json.loads(json.dumps(given, default=str)))
        try:
            made = api.workflow(ResourceSettings(cores=1), settings, snakefile=ROOT / "Snakefile")
            made.dag(DAGSettings(targets=frozenset(targets)))
            workflow = made._workflow
        except SystemExit as refusal:
            raise DriftcalError(str(refusal).removeprefix(ERROR_MARK)) from None
        workflow._prepare_dag(forceall=False, ignore_incomplete=True, lock_warn_only=True)
        workflow._build_dag()
        yield [job for level in workflow.dag.toposorted() for job in level if job.shellcmd]


class Project:
    def __init__(self, folder, root=ROOT):
        self.folder, self.root = Path(folder), root
        self.folder.mkdir(parents=True, exist_ok=True)
        self.results = self.folder / "results"

    def compute(self, given, *targets):
        """Run the commands of Snakemake's jobs in this process, which saves their start-up."""
        with contextlib.chdir(self.folder), jobs(given, *targets or ["tables"]) as planned:
            for job in planned:
                words = shlex.split(job.shellcmd)
                script, *flags, _, order = words[words.index("driftcal.jobs") + 1 :]
                execute(_script(script), flags, order)
        return self

    def command(self, given, *arguments, cores=2):
        text = given if isinstance(given, str) else yaml.safe_dump(given, sort_keys=False)
        (self.folder / "study.yaml").write_text(text, encoding="utf-8")
        options = ["--configfile", "study.yaml", "-s", str(self.root / "Snakefile")]
        return [
            sys.executable,
            "-m",
            "snakemake",
            *(["--cores", str(cores)] if cores else []),
            *options,
            *arguments,
        ]

    def call(self, command, ok=True, **more):
        done = subprocess.run(
            command,
            cwd=self.folder,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=1500,
            **more,
        )
        assert (done.returncode == 0) == ok, done.stdout[-6000:]
        assert "Traceback" not in done.stdout, done.stdout[-6000:]
        return done.stdout

    def stop(self, command, by_signal, when):
        """Signal the whole command, as a terminal does, once `when()` holds. Return its output."""
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            start_new_session=True,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while not when():
            assert process.poll() is None
            time.sleep(0.1)
        os.killpg(process.pid, by_signal)
        output = process.communicate(timeout=120)[0]
        assert process.returncode != 0
        return output

    def run(self, given, *arguments, cores=2, ok=True, **more):
        """Run Snakemake, keep what it printed as `output`, and return the jobs that ran."""
        before = self.logs()
        self.output = self.call(self.command(given, *arguments, cores=cores), ok, **more)
        return {job for job, written in self.logs().items() if before.get(job) != written}

    def logs(self):
        """Jobs are named like s/fit/ease/window-2 and d/ingest."""
        return {
            "/".join(
                p
                for p in path.relative_to(self.results).with_suffix("").parts
                if p not in ("work", "logs")
            ): path.stat().st_mtime_ns
            for path in self.results.rglob("*.log")
        }

    def table(self, name, study="s"):
        return read_csv(self.results / study / "tables" / f"{name}.csv")

    def tables(self):
        found = {
            str(p.relative_to(self.results)): p.read_bytes()
            for p in self.results.glob("*/tables/*")
        }
        assert found
        return found

    def value(self, metric, study="s", **where):
        where = {"segment": "all", "reranker": "none", "metric": metric} | where
        return self.table("metrics", study).filter(**where)["mean"].item()

    def verdict(self, study="s"):
        return json.loads((self.results / study / "tables" / "verdict.json").read_text())

    def parquet(self, pattern, study="s"):
        return pl.concat(map(pl.read_parquet, sorted((self.results / study).glob(pattern))))
