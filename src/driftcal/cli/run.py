"""`driftcal run`: Snakemake on the packaged workflow."""

import os
import re
import shlex
import sys
from pathlib import Path

from driftcal.config.root import read, validate
from driftcal.install import ROOT, snakefile
from driftcal.pipeline import messages
from driftcal.pipeline.job import RELAYED
from driftcal.pipeline.plan import Plan

_LOCKS = Path(".snakemake", "locks")


def run(arguments: list[str], slurm: bool) -> None:
    from snakemake.cli import main as snakemake

    named = arguments[:1] if arguments and _is_config(arguments[0]) else []
    rest = arguments[len(named) :]
    options = ["--snakefile", snakefile()]
    config = Path(named[0] if named else "config.yaml")
    if not any(argument.startswith("--configfile") for argument in rest):
        if named or config.exists():
            read(config)  # Snakemake's own message about broken YAML does not say where.
            options = ["--configfile", str(config), *options]
        else:
            print(
                "No config.yaml here, so this is the demo. `driftcal init LOG` writes one.",
                file=sys.stderr,
            )
    if slurm:
        options = ["--profile", str(ROOT / "profiles" / "slurm"), *options]
    elif not any(
        re.match(r"-[cje]|--(cores|jobs|profile|executor)", argument) for argument in rest
    ):
        options = ["--cores", "all", *options]
    was_locked = any(_LOCKS.glob("*"))
    try:
        snakemake([*options, *rest])
    except SystemExit as end:
        if end.code == 0 and not rest and RELAYED not in os.environ:
            # No job started, and so the workflow's own hooks have shown nothing.
            plan = Plan(validate(read(config if config.exists() else ROOT / "config.yaml")))
            print(messages.findings(plan, plan.everything))
        if end.code == 1 and was_locked:
            print(
                "\nThis folder is locked, by a run that is still going or by one that was killed. "
                "If none is going, remove the lock with\n\n"
                f"    {shlex.join(['driftcal', 'run', *named, '--unlock'])}\n\n"
                "and run again. Finished work is kept.",
                file=sys.stderr,
            )
        raise


def _is_config(argument: str) -> bool:
    path = Path(argument)
    is_target = argument.startswith("-") or path.parts[:1] == ("results",)
    return not is_target and (path.suffix.lower() in (".yaml", ".yml", ".json") or path.is_file())
