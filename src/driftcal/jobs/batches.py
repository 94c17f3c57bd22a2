"""Short jobs that are ready together share one process, since starting Python takes a second.

To Snakemake they stay separate jobs, each with its own log, stamp and success or failure. So what
is stale still reruns alone. Only the scheduling differs: a batch holds the cores of one job, and
its jobs run one after another. `snakemake_patches` calls the three functions at the end.
"""

import json
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from snakemake.exceptions import SpawnedJobError

from driftcal.jobs.commands import is_ours
from driftcal.jobs.runner import BATCH_FLAG, SUCCEEDED

#: The limit on the sum of the jobs' resource `estimated_seconds`. That is the cautious figure
#: behind a request for time, and it is 20 to 50 times what a job takes on a recent CPU.
_MOST_ESTIMATED_SECONDS = 500
_MOST_JOBS = 32


class JobCommand(NamedTuple):
    """The parts of a job's shell command: PYTHON SCRIPT FLAGS <<< SETTINGS."""

    #: It sets the environment's variables, and starts the module `driftcal.jobs`.
    python: tuple[str, ...]
    script: str
    flags: list[str]
    settings_json: str

    @classmethod
    def of(cls, job: Any) -> "JobCommand":
        start = shlex.split(job.params.script)
        *flags, _, settings_json = shlex.split(job.shellcmd)[len(start) :]
        return cls(tuple(start[:-1]), start[-1], flags, settings_json)


@dataclass
class Batch:
    #: From the shortest to the longest. The last one holds the cores for them all.
    jobs: list[Any]
    #: By job, what tells Snakemake that it has ended.
    futures: dict[Any, Future[None]] = field(default_factory=dict)

    def run(self) -> None:
        outcomes: list[bool] = []
        try:
            outcomes += run_in_one_process([JobCommand.of(job) for job in self.jobs])
        finally:
            # If the process was killed, the jobs that it did not finish have failed.
            for number, job in enumerate(self.jobs):
                if number < len(outcomes) and outcomes[number]:
                    self.futures[job].set_result(None)
                else:
                    self.futures[job].set_exception(SpawnedJobError())


def run_in_one_process(commands: list[JobCommand]) -> list[bool]:
    """Run the jobs, and return whether each succeeded, as far as the process came."""
    jobs = json.dumps([[job.script, job.flags, job.settings_json] for job in commands])
    scripts = sorted({job.script for job in commands})
    start = [*commands[0].python, *scripts, BATCH_FLAG]
    process = subprocess.run(start, input=jobs, stdout=subprocess.PIPE, text=True, check=False)
    return [line == SUCCEEDED for line in process.stdout.splitlines()]


def _can_share(job: Any) -> bool:
    """Return whether it is a short job that needs nothing of Snakemake but its shell command."""
    if job.is_group() or not is_ours(job) or job.resources.get("estimated_seconds") is None:
        return False
    has_own_environment = job.dag.workflow.deployment_settings.deployment_method  # Such as conda.
    is_watched = job.benchmark or job.is_shadow
    # What a user's module imports is recorded for each job, which takes a process of its own.
    runs_users_code = json.loads(job.params.settings)["user_modules"]
    uses_one_core = job.threads == 1 and not job.resources.get("gpu")
    return uses_one_core and not (has_own_environment or is_watched or runs_users_code)


def _within_limits(jobs: list[Any]) -> Iterator[list[Any]]:
    batch: list[Any] = []
    for job in sorted(jobs, key=lambda job: (job.resources.estimated_seconds, job.log[0])):
        seconds = sum(member.resources.estimated_seconds for member in (*batch, job))
        if batch and (seconds > _MOST_ESTIMATED_SECONDS or len(batch) == _MOST_JOBS):
            yield batch
            batch = []
        batch.append(job)
    yield batch


#: The batch of each job that has been selected with others, until the job's cores are freed.
_batch_of: dict[Any, Batch] = {}


def select(
    ready: Iterable[Any], limited: list[str], selector: Callable[[set[Any]], Any]
) -> set[Any]:
    """Return the jobs to start. Snakemake's `selector` sees only the last job of each batch.

    `limited` names the resources of which the run has a limited amount, such as memory.
    """
    alike, batches = defaultdict(list), []
    for job in ready:
        if _can_share(job):
            needs = [job.scheduler_resources.get(name) for name in limited]
            python_with_variables, _, _ = job.params.script.partition(" -m ")
            alike[python_with_variables, *needs].append(job)
        else:
            batches.append([job])
    batches += [batch for jobs in alike.values() for batch in _within_limits(jobs)]
    by_last_job = {batch[-1]: batch for batch in batches}
    selected = [by_last_job[job] for job in selector(set(by_last_job))]
    for jobs in selected:
        if len(jobs) > 1:
            _batch_of.update(dict.fromkeys(jobs, Batch(jobs)))
    return {job for jobs in selected for job in jobs}


def submit(job: Any, executor: Any) -> Future[None] | None:
    """Return the future of a job in a batch, or else None. A batch starts once it has them all."""
    batch = _batch_of.get(job)
    if batch is None:
        return None
    executor.workflow.async_run(job.prepare())
    batch.futures[job] = Future()
    if len(batch.futures) == len(batch.jobs):
        executor.pool.submit(batch.run)
    return batch.futures[job]


def leave(ended_job: Any) -> bool:
    """Take a job that has ended out of any batch. Return whether it held cores of its own."""
    batch = _batch_of.pop(ended_job, None)
    return batch is None or ended_job is batch.jobs[-1]
