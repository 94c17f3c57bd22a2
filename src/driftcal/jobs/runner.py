"""Running a script as a job: its log, its stamps, and any failure as one message.

A script's `main` says what it takes. `settings` is read from standard input, which has no limit on
its size, and every other parameter is a flag.
"""

import gc
import inspect
import json
import logging
import os
import resource
import shutil
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from driftcal.config.base import parse
from driftcal.errors import ERROR_MARK, INTERRUPTED_STATUS, DriftcalError
from driftcal.jobs import code_hashes, publishing, stamps
from driftcal.jobs.arguments import Arguments, parse_flags
from driftcal.jobs.file_hashes import table_versions

#: Set by a Snakefile that shows failed jobs' messages itself, once the run has stopped.
RELAYED = "DRIFTCAL_RELAYS_ERRORS"
#: The flag that starts a batch of jobs, and the line that it prints for each that has succeeded.
BATCH_FLAG, SUCCEEDED = "--batch", "succeeded"
_PROGRESS_SECONDS = 10

log = logging.getLogger("driftcal")


def run(main: Callable[..., None], flags: list[str]) -> None:
    """Run a job in this process, and exit with a message if it fails."""
    if not _run_logged(main, flags, sys.stdin.read().strip(), time.process_time()):
        sys.exit(1)


def run_batch(main_by_script: dict[str, Callable[..., None]]) -> None:
    """Run the jobs that are on standard input, and print how each ended."""
    import_seconds = time.process_time()
    for script, flags, settings_json in json.load(sys.stdin):
        main = main_by_script[script]
        has_succeeded = _run_logged(main, flags, settings_json, import_seconds)
        print(SUCCEEDED if has_succeeded else "failed", flush=True)
        import_seconds = 0
        gc.collect()  # A trial and its cache refer to each other, and hold the samples.


def _run_logged(
    main: Callable[..., None], flags: list[str], settings_json: str, import_seconds: float
) -> bool:
    """Run a job, write its log, and return whether it succeeded."""
    log_path = Path(flags[flags.index("--log") + 1])
    started = time.perf_counter()
    with ExitStack() as at_end:
        try:
            at_end.enter_context(_logging_to(log_path))
            log.info("started, after %.2f s of imports", import_seconds)
            execute(main, flags, settings_json)
        except KeyboardInterrupt:
            log.info("interrupted")
            os._exit(INTERRUPTED_STATUS)  # Threads that are still fitting would hold up an exit.
        except Exception as error:
            message = ERROR_MARK + _explain(error, log_path)
            log.info("failed", exc_info=not isinstance(error, DriftcalError))
            log.error(message)
            if not (os.environ.get(RELAYED) and logged_error(log_path)):
                print(message, file=sys.stderr)
            return False
        seconds = time.perf_counter() - started
        log.info("finished in %.2f s, peak memory %.0f MB", seconds, _peak_megabytes())
    return True


def execute(main: Callable[..., None], flags: list[str], settings_json: str) -> None:
    """Run a script's `main`, publish its outputs, and record what they were made from."""
    started, already_imported = time.time(), set(sys.modules)
    settings_type = inspect.signature(main).parameters["settings"].annotation
    settings = parse(settings_type, json.loads(settings_json))
    arguments = parse_flags(main, flags)

    modules = _drop_cache_if_imports_changed(arguments)
    stamps.mark_unfinished(arguments.outputs, modules)
    versions_at_start = [table_versions(table) for table in settings.user_files]
    stamp = stamps.stamp(settings_json, arguments.inputs)
    with publishing.together(arguments.outputs):
        try:
            main(settings, **arguments.keywords)
        finally:
            # Even a failed job's modules are recorded, since the fits that it cached rest on them.
            known = {*already_imported, *settings.user_modules}
            if imported := code_hashes.dynamic_import_hashes(known, started):
                modules |= imported
                stamps.mark_unfinished(arguments.outputs, modules)
        for table, versions in zip(settings.user_files, versions_at_start, strict=True):
            if table_versions(table) != versions:
                raise DriftcalError(f"{table.path} changed while it was read. Run again")
    stamps.mark_finished(arguments.outputs, stamp, modules)


def _drop_cache_if_imports_changed(arguments: Arguments) -> dict[str, str]:
    """Return the hashes of the modules that the job's cache rests on, or none if it is dropped."""
    modules = stamps.recorded_modules(arguments.outputs)
    if not code_hashes.have_changed(modules):
        return modules
    for cache in arguments.caches:
        shutil.rmtree(cache, ignore_errors=True)
    return {}


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 2**20 if sys.platform == "darwin" else peak / 2**10  # Bytes, or kilobytes.


class _ProgressLimit(logging.Filter):
    """Lets a line of progress, such as one for each epoch, through only now and then."""

    last = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno <= logging.DEBUG and record.created - self.last < _PROGRESS_SECONDS:
            return False
        self.last = record.created
        return True


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    handler = logging.FileHandler(path, "w", encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.addFilter(_ProgressLimit())
    logging.getLogger().addHandler(handler)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # A full disk is reported once, below.
    log.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
        with suppress(OSError):
            handler.close()


def logged_error(path: Path) -> str:
    """Return the message that a job ended with, if it had the time to write one."""
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    return ERROR_MARK + text.rpartition(ERROR_MARK)[2] if ERROR_MARK in text else ""


def _explain(error: Exception, log_path: Path) -> str:
    """Return one line for the user. An unexpected error names the last line outside libraries."""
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
