"""The two parameters by which a rule starts its job: the command, and the job's settings.

Both are functions that take `input` without using it. Snakemake ignores changes in the value of
such a function, and that leaves it to the stamps to say what is stale.
"""

import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from driftcal.files import canonical
from driftcal.install import PACKAGE, ROOT
from driftcal.jobs.code_hashes import code_hash, hashed_modules, is_driftcal
from driftcal.jobs.settings import JobSettings
from driftcal.paths import STATE

SCRIPTS = ROOT / "workflow" / "scripts"
#: These make glibc reuse the memory of freed arrays, which saves page faults.
_HEAP_VARIABLES = (f"MALLOC_MMAP_THRESHOLD_={2**25}", f"MALLOC_TRIM_THRESHOLD_={2**27}")
#: These do that for arrays of any size. They save 4% of `blend`'s time, and take 5% more memory.
_LARGER_HEAP_VARIABLES = ("MALLOC_MMAP_MAX_=0", f"MALLOC_TRIM_THRESHOLD_={2**30}")


class SettingsJson(str):
    """A job's settings with the hash of its code. The type also marks a job as driftcal's."""


def is_ours(job: Any) -> bool:
    """Return False for the other rules of a workflow that uses driftcal as a module."""
    runs_a_script = str(job.rule.shellcmd).startswith("{params.script}")
    return runs_a_script and isinstance(job.params.get("settings"), SettingsJson)


def job_settings(
    script: str, settings: JobSettings | Callable[[Any], JobSettings]
) -> Callable[..., SettingsJson]:
    """Return a rule's parameter `settings`. The given settings may be a function of wildcards."""

    def as_json(wildcards: Any, input: Any) -> SettingsJson:
        job = settings(wildcards) if callable(settings) else settings
        path, modules = SCRIPTS / f"{script}.py", tuple(job.named_modules())
        user_modules = [name for name in hashed_modules(path, modules) if not is_driftcal(name)]
        about_code = {"code": code_hash(path, modules), "user_modules": sorted(user_modules)}
        return SettingsJson(canonical(job.model_copy(update=about_code).dump()))

    return as_json


def command(script: str, uses_conda: bool, has_small_log: bool = False) -> Callable[..., str]:
    """Return a rule's parameter `script`, which is the start of its command line.

    With `has_small_log` the job has memory to spare, and trades some of it for time.
    """
    heap_variables = _LARGER_HEAP_VARIABLES if has_small_log else _HEAP_VARIABLES
    variables = [*heap_variables, f"PYTHONPATH={_python_path(uses_conda)}"]
    python = "python" if uses_conda else sys.executable
    start = [python, "-P", "-m", "driftcal.jobs", str(SCRIPTS / f"{script}.py")]
    line = shlex.join(["env", *variables, *start])
    return lambda wildcards, input: line


def _python_path(uses_conda: bool) -> str:
    """Return the PYTHONPATH under which jobs run the same copy of driftcal as the Snakefile."""
    folders = []
    if PACKAGE.parent.name == "src":
        folders.append(str(PACKAGE.parent))
    elif uses_conda:
        # A folder with a link to driftcal alone, or the install would shadow conda's packages.
        link = STATE.absolute() / "path" / "driftcal"
        link.parent.mkdir(parents=True, exist_ok=True)
        if link.resolve() != PACKAGE.resolve():
            link.unlink(missing_ok=True)
            with suppress(FileExistsError):
                link.symlink_to(PACKAGE)
        folders.append(str(link.parent))
    if inherited := os.environ.get("PYTHONPATH"):
        folders.append(inherited)
    return os.pathsep.join(folders)
