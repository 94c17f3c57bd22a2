"""`driftcal run`: Snakemake on the packaged workflow, in this process."""

import io
import os
import re
import shlex
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from contextlib import chdir, redirect_stderr
from pathlib import Path

import platformdirs

from driftcal.config.root import read
from driftcal.errors import INTERRUPTED_STATUS, DriftcalError
from driftcal.install import ROOT, snakefile
from driftcal.jobs import final_message, interruption
from driftcal.paths import RESULTS, STATE

_LOCKS = Path(".snakemake", "locks")
#: Snakemake's options that say how many jobs run, or where.
_EXECUTION_OPTION = re.compile(r"-[cje]|--(cores|jobs|profile|executor)")


def run(arguments: list[str], slurm: bool) -> None:
    """Run the workflow. The first argument may be a config, and the others are Snakemake's."""
    try:
        _run(arguments, slurm)
    except KeyboardInterrupt:
        print(interruption.MESSAGE, file=sys.stderr)
        raise


def _run(arguments: list[str], slurm: bool) -> None:
    from snakemake.cli import args_to_api

    config = None
    if arguments and _is_config(arguments[0]):
        config, *arguments = arguments
    parser, options = _parse(arguments, slurm)
    folder = Path(options.directory or ".")
    options.configfile = options.configfile or _config_files(config, folder)
    try:
        _check_config(options)
        _check_writable(folder, options.dryrun)
    except DriftcalError as error:
        raise DriftcalError(final_message.refusal(str(error), folder)) from None
    _ensure_writable_cache(folder)

    was_locked = any((folder / _LOCKS).glob("*"))
    succeeded = args_to_api(options, parser)
    if succeeded:
        if not options.dryrun:
            with chdir(folder):
                print(final_message.unshown(), end="")
        return
    if interruption.pressed.is_set():
        sys.exit(INTERRUPTED_STATUS)
    if was_locked:
        print(_unlock_advice(config, options.directory), file=sys.stderr)
    sys.exit(1)


def _is_config(argument: str) -> bool:
    """Return whether the first argument names a config, and not an option or a target."""
    path = Path(argument)
    if argument.startswith("-") or path.parts[:1] == RESULTS.parts:
        return False
    return path.suffix.lower() in (".yaml", ".yml", ".json") or path.is_file()


def _config_files(named: str | None, folder: Path) -> list[Path]:
    """Return the config that was named, or else that of the folder to run in. The demo has none."""
    if named is not None:
        return [Path(named)]
    config = folder / "config.yaml"
    if config.exists():
        return [config]
    print(
        f"No {config} here, so this is the demo. `driftcal init LOG` writes one.", file=sys.stderr
    )
    return []


def _parse(arguments: list[str], slurm: bool) -> tuple[ArgumentParser, Namespace]:
    """Return Snakemake's parser, and its options with driftcal's defaults."""
    from snakemake.cli import parse_args
    from snakemake.exceptions import CliException
    from snakemake_interface_common.exceptions import WorkflowError

    defaults = ["--snakefile", snakefile()]
    if slurm:
        defaults = ["--profile", str(ROOT / "profiles" / "slurm"), *defaults]
    elif not any(_EXECUTION_OPTION.match(argument) for argument in arguments):
        defaults = ["--cores", "all", *defaults]
    stderr = io.StringIO()
    try:
        with redirect_stderr(stderr):  # Or it would tell of the default profile at every run.
            parser, options = parse_args([*defaults, *arguments])
    except SystemExit:
        _, _, problem = stderr.getvalue().rpartition("error: ")
        raise DriftcalError(problem.strip()) from None
    except (WorkflowError, CliException, OSError) as error:
        raise DriftcalError(str(error)) from None
    if _suits_progress_bar(options):
        options.logger = ["driftcal"]
    return parser, options


def _suits_progress_bar(options: Namespace) -> bool:
    """Return whether the run is local, and the user has asked for no other kind of output."""
    is_local = options.executor in (None, "local")
    wants_other_output = (
        options.dryrun
        or options.verbose
        or options.printshellcmds
        or options.quiet is not None
        or options.delete_all_output
        or options.logger
    )
    return is_local and not wants_other_output


def _check_config(options: Namespace) -> None:
    """Refuse a config that cannot be parsed, which Snakemake would answer with a traceback."""
    from snakemake.cli import parse_config

    for path in options.configfile:
        read(Path(path))
    for entry in options.config or []:
        try:
            parse_config([entry])
        except ValueError:
            raise DriftcalError(
                f"cannot use --config {entry}. It takes a top-level key and a YAML value, as in "
                "--config 'studies={NAME: {top_k: 5}}'"
            ) from None


def _check_writable(folder: Path, is_dry_run: bool) -> None:
    """Refuse a folder that cannot be written to, which Snakemake would answer with a traceback."""
    needed = [folder, folder / ".snakemake"]
    if not is_dry_run:
        needed.append(folder / RESULTS)
    for path in needed:
        try:
            if path.exists():
                tempfile.TemporaryFile(dir=path).close()
        except OSError as error:
            raise DriftcalError(
                f"cannot write to {path.absolute()}: {error.strerror}. Run in a folder of your own"
            ) from None


def _ensure_writable_cache(folder: Path) -> None:
    """Move the cache into the folder if the user's own is read-only, as in some containers.

    Snakemake would stop otherwise.
    """
    user_cache = platformdirs.user_cache_path("snakemake")
    try:
        user_cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=user_cache).close()
    except OSError:
        os.environ["XDG_CACHE_HOME"] = str((folder / STATE / "cache").absolute())


def _unlock_advice(config: str | None, directory: Path | None) -> str:
    command = ["driftcal", "run"]
    if config is not None:
        command.append(config)
    command.append("--unlock")
    if directory:
        command += ["--directory", str(Path(directory))]
    return (
        "\nThis folder is locked, by a run that is still going or by one that was killed. "
        "If none is going, remove the lock with\n\n"
        f"    {shlex.join(command)}\n\n"
        "and run again. Finished work is kept."
    )
