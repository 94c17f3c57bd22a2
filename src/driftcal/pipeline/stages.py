"""A plan's jobs in the form that rules ask for: functions of the wildcards."""

import os
import re
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import driftcal
from driftcal.config.grids import points
from driftcal.files import canonical
from driftcal.models.registry import MODELS
from driftcal.pipeline import resources
from driftcal.pipeline.code import code_hash
from driftcal.pipeline.plan import Plan
from driftcal.pipeline.planned import Planned
from driftcal.pipeline.preflight import STATE

_WILDCARDS = (
    "source",
    "file",
    "dataset",
    "study",
    "model",
    "history",
    "fold",
    "length",
    "period",
    "name",
)
_LISTED_FILES = 100
_GROUPS = {
    **dict.fromkeys(("window", "sample", "period", "splits"), "samples"),
    **dict.fromkeys(("tune", "evaluate", "ranks"), "fits"),
    **dict.fromkeys(("tables", "manifest", "figures", "report"), "summaries"),
}


def script_name(stage: str) -> str:
    return "sample" if stage == "window" else stage


@dataclass
class Site:
    """Where and how the workflow runs. None of it makes a result stale."""

    scripts: Path
    #: The cores that jobs share, or 1 on a cluster, where each job has its own.
    cores: int
    uses_conda: bool
    #: Snakemake's mark for an input whose age is ignored.
    ancient: Callable[[str], Any]

    def python_path(self) -> str:
        """Jobs run the same copy of driftcal as the Snakefile did."""
        package = Path(driftcal.__file__).parent
        folders = [str(package.parent)] if package.parent.name == "src" else []
        if self.uses_conda and not folders:
            # The install's other packages must not shadow the environment's.
            link = STATE.absolute() / "path" / "driftcal"
            link.parent.mkdir(parents=True, exist_ok=True)
            if link.resolve() != package.resolve():
                link.unlink(missing_ok=True)
                with suppress(FileExistsError):
                    link.symlink_to(package)
            folders = [str(link.parent)]
        return os.pathsep.join([*folders, *filter(None, [os.environ.get("PYTHONPATH")])])


@dataclass
class Stage:
    """Snakemake tracks `spec`. It does not track `launch`, which takes `threads`."""

    plan: Plan
    site: Site
    name: str
    #: For a rule that serves one study, and so has no wildcards.
    study: str | None = None

    def job(self, wildcards: Any) -> Planned:
        given = {"study": self.study} if self.study else dict(wildcards.items())
        return self.plan.jobs[self.name][tuple(given[name] for name in _WILDCARDS if name in given)]

    @property
    def owners(self) -> str:
        """A pattern for the studies or datasets that have this stage."""
        return "|".join(map(re.escape, self.plan.names(self.name))) or "(?!)"

    @property
    def files(self) -> str:
        """A pattern for the files that are still to be downloaded."""
        return "|".join(re.escape(key[-1]) for key in self.plan.jobs.get(self.name, {})) or "(?!)"

    @property
    def outputs(self) -> list[str]:
        return list(map(str, self.job(None).outputs))

    @property
    def script(self) -> Path:
        return self.site.scripts / f"{script_name(self.name)}.py"

    def inputs(self, wildcards: Any) -> list[Any]:
        job = self.job(wildcards)
        # Snakemake would take braces in a file's name for a wildcard.
        hashed = [
            str(path) for path in job.hashed[:_LISTED_FILES] if not set("{}") & set(str(path))
        ]
        return [*map(str, job.inputs), *map(self.site.ancient, hashed)]

    def spec(self, wildcards: Any) -> str:
        job = self.job(wildcards)
        return canonical(job.spec | {"code": code_hash(self.script, job.modules)})

    def launch(self, wildcards: Any, threads: int) -> str:
        is_own = all(grid.type in MODELS for grid in self.job(wildcards).models.values())
        algebra = ("OMP", "OPENBLAS", "MKL")
        variables = {
            # BLAS on several threads sums in another order, which would change the tables.
            **{f"{library}_NUM_THREADS": 1 if is_own else threads for library in algebra},
            "POLARS_MAX_THREADS": threads,
            "NUMBA_NUM_THREADS": threads,
            "PYTHONPATH": self.site.python_path(),
        }
        python = "python" if self.site.uses_conda else sys.executable
        limits = "--threads", threads, "--memory-gb", self.plan.config.limits.memory_gb
        words = (
            "env",
            *(f"{k}={v}" for k, v in variables.items()),
            python,
            "-P",
            self.script,
            *limits,
        )
        return shlex.join(map(str, words))

    def threads(self, wildcards: Any) -> int:
        """Cores that would otherwise be idle go to grid points."""
        grids = list(self.job(wildcards).models.values())
        if stated := [grid.resources.threads for grid in grids if grid.resources.threads]:
            return max(stated)
        if self.name in ("ingest", "timeline"):
            return min(4, max(1, self.site.cores // len(self.plan.jobs[self.name])))
        if self.name != "tune" or not resources.is_threaded(grids[0]):
            return 1
        rivals = sum(job.spec["type"] == grids[0].type for job in self.plan.jobs["tune"].values())
        return max(1, min(self.site.cores // rivals, len(points(grids[0].grid))))

    def mem_mb(self, wildcards: Any, input: Any, threads: int, attempt: int) -> int:
        """`input` makes Snakemake ask again once the input files exist."""
        return resources.mem_mb(self.name, self.job(wildcards), threads) << (attempt - 1)

    def runtime(self, wildcards: Any, input: Any, attempt: int) -> int:
        return resources.runtime(self.name, self.job(wildcards)) << (attempt - 1)

    def gpu(self, wildcards: Any, input: Any) -> int:
        return resources.gpu(self.name, self.job(wildcards))

    def group(self, wildcards: Any) -> str | None:
        """On a cluster, short jobs of one kind share a submission."""
        return _GROUPS[self.name] if resources.is_quick(self.job(wildcards)) else None
