"""A run's progress, as a bar on a terminal and as plain lines in a pipe.

Snakemake finds plugins by their packages' names, and imports them before it reads a Snakefile. That
picks which copy of driftcal runs, so nothing of driftcal may be imported at the top here.
"""

import logging
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

#: By rule, the stage in words and about how long one of its jobs takes beside the others.
_STAGES = {
    "download": ("downloading", 4),
    "ingest": ("reading the log", 1),
    "categories": ("reading categories", 1),
    "timeline": ("cutting windows", 1),
    "span": ("cutting windows", 0.3),
    "sample": ("cutting windows", 1),
    "fit": ("fitting and evaluating", 3),
    "tables": ("making tables", 2),
    "trec": ("writing TREC files", 1),
    "compare": ("making tables", 1),
    "graph": ("drawing figures", 2),
    "figures": ("drawing figures", 6),
    "panels": ("drawing figures", 3),
    "report": ("writing reports", 1),
    "refit": ("making the lists to deploy", 3),
}
_BAR = "{desc:<27} {percentage:3.0f}% |{bar}| {unit}, {remaining} left"
_SECONDS_BETWEEN_LINES = 30
#: Snakemake's words for a failure that the job's own message has told better.
_REPEATS = ("Exiting because", "At least one job did not", "Shutting down", "Removing output")


def _stage(rule: str) -> tuple[str, float]:
    is_target = rule in ("all", "windows", "tables", "figures", "recommend", "clean")
    return ("", 0) if is_target else _STAGES.get(rule.partition("_")[0], (rule, 1))


class LogHandler(LogHandlerBase):
    writes_to_stream, writes_to_file, needs_rulegraph = True, False, False
    has_filter, has_formatter = True, False

    def __post_init__(self) -> None:
        self.bar: Any = None
        self.running: dict[int, str] = {}
        self.jobs: Counter[str] = Counter()
        self.told: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        event, fields = getattr(record, "event", None), vars(record)
        if event == LogEvent.RUN_INFO and "stats" in fields:
            self._start(fields["stats"])
        elif event == LogEvent.JOB_INFO:
            self.running[fields["jobid"]] = fields["rule_name"]
            self._show(0)
        elif event == LogEvent.JOB_FINISHED and fields["job_id"] in self.running:
            weight = _stage(self.running.pop(fields["job_id"]))[1]
            self.jobs["done"] += weight > 0
            self._show(weight)
        elif record.levelno >= logging.WARNING and not self._is_told(record):
            self._write(self.format(record))
        elif record.getMessage().startswith(("Nothing to be done", "Unlocked")):
            self._write(record.getMessage())

    def _start(self, counts: dict[str, int]) -> None:
        from tqdm import tqdm

        weights = {rule: _stage(rule)[1] for rule in counts if rule != "total"}
        self.jobs["all"] = sum(counts[rule] for rule in weights if weights[rule])
        if self.jobs["all"] and not self.bar:
            total = sum(counts[rule] * weight for rule, weight in weights.items())
            self.bar = tqdm(
                total=total,
                bar_format=_BAR,
                smoothing=0,
                leave=False,
                disable=None,
                dynamic_ncols=True,
            )

    def _show(self, weight: float) -> None:
        stages = [stage for rule in self.running.values() if (stage := _stage(rule)[0])]
        if self.bar is None:
            return
        count = f"{self.jobs['done']} of {self.jobs['all']} jobs"
        if self.jobs["done"] == self.jobs["all"]:
            self.bar.close()
        elif not self.bar.disable:
            self.bar.unit, self.bar.desc = count, stages[-1] if stages else self.bar.desc
            self.bar.update(weight)
            self.bar.refresh()
        elif stages and time.monotonic() > self.told.get(stages[-1], 0):
            self.told[stages[-1]] = time.monotonic() + _SECONDS_BETWEEN_LINES
            self._write(f"{stages[-1][0].upper()}{stages[-1][1:]} ({count} done)")

    def _is_told(self, record: logging.LogRecord) -> bool:
        """Whether driftcal has its own message for this warning or error, as it has for Ctrl-C.

        A job that was killed has left none, so Snakemake's is shown.
        """
        # The module is missing until the Snakefile has chosen a copy of driftcal and imported it.
        interruption = sys.modules.get("driftcal.jobs.interruption")
        if interruption and interruption.pressed.is_set():
            self._close()
            return True
        if getattr(record, "event", None) == LogEvent.JOB_ERROR:
            from driftcal.jobs.runner import logged_error

            self._close()
            return any(logged_error(Path(path)) for path in vars(record)["log"])
        message = record.getMessage()
        return "returned non-zero exit status" in message or any(w in message for w in _REPEATS)

    def _close(self) -> None:
        if self.bar is not None:
            self.bar.close()

    def _write(self, text: str) -> None:
        write = print if self.bar is None else self.bar.write
        write(text, file=sys.stderr)
