"""The frame around every script: its arguments, its log, its stamps, and failure as one message.

A script's `main` says what it takes. `settings` is read from standard input, which has no limit on
its size, and every other parameter is a flag.
"""

import argparse
import inspect
import json
import logging
import os
import resource
import shutil
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from driftcal.config.base import parse
from driftcal.errors import ERROR_MARK, DriftcalError
from driftcal.jobs import code_hashes, file_hashes, publishing, stamps

Input = Annotated[Path, "input"]
OptionalInput = Annotated[Path | None, "input"]
Inputs = Annotated[list[Path], "input"]
Output = Annotated[Path, "output"]
Outputs = Annotated[list[Path], "output"]
#: A folder in which a job keeps finished parts for its next run.
CacheFolder = Annotated[Path, "cache"]

#: Set by a Snakefile that shows failed jobs' messages itself, once the run has stopped.
RELAYED = "DRIFTCAL_RELAYS_ERRORS"
_PROGRESS_SECONDS = 10

log = logging.getLogger("driftcal")


def execute(main: Callable[..., None], flags: list[str], order: str) -> None:
    """Run a script's `main`, publish its outputs, and record what they were made from."""
    started, loaded = time.time(), set(sys.modules)
    settings = parse(inspect.signature(main).parameters["settings"].annotation, json.loads(order))
    arguments, files = _arguments(main, flags)

    modules = stamps.modules_of(files["output"])
    if code_hashes.have_changed(modules):
        modules = {}
        for cache in files["cache"]:
            shutil.rmtree(cache, ignore_errors=True)
    stamps.make_stale(files["output"], modules)
    before = list(map(file_hashes.versions, settings.raw))
    made_from = stamps.stamp(order, files["input"])
    with publishing.together(files["output"]):
        try:
            main(settings, **arguments)
        finally:
            # Even a failed job's modules are recorded, since the fits that it saved rest on them.
            if found := code_hashes.imported_besides({*loaded, *settings.own_modules}, started):
                modules |= found
                stamps.make_stale(files["output"], modules)
        for table, version in zip(settings.raw, before, strict=True):
            if file_hashes.versions(table) != version:
                raise DriftcalError(f"{table.path} changed while it was read. Run again")
    stamps.record(files["output"], made_from, modules)


def _arguments(
    main: Callable[..., None], flags: list[str]
) -> tuple[dict[str, Any], dict[str, list[Path]]]:
    """The keyword arguments that the flags give `main`, and the paths among them by their role."""
    parameters = inspect.signature(main).parameters
    annotations = {name: parameters[name].annotation for name in parameters if name != "settings"}
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in {*annotations, "threads", "log"}:
        parser.add_argument(f"--{name.replace('_', '-')}", nargs="*", required=name in annotations)
    given, arguments = vars(parser.parse_args(flags)), {}
    files: dict[str, list[Path]] = {"input": [], "output": [], "cache": []}
    for name, annotation in annotations.items():
        kind, role = get_args(annotation) or (annotation, None)
        if role:
            values = [Path(value) for value in given[name] if value]
            files[role] += values
        else:
            values = [kind(value) for value in given[name]]
        if role == "output":
            values = list(map(publishing.staged, values))
        arguments[name] = values if get_origin(kind) is list else next(iter(values), None)
    return arguments, files


def run(main: Callable[..., None], flags: list[str]) -> None:
    log_path, started = Path(flags[flags.index("--log") + 1]), time.perf_counter()
    try:
        _log_to(log_path)
        log.info("started, after %.2f s of imports", time.process_time())
        execute(main, flags, sys.stdin.read().strip())
    except KeyboardInterrupt:
        log.info("interrupted")
        os._exit(130)  # Threads that are still fitting would hold up a normal exit.
    except Exception as error:
        message = ERROR_MARK + _explain(error, log_path)
        log.info("failed", exc_info=not isinstance(error, DriftcalError))
        log.error(message)
        if not (os.environ.get(RELAYED) and logged_error(log_path)):
            print(message, file=sys.stderr)
        sys.exit(1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / 2 ** (20 if sys.platform == "darwin" else 10)
    log.info("finished in %.2f s, peak memory %.0f MB", time.perf_counter() - started, megabytes)


class _Paced(logging.Filter):
    """Lets progress within a step through only now and then."""

    last = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno <= logging.DEBUG and record.created - self.last < _PROGRESS_SECONDS:
            return False
        self.last = record.created
        return True


def _log_to(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    handler = logging.FileHandler(path, "w", encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.addFilter(_Paced())
    logging.getLogger().addHandler(handler)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # A full disk is reported once, below.
    log.setLevel(logging.DEBUG)


def logged_error(path: Path) -> str:
    """The message that a job ended with, if it had the time to write one."""
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    return ERROR_MARK + text.rpartition(ERROR_MARK)[2] if ERROR_MARK in text else ""


def _explain(error: Exception, log_path: Path) -> str:
    if isinstance(error, DriftcalError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory. Run with fewer --cores, or give the job more memory"
    if "No space left" in str(error) or "quota exceeded" in str(error):
        return "the disk is full. Free some space and run again: finished work is kept"
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if "site-packages" not in frame.filename]
    frame = (own or frames)[-1]
    return (
        f"{type(error).__name__}: {error} ({frame.filename}, line {frame.lineno}). "
        f"The details are in {log_path}"
    )
