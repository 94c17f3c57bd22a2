"""The frame around every stage's script: its arguments, its log, and failure as one message."""

import argparse
import json
import logging
import os
import resource
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftcal.errors import DriftcalError
from driftcal.paths import DatasetPaths, StudyPaths

#: Set by a Snakefile that shows failed jobs' messages itself, once the run has stopped.
RELAYED = "DRIFTCAL_RELAYS_ERRORS"
ERROR_MARK = "driftcal error: "
_PROGRESS_SECONDS = 10

log = logging.getLogger("driftcal")


@dataclass
class Job:
    #: Everything that the outputs depend on, apart from the input files.
    spec: dict[str, Any]
    threads: int
    memory_gb: float

    def __getitem__(self, key: str) -> Any:
        return self.spec[key]

    @property
    def study(self) -> StudyPaths:
        return StudyPaths(self.spec["study"])

    @property
    def dataset(self) -> DatasetPaths:
        return DatasetPaths(self.spec["dataset"])

    @property
    def categories(self) -> Any:
        from scipy.sparse import load_npz

        return load_npz(self.dataset.categories) if self.spec["has_categories"] else None


class _Paced(logging.Filter):
    """Lets progress within a step through only now and then."""

    last = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno <= logging.DEBUG and record.created - self.last < _PROGRESS_SECONDS:
            return False
        self.last = record.created
        return True


def run(main: Callable[[Job], None]) -> None:
    parser = argparse.ArgumentParser(description="One job of the driftcal workflow.")
    parser.add_argument("spec", type=json.loads)
    parser.add_argument("log", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--memory-gb", type=float, required=True)
    given = parser.parse_args()
    started = time.perf_counter()
    try:
        _log_to(given.log)
        log.info("started, after %.2f s of imports", time.process_time())
        main(Job(given.spec, given.threads, given.memory_gb))
    except KeyboardInterrupt:
        os._exit(130)  # Threads that are still fitting would hold up a normal exit.
    except Exception as error:
        message = ERROR_MARK + _explain(error, given.log)
        log.info("failed", exc_info=not isinstance(error, DriftcalError))
        log.error(message)
        if not (os.environ.get(RELAYED) and _is_logged(given.log)):
            print(message, file=sys.stderr)
        sys.exit(1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / 2 ** (20 if sys.platform == "darwin" else 10)
    log.info("finished in %.2f s, peak memory %.0f MB", time.perf_counter() - started, megabytes)


def _log_to(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    handler = logging.FileHandler(path, "w", encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.addFilter(_Paced())
    logging.getLogger().addHandler(handler)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # A full disk is reported once, below.
    log.setLevel(logging.DEBUG)


def _is_logged(path: Path) -> bool:
    return path.is_file() and ERROR_MARK in path.read_text(encoding="utf-8", errors="replace")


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
