"""Where driftcal meets Snakemake: how a job is started, and how one is found to be stale."""

import math
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from driftcal.files import canonical
from driftcal.install import PACKAGE, ROOT
from driftcal.jobs import stamps
from driftcal.jobs.code import LATER, code_hash
from driftcal.jobs.settings import Fitting, JobSettings, StudyJob
from driftcal.paths import STATE

SCRIPTS = ROOT / "workflow" / "scripts"


class Order(str):
    """A job's settings and the hash of its code, as the JSON that its script reads."""


def order(
    script: str,
    settings: JobSettings | Callable[[Any], JobSettings],
    skipped: tuple[str, ...] = LATER,
) -> Callable[..., Order]:
    """A rule's `settings` parameter. It takes `input` so that Snakemake does not track it."""

    def make(wildcards: Any, input: Any) -> Order:
        job = settings(wildcards) if callable(settings) else settings
        studies = (
            [job] if isinstance(job, StudyJob) else [one for _, one in getattr(job, "members", [])]
        )
        modules = [module for study in studies for module in study.protocol.modules]
        modules += [job.history[0].partition(":")[0]] if isinstance(job, Fitting) else []
        code = code_hash(SCRIPTS / f"{script}.py", tuple(modules), skipped)
        return Order(canonical(job.model_copy(update={"code": code}).dump()))

    return make


def command(script: str, uses_conda: bool) -> Callable[..., str]:
    """A rule's `script` parameter. Nothing in it makes a result stale."""
    # Otherwise glibc hands each large array back, and the next one starts with page faults.
    heap = [f"MALLOC_{name}_THRESHOLD_={2**bits}" for name, bits in (("MMAP", 25), ("TRIM", 27))]
    python = "python" if uses_conda else sys.executable
    start = python, "-P", "-m", "driftcal.jobs", str(SCRIPTS / f"{script}.py")
    line = shlex.join(["env", *heap, f"PYTHONPATH={_python_path(uses_conda)}", *start])
    return lambda wildcards, input: line


def _python_path(uses_conda: bool) -> str:
    """Jobs run the same copy of driftcal as the Snakefile did."""
    folders = [str(PACKAGE.parent)] if PACKAGE.parent.name == "src" else []
    if uses_conda and not folders:
        # The install's other packages must not shadow the environment's.
        link = STATE.absolute() / "path" / "driftcal"
        link.parent.mkdir(parents=True, exist_ok=True)
        if link.resolve() != PACKAGE.resolve():
            link.unlink(missing_ok=True)
            with suppress(FileExistsError):
                link.symlink_to(PACKAGE)
        folders = [str(link.parent)]
    return os.pathsep.join([*folders, *filter(None, [os.environ.get("PYTHONPATH")])])


def _is_ours(job: Any) -> bool:
    return str(job.rule.shellcmd).startswith("{params.script}") and isinstance(
        job.params.get("settings"), Order
    )


def follow_stamps() -> None:
    """Make the stamps, and not dates or .snakemake/, decide which of driftcal's jobs are stale.

    Snakemake has no hook between building its graph and deciding what to run, hence the wrapping.
    Other rules of a workflow that uses driftcal as a module are judged as ever.
    """
    from snakemake.dag import DAG
    from snakemake.jobs import Job

    if hasattr(DAG, "follows_stamps"):
        return
    decide, oldest_output = DAG.update_needrun, Job.output_mintime.fget

    async def update_needrun(dag: Any, *arguments: Any, **more: Any) -> None:
        waiting = (job for job in dag.jobs if not (dag.finished(job) or dag.workflow.remote_exec))
        for job in filter(_is_ours, waiting):
            if stamps.are_stale(job.output, job.params.settings, job.input):
                dag.forcefiles.update(job.output)
        await decide(dag, *arguments, **more)

    async def output_mintime(job: Any) -> float | None:
        return math.inf if _is_ours(job) else await oldest_output(job)

    DAG.update_needrun, Job.output_mintime = update_needrun, property(output_mintime)
    DAG.follows_stamps = True


def is_up_to_date(workflow: Any) -> bool:
    """False after a command that only looks, such as --list-rules or --dag."""
    return bool(workflow.scheduler and not any(workflow.dag.needrun_jobs()))


def start_afresh_if_forced(workflow: Any) -> None:
    """A forced job must not take its results from its cache."""
    asked = workflow.dag_settings
    if asked.forceall or asked.forcetargets or asked.forcerun:
        for job in filter(_is_ours, workflow.dag.needrun_jobs()):
            if cache := job.params.get("cache"):
                shutil.rmtree(cache, ignore_errors=True)
