"""`driftcal run`: Snakemake on the packaged workflow."""

import io
import re
import shlex
import sys
import tempfile
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from driftcal.config.root import read
from driftcal.errors import DriftcalError
from driftcal.install import ROOT, snakefile
from driftcal.jobs import ending
from driftcal.paths import RESULTS

_LOCKS = Path(".snakemake", "locks")


def run(arguments: list[str], slurm: bool) -> None:
    from snakemake.cli import args_to_api

    named = arguments[:1] if arguments and _is_config(arguments[0]) else []
    parser, given = _parsed(named, arguments[len(named) :], slurm)
    _check(given)
    was_locked = any(_LOCKS.glob("*"))
    if args_to_api(given, parser):
        print(ending.unshown() if not given.dryrun else "", end="")
        return
    if was_locked:
        print(
            "\nThis folder is locked, by a run that is still going or by one that was killed. "
            "If none is going, remove the lock with\n\n"
            f"    {shlex.join(['driftcal', 'run', *named, '--unlock'])}\n\n"
            "and run again. Finished work is kept.",
            file=sys.stderr,
        )
    sys.exit(1)


def _is_config(argument: str) -> bool:
    path = Path(argument)
    is_target = argument.startswith("-") or path.parts[:1] == ("results",)
    return not is_target and (path.suffix.lower() in (".yaml", ".yml", ".json") or path.is_file())


def _parsed(named: list[str], rest: list[str], slurm: bool) -> tuple[Any, Any]:
    from snakemake.cli import parse_args
    from snakemake.exceptions import CliException
    from snakemake_interface_common.exceptions import WorkflowError

    options = ["--snakefile", snakefile()]
    config = Path(named[0] if named else "config.yaml")
    if not any(argument.startswith("--configfile") for argument in rest):
        if named or config.exists():
            options = ["--configfile", str(config), *options]
        else:
            print(
                "No config.yaml here, so this is the demo. `driftcal init LOG` writes one.",
                file=sys.stderr,
            )
    if slurm:
        options = ["--profile", str(ROOT / "profiles" / "slurm"), *options]
    elif not any(re.match(r"-[cje]|--(cores|jobs|profile|executor)", one) for one in rest):
        options = ["--cores", "all", *options]
    said = io.StringIO()
    try:
        with redirect_stderr(said):  # It tells of the default profile at every run.
            parser, given = parse_args([*options, *rest])
    except SystemExit:
        raise DriftcalError(said.getvalue().rpartition("error: ")[2].strip()) from None
    except (WorkflowError, CliException, OSError) as error:
        raise DriftcalError(str(error)) from None
    is_local = given.executor in (None, "local")
    wants_details = given.dryrun or given.verbose or given.printshellcmds or given.quiet is not None
    if is_local and not (wants_details or given.logger):
        given.logger = ["driftcal"]
    return parser, given


def _check(given: Any) -> None:
    """Snakemake would answer each of these with a traceback."""
    from snakemake.cli import parse_config

    for path in given.configfile or []:
        read(Path(path))
    for entry in given.config or []:
        try:
            parse_config([entry])
        except ValueError:
            raise DriftcalError(
                f"cannot use --config {entry}. It takes a top-level key and a YAML value, as in "
                "--config 'studies={NAME: {top_k: 5}}'"
            ) from None
    folder = Path(given.directory or ".")
    for place in (folder, folder / ".snakemake", *(() if given.dryrun else (folder / RESULTS,))):
        try:
            if place.exists():
                tempfile.TemporaryFile(dir=place).close()
        except OSError as error:
            raise DriftcalError(
                f"cannot write to {place.absolute()}: {error.strerror}. Run in a folder of your own"
            ) from None
