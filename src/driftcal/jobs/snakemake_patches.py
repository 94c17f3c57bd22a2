"""The few places where driftcal changes what Snakemake does, all of them for its own jobs alone.

Snakemake's public interface cannot do these things:

- It decides what is stale by dates and by .snakemake/, where driftcal goes by stamps. It has no
  hook between building its graph and deciding what to run.
- It deletes a job's outputs before the job starts, and again if it fails. Its `update` flag
  restores a copy instead, but on a cluster each job passes through several Snakemake processes.
  The first of them uses that copy up, and the next one deletes the file.
- It fails a job whose input is dated ahead of the clock.
- It starts a process for every job. Its groups of jobs hold only on a cluster.

So some of its methods are wrapped. pyproject.toml allows only the version that is tested, and
`install` stops if the methods are not as expected.
"""

import inspect
import math
import os
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

import snakemake
from snakemake.dag import DAG
from snakemake.executors.local import Executor
from snakemake.jobs import Job
from snakemake.scheduling.job_scheduler import JobScheduler

from driftcal.errors import ERROR_MARK, DriftcalError
from driftcal.jobs import batches, stamps
from driftcal.jobs.commands import is_ours
from driftcal.paths import is_public

TESTED_VERSION = "9.27.2"
#: Each method that is wrapped, with its parameters.
_WRAPPED_COROUTINES = {
    (DAG, "update_needrun"): ["self", "create_inventory"],
    (DAG, "check_output_mtime"): ["self", "job", "expanded_output"],
    (Job, "output_mintime"): ["self"],
    (Job, "remove_existing_output"): ["self"],
    (Job, "cleanup"): ["self", "skip_outputs"],
}
_WRAPPED = _WRAPPED_COROUTINES | {
    (JobScheduler, "job_selector"): ["self", "jobs"],
    (JobScheduler, "_free_resources"): ["self", "job"],
    (Executor, "run_single_job"): ["self", "job"],
}
#: The attributes of the graph that are read or changed.
_USED = {"forcefiles", "forcerules", "targetfiles"}
_originals: dict[str, Any] = {}


def install() -> None:
    """Wrap Snakemake's methods, once in a process."""
    if _originals:
        return
    _originals.update(_expected_methods())
    DAG.update_needrun = _update_needrun
    DAG.check_output_mtime = _check_output_mtime
    Job.output_mintime = property(_output_mintime)
    Job.remove_existing_output = _remove_existing_output
    Job.cleanup = _cleanup
    JobScheduler.job_selector = _job_selector
    JobScheduler._free_resources = _free_resources
    Executor.run_single_job = _run_single_job


def _expected_methods() -> dict[str, Any]:
    """Snakemake's own methods by name, or an error if one is not as in the tested version."""
    methods, differing = {}, sorted(_USED - set(inspect.signature(DAG).parameters))
    for (owner, name), parameters in _WRAPPED.items():
        found = getattr(owner, name, None)
        methods[name] = method = found.fget if isinstance(found, property) else found
        if not (
            inspect.isfunction(method)
            and inspect.iscoroutinefunction(method) == ((owner, name) in _WRAPPED_COROUTINES)
            and list(inspect.signature(method).parameters) == parameters
        ):
            differing.append(f"{owner.__name__}.{name}")
    if differing:
        raise DriftcalError(
            f"Snakemake {snakemake.__version__} differs from the version that driftcal is tested "
            f"with, in {', '.join(differing)}. Run: pip install snakemake=={TESTED_VERSION}"
        )
    return methods


def _is_forced(job: Any) -> bool:
    """Return whether the user forced this very job. A cluster's worker forces every job."""
    dag, asked = job.dag, job.dag.workflow.dag_settings
    if dag.workflow.remote_exec:
        return False
    # `dag.forcefiles` will not do here, since it also holds the stale and the interrupted files.
    named = set(map(os.path.relpath, asked.forcerun))
    if asked.forcetargets:
        named |= set(dag.targetfiles)
    return job.rule in dag.forcerules or not named.isdisjoint(job.output)


async def _update_needrun(dag: Any, create_inventory: bool = False) -> None:
    """Force the jobs that their stamps show to be stale, before Snakemake decides what to run."""
    workflow = dag.workflow
    waiting = [job for job in dag.jobs if is_ours(job) and not dag.finished(job)]
    if not workflow.remote_exec:  # On a cluster's node, the job to run is already decided.
        for job in waiting:
            files = [output for output in job.output if not output.is_directory]
            if stamps.are_stale(files, job.params.settings, job.input):
                dag.forcefiles.update(files)
    await _originals["update_needrun"](dag, create_inventory)
    due = [job for job in waiting if dag.needrun(job)]
    if due and workflow.touch:
        sys.exit(
            f"{ERROR_MARK}--touch cannot make results count as current, because driftcal goes by "
            "content and not by dates. Run without it"
        )
    # There is no executor where the graph is only looked at.
    if workflow.executor_plugin and workflow.local_exec and not workflow.remote_exec:
        _limit_gpu_jobs(workflow, due)


def _limit_gpu_jobs(workflow: Any, jobs: list[Any]) -> None:
    """Every job takes the first GPU, and Snakemake ignores a resource that has no limit."""
    if "gpu" not in workflow.global_resources and any(job.resources.get("gpu") for job in jobs):
        workflow.register_resource("gpu", 1)


async def _output_mintime(job: Any) -> float | None:
    """Report our outputs as newer than any input, so that dates rerun nothing."""
    return math.inf if is_ours(job) else await _originals["output_mintime"](job)


async def _check_output_mtime(dag: Any, job: Any, expanded_output: list[Any]) -> None:
    if not is_ours(job):
        await _originals["check_output_mtime"](dag, job, expanded_output)


async def _remove_existing_output(job: Any) -> None:
    """Before a job starts, its public files stay. So does its cache, unless it is forced."""
    if not is_ours(job):
        await _originals["remove_existing_output"](job)
        return
    for file in (*job.output, *job.log):
        if file.is_directory:  # The only folder among a job's outputs is its cache.
            if _is_forced(job):
                shutil.rmtree(file, ignore_errors=True)
                # The job downstream of a part has the part's old results too.
                if downstream_cache := job.params.get("downstream_cache"):
                    shutil.rmtree(downstream_cache, ignore_errors=True)
        elif not is_public(file):
            Path(file).unlink(missing_ok=True)


async def _cleanup(job: Any, skip_outputs: Any) -> None:
    """After a job has failed, its public files and its cache stay."""
    if is_ours(job):
        kept = [output for output in job.output if output.is_directory or is_public(output)]
        skip_outputs = [*skip_outputs, *kept]
    await _originals["cleanup"](job, skip_outputs)


def _job_selector(scheduler: Any, jobs: Any) -> Any:
    """In a local run, short jobs are selected in batches."""
    selector = partial(_originals["job_selector"], scheduler)
    if scheduler.workflow.remote_exec or type(scheduler._executor) is not Executor:
        return selector(jobs)
    limited = [name for name in scheduler.global_resources if not name.startswith("_")]
    return batches.select(jobs, limited, selector)


def _run_single_job(executor: Any, job: Any) -> Any:
    return batches.submit(job, executor) or _originals["run_single_job"](executor, job)


def _free_resources(scheduler: Any, job: Any) -> None:
    if batches.leave(job):
        _originals["_free_resources"](scheduler, job)
