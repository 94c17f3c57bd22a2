"""A user's folder, and three ways to run the workflow in it. Use the first that shows the thing.

- `compute` calls the script of every job that the targets need. It is for tests of the results.
- `run_in_process` runs Snakemake and its jobs in this process. It shows what reruns, what a flag
  does, and what a failure leaves behind.
- `run` starts Snakemake as users do, which costs two seconds and one more for each job. It is for
  what takes processes: signals, exit codes, the terminal, and several cores.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import snakemake.cli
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
from support import in_process

ROOT = Path(__file__).parents[2]
RUN = [sys.executable, "-m", "driftcal", "run"]
SNAKEMAKE = [sys.executable, "-m", "snakemake"]
#: The settings of a synthetic log, in which tastes switch after four of its eight days.
SMALL = {"users": 120, "items": 80, "categories": 6, "interactions": 3000, "days": 8, "switch": 4}
#: Add this to a config whose figures nobody looks at.
LOW_DPI = {"figures": {"dpi": 50}}


def config(dataset=None, **study):
    """One study named `s` of one dataset named `d`, by default a small synthetic one."""
    study = {"dataset": "d", "protocol": "forward", "models": {"popularity": {}}} | study
    if study["protocol"] in ("forward", "in_window"):
        study.setdefault("windows", {"size": "1d", "lengths": [2]})
    return {"datasets": {"d": dataset or {"synthetic": dict(SMALL)}}, "studies": {"s": study}}


@contextlib.contextmanager
def jobs(given, *targets):
    """Yield Snakemake's jobs for a config, stale or not, each after those that it depends on."""
    quiet = OutputSettings(quiet={Quietness.ALL}, enable_file_logging=False)
    settings = ConfigSettings(config=json.loads(json.dumps(given, default=str)))
    with in_process.quick_planning(), SnakemakeApi(quiet) as api:
        try:
            workflow_api = api.workflow(
                ResourceSettings(cores=1), settings, snakefile=ROOT / "Snakefile"
            )
            workflow_api.dag(DAGSettings(targets=frozenset(targets)))
            workflow = workflow_api._workflow
        except SystemExit as refusal:
            raise DriftcalError(str(refusal).removeprefix(ERROR_MARK)) from None
        workflow._prepare_dag(forceall=False, ignore_incomplete=True, lock_warn_only=True)
        workflow._build_dag()
        # Snakemake lists independent jobs in an order that differs between runs.
        levels = [sorted(level, key=_rule_and_wildcards) for level in workflow.dag.toposorted()]
        yield [job for level in levels for job in level if job.shellcmd]


def _rule_and_wildcards(job):
    return job.name, list(job.wildcards)


def _checked(printed, succeeded, should_succeed):
    assert succeeded == should_succeed, printed[-6000:]
    assert "Traceback" not in printed, printed[-6000:]
    return printed


class Project:
    def __init__(self, folder, root=ROOT):
        """`root` is the copy of driftcal whose Snakefile `run` starts."""
        self.folder, self.root = Path(folder), root
        self.folder.mkdir(parents=True, exist_ok=True)
        self.results = self.folder / "results"

    # Running the workflow. `given` is a config, and `ok` says whether the run should succeed.

    def compute(self, given, *targets):
        """Make the targets, by default `tables`. A job that fails raises its error here."""
        with contextlib.chdir(self.folder), jobs(given, *targets or ["tables"]) as planned:
            for command in map(in_process.JobCommand.of, planned):
                execute(in_process.main_of(command), command.flags, command.settings_json)
        return self

    def run_in_process(self, given, *arguments, cores=1, ok=True):
        """Do what `run` does, without starting a process."""
        before = self.logs()
        options = self.command(given, *arguments, cores=cores)[len(SNAKEMAKE) :]
        self.output = self.call_in_process(snakemake.cli.main, options, ok)
        return self._jobs_since(before)

    def run(self, given, *arguments, cores=2, ok=True, **more):
        """Run Snakemake, keep what it printed as `output`, and return the jobs that ran."""
        before = self.logs()
        self.output = self.call(self.command(given, *arguments, cores=cores), ok, **more)
        return self._jobs_since(before)

    def command(self, given, *arguments, cores=2):
        """Write the config, given as a dict or as text, and return the command that runs it."""
        text = given if isinstance(given, str) else yaml.safe_dump(given, sort_keys=False)
        (self.folder / "study.yaml").write_text(text, encoding="utf-8")
        options = ["--configfile", "study.yaml", "-s", str(self.root / "Snakefile")]
        if cores:
            options = ["--cores", str(cores), *options]
        return [*SNAKEMAKE, *options, *arguments]

    def call(self, command, ok=True, **more):
        """Run any command in the folder, and return what it printed."""
        process = subprocess.run(
            command,
            cwd=self.folder,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=1500,
            **more,
        )
        return _checked(process.stdout, process.returncode == 0, should_succeed=ok)

    def call_in_process(self, main, arguments, ok=True):
        """Call the `main` of Snakemake or of driftcal in the folder, and return what it printed."""
        succeeded, printed = in_process.call(main, list(map(str, arguments)), self.folder)
        return _checked(printed, succeeded, should_succeed=ok)

    def stop(self, command, by_signal, when, send=os.killpg):
        """Signal a command once `when()` holds, and return its output.

        By default all its processes get the signal, as they do from a terminal.
        """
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
        send(process.pid, by_signal)
        output = process.communicate(timeout=120)[0]
        assert process.returncode != 0
        return output

    def logs(self):
        """Return when each job last wrote its log, by names like d/ingest and s/fit/ease/all."""
        written = {}
        for log in self.results.rglob("*.log"):
            parts = log.relative_to(self.results).with_suffix("").parts
            job = "/".join(part for part in parts if part not in ("work", "logs"))
            written[job] = log.stat().st_mtime_ns
        return written

    def _jobs_since(self, earlier_logs):
        return {job for job, written in self.logs().items() if earlier_logs.get(job) != written}

    # Reading the results.

    def table(self, name, study="s"):
        return read_csv(self.results / study / "tables" / f"{name}.csv")

    def tables(self):
        """Return the bytes of every table of every study, by its path."""
        paths = list(self.results.glob("*/tables/*"))
        assert paths
        return {str(path.relative_to(self.results)): path.read_bytes() for path in paths}

    def value(self, metric, study="s", **where):
        """Return one mean in metrics.csv, by default that of all users and with no re-ranker."""
        where = {"segment": "all", "reranker": "none", "metric": metric} | where
        return self.table("metrics", study).filter(**where)["mean"].item()

    def verdict(self, study="s"):
        return json.loads((self.results / study / "tables" / "verdict.json").read_text())

    def parquet(self, pattern, study="s"):
        """Return the rows of all of a study's Parquet files that match the pattern."""
        return pl.concat(map(pl.read_parquet, sorted((self.results / study).glob(pattern))))
