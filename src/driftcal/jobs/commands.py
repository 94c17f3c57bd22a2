"""How Snakemake starts a job: its command, its settings and the hash of its code."""

import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from driftcal.files import canonical
from driftcal.install import PACKAGE, ROOT
from driftcal.jobs.code_hashes import LATER, code_hash, hashed_modules, is_driftcal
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
    """A rule's `settings` parameter. The code hash leaves out the packages in `skipped`.

    The function takes `input` only because Snakemake then ignores changes in its value, which the
    stamps follow instead.
    """

    def make(wildcards: Any, input: Any) -> Order:
        job = settings(wildcards) if callable(settings) else settings
        studies = (
            [job] if isinstance(job, StudyJob) else [one for _, one in getattr(job, "members", [])]
        )
        modules = [module for study in studies for module in study.protocol.modules]
        modules += [job.history[0].partition(":")[0]] if isinstance(job, Fitting) else []
        sources = SCRIPTS / f"{script}.py", tuple(modules), skipped
        own = [name for name in hashed_modules(*sources) if not is_driftcal(name)]
        update = {"code": code_hash(*sources), "own_modules": sorted(own)}
        return Order(canonical(job.model_copy(update=update).dump()))

    return make


def command(script: str, uses_conda: bool) -> Callable[..., str]:
    """A rule's `script` parameter. Nothing in it makes a result stale."""
    # Higher thresholds make glibc reuse the memory of freed arrays, which saves page faults.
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


def is_up_to_date(workflow: Any) -> bool:
    """False after a command that only looks, such as --list-rules or --dag."""
    return bool(workflow.scheduler and not any(workflow.dag.needrun_jobs()))
