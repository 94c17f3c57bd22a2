"""`driftcal run`: Snakemake on the packaged workflow."""

import io
import os
import re
import shlex
import sys
import tempfile
from contextlib import chdir, redirect_stderr
from pathlib import Path
from typing import Any

import platformdirs

from driftcal.config.root import read
from driftcal.errors import DriftcalError
from driftcal.install import ROOT, snakefile
from driftcal.jobs import final_message, interruption
from driftcal.paths import RESULTS, STATE

_LOCKS = Path(".snakemake", "locks")


def run(arguments: list[str], slurm: bool) -> None:
    try:
        _run(arguments, slurm)
    except KeyboardInterrupt:
        print(interruption.MESSAGE, file=sys.stderr)
        raise


def _run(arguments: list[str], slurm: bool) -> None:
    from snakemake.cli import args_to_api

    named = arguments[:1] if arguments and _is_config(arguments[0]) else []
    parser, given = _parsed(arguments[len(named) :], slurm)
    folder = Path(given.directory or ".")
    given.configfile = given.configfile or _configfiles(named, folder)
    try:
        _check(given, folder)
    except DriftcalError as error:
        raise DriftcalError(final_message.refusal(str(error), folder)) from None
    _find_a_cache_folder(folder)
    was_locked = any((folder / _LOCKS).glob("*"))
    if args_to_api(given, parser):
        if not given.dryrun:
            with chdir(folder):
                print(final_message.unshown(), end="")
        return
    if interruption.pressed.is_set():
        sys.exit(130)
    if was_locked:
        elsewhere = ["--directory", str(folder)] if given.directory else []
        print(
            "\nThis folder is locked, by a run that is still going or by one that was killed. "
            "If none is going, remove the lock with\n\n"
            f"    {shlex.join(['driftcal', 'run', *named, '--unlock', *elsewhere])}\n\n"
            "and run again. Finished work is kept.",
            file=sys.stderr,
        )
    sys.exit(1)


def _is_config(argument: str) -> bool:
    path = Path(argument)
    is_target = argument.startswith("-") or path.parts[:1] == ("results",)
    return not is_target and (path.suffix.lower() in (".yaml", ".yml", ".json") or path.is_file())


def _configfiles(named: list[str], folder: Path) -> list[Path]:
    """The config that was named, or else that of the folder to run in. The demo has none."""
    config = Path(named[0]) if named else folder / "config.yaml"
    if named or config.exists():
        return [config]
    print(
        f"No {config} here, so this is the demo. `driftcal init LOG` writes one.", file=sys.stderr
    )
    return []


def _parsed(rest: list[str], slurm: bool) -> tuple[Any, Any]:
    from snakemake.cli import parse_args
    from snakemake.exceptions import CliException
    from snakemake_interface_common.exceptions import WorkflowError

    options = ["--snakefile", snakefile()]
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
    if is_local and not (wants_details or given.delete_all_output or given.logger):
        given.logger = ["driftcal"]
    return parser, given


def _check(given: Any, folder: Path) -> None:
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
    for place in (folder, folder / ".snakemake", *(() if given.dryrun else (folder / RESULTS,))):
        try:
            if place.exists():
                tempfile.TemporaryFile(dir=place).close()
        except OSError as error:
            raise DriftcalError(
                f"cannot write to {place.absolute()}: {error.strerror}. Run in a folder of your own"
            ) from None


def _find_a_cache_folder(folder: Path) -> None:
    """Snakemake stops if it cannot write to the user's cache, as in some containers."""
    usual = platformdirs.user_cache_path("snakemake")
    try:
        usual.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=usual).close()
    except OSError:
        os.environ["XDG_CACHE_HOME"] = str((folder / STATE / "cache").absolute())
