"""Running a study from Python.

The run is `driftcal run` in a process of its own. Snakemake cannot start inside Jupyter's event
loop, and in this process it would keep what it had read of the user's files and modules.
"""

import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from driftcal.api.results import FinishedStudy
from driftcal.api.written_config import WrittenConfig
from driftcal.config.base import as_list
from driftcal.config.root import read
from driftcal.counting import listed
from driftcal.errors import ERROR_MARK, DriftcalError, require_known
from driftcal.paths import RESULTS

#: If a run fails with no message of driftcal's, the error has so many of its last lines.
_LAST_LINES = 20


def run(
    config: str | Path | dict[str, Any],
    targets: str | Sequence[str] = "all",
    *,
    study: str | None = None,
    cores: int | None = None,
    directory: str | Path | None = None,
) -> FinishedStudy:
    """Run a config's study, or the one that `study` names, and return its results.

    The run takes all cores unless `cores` is given. It works in `directory`, so the config's
    relative paths start there, and `results/` lies there.
    """
    if not isinstance(config, dict | str | os.PathLike):
        raise DriftcalError(f"config must be a path or a dict, not {type(config).__name__}")
    if cores is not None and not (str(cores).isdecimal() and int(cores) > 0):
        raise DriftcalError(f"cores must be a whole number of at least 1, not {cores!r}")
    folder = Path(directory or ".").expanduser()
    whole = config if isinstance(config, dict) else read(Path(config).expanduser())
    name, needed = _chosen(whole, study)

    written = None
    # A config file serves as it is, unless its other studies must be left out.
    if isinstance(config, dict) or needed is not whole:
        written = WrittenConfig(needed, folder)
        config = written.path
    command = [sys.executable, "-m", "driftcal", "run", str(Path(config).expanduser().absolute())]
    command += [*map(str, as_list(targets)), "--cores", str(cores or "all")]
    if directory:
        command.append(f"--directory={folder}")
    if failure := _call(command, _environment(written.modules if written else [])):
        raise DriftcalError(written.with_frame_names(failure) if written else failure)
    return FinishedStudy.read(folder / RESULTS / name)


def _chosen(config: dict[str, Any], name: str | None) -> tuple[str, dict[str, Any]]:
    """Return the name of the study or comparison to run, and the part of the config it needs."""
    studies, comparisons = config.get("studies"), config.get("comparisons") or {}
    if not (studies and isinstance(studies, dict) and isinstance(comparisons, dict)):
        raise DriftcalError(
            "the config needs the keys datasets and studies, each with named entries"
        )
    studies = {str(key): value for key, value in studies.items()}
    comparisons = {str(key): value for key, value in comparisons.items()}
    if name is None and len(studies) > 1:
        raise DriftcalError(
            f"the config has the studies {listed(list(studies))}. Say which to run, as in "
            f"study='{next(iter(studies))}'"
        )
    name = next(iter(studies)) if name is None else str(name)
    require_known([name], studies | comparisons, "study")
    if len(studies) == 1:
        return name, config
    if name in studies:
        return name, config | {"studies": {name: studies[name]}, "comparisons": {}}
    comparison = comparisons[name]
    members = as_list(comparison.get("studies")) if isinstance(comparison, dict) else []
    compared = {key: value for key, value in studies.items() if key in map(str, members)}
    return name, config | {"studies": compared or studies, "comparisons": {name: comparison}}


def _environment(modules: list[str]) -> dict[str, str]:
    """Return the variables under which a run imports this driftcal and these modules."""
    folders = []
    for name in ("driftcal", *modules):
        module = sys.modules[name]
        depth = name.count(".")
        if hasattr(module, "__path__"):  # A package's __init__.py lies one folder deeper.
            depth += 1
        folder = Path(str(module.__file__)).absolute().parents[depth]
        if folder.name not in ("site-packages", "dist-packages"):
            folders.append(str(folder))
    if inherited := os.environ.get("PYTHONPATH"):
        folders.append(inherited)
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(dict.fromkeys(folders)),
        "PYTHONUNBUFFERED": "1",
        "PYTHONIOENCODING": "utf-8",
    }


def _call(command: list[str], environment: dict[str, str]) -> str | None:
    """Run the command and print what it prints. If it fails, return its message."""
    with subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,  # So the run and its jobs get only the Ctrl-C that is passed on.
    ) as process:
        assert process.stdout is not None
        shown: list[str] = []
        message = ""
        try:
            for line in _lines(process.stdout.fileno()):
                if message or line.startswith(ERROR_MARK):
                    message += line.removeprefix(ERROR_MARK)
                else:
                    print(line, end="", flush=True)
                    shown.append(line)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGINT)
            print("".join(_lines(process.stdout.fileno())), end="", flush=True)
            process.wait()
            raise
    if process.returncode == 0:
        return None
    last_lines = "".join(shown[-_LAST_LINES:])
    return (message or f"the run ended with exit code {process.returncode}.\n{last_lines}").strip()


def _lines(pipe: int) -> Iterator[str]:
    """Yield a pipe's lines as they come."""
    pending = b""
    while True:
        # Once polars is imported, Ctrl-C no longer interrupts a read. It does interrupt select.
        select.select([pipe], [], [])
        chunk = os.read(pipe, 2**16)
        if not chunk:
            break
        *lines, pending = (pending + chunk).split(b"\n")
        for line in lines:
            yield line.decode(errors="replace") + "\n"
    if pending:
        yield pending.decode(errors="replace")
