"""A run's progress, as a bar on a terminal and as plain lines in a pipe.

Snakemake finds plugins by their packages' names, and imports them before it reads a Snakefile. That
picks which copy of driftcal runs, so nothing of driftcal may be imported at the top here.
"""

import logging
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent


class _Stage(NamedTuple):
    description: str
    #: About how long one of its jobs takes beside the others. The bar advances by so much.
    weight: float


#: By the first word of a rule's name.
_STAGES = {
    "download": _Stage("downloading", 4),
    "ingest": _Stage("reading the log", 1),
    "categories": _Stage("reading categories", 1),
    "segments": _Stage("reading segments", 1),
    "timeline": _Stage("cutting windows", 1),
    "span": _Stage("cutting windows", 0.3),
    "sample": _Stage("cutting windows", 1),
    "cutoff": _Stage("fitting and evaluating", 2),
    "train": _Stage("fitting and evaluating", 2),
    "block": _Stage("fitting and evaluating", 6),
    "ablation": _Stage("fitting and evaluating", 3),
    "fit": _Stage("fitting and evaluating", 3),
    "outside": _Stage("fitting and evaluating", 1),
    "choose": _Stage("choosing a setting", 1),
    "age": _Stage("measuring older lists", 3),
    "replay": _Stage("replaying the periods", 3),
    "tables": _Stage("making tables", 2),
    "trec": _Stage("writing TREC files", 1),
    "compare": _Stage("making tables", 1),
    "graph": _Stage("drawing figures", 2),
    "figures": _Stage("drawing figures", 6),
    "panels": _Stage("drawing figures", 3),
    "report": _Stage("writing reports", 1),
    "paper": _Stage("writing reports", 3),
    "refit": _Stage("making the lists to deploy", 3),
    "retrain": _Stage("retraining", 3),
}
#: Rules that only name what to make. They do not count as jobs.
_TARGETS = ("all", "windows", "tables", "figures", "recommend", "clean")
#: tqdm's `unit` holds the count of jobs, since the bar's own count is of weights.
_BAR_FORMAT = "{desc:<27} {percentage:3.0f}% |{bar}| {unit}, {remaining} left"
#: In a pipe, a stage gets a line no more often than this.
_SECONDS_BETWEEN_LINES = 30
#: Snakemake's words for a failure that the job's own message has told better.
_REDUNDANT_PHRASES = (
    "returned non-zero exit status",
    "Exiting because",
    "At least one job did not",
    "Shutting down",
    "Removing output",
)


def _stage(rule: str) -> _Stage:
    first_word, _, _ = rule.partition("_")
    return _STAGES.get(first_word, _Stage(rule, 1))


class LogHandler(LogHandlerBase):
    """It shows progress, warnings and errors, and drops the rest of what Snakemake logs."""

    writes_to_stream = True
    writes_to_file = False
    needs_rulegraph = False
    has_filter = True
    has_formatter = False

    def __post_init__(self) -> None:
        self.bar: Any = None
        self.total_jobs = 0
        self.finished_jobs = 0
        #: The rule of each running job by its ID, in the order in which they started.
        self.running: dict[int, str] = {}
        #: In a pipe, the time from which each stage may get another line.
        self.next_line_times: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        event, fields = getattr(record, "event", None), vars(record)
        if event == LogEvent.RUN_INFO and "stats" in fields:
            self._start(fields["stats"])
        elif event == LogEvent.JOB_INFO:
            self.running[fields["jobid"]] = fields["rule_name"]
            self._show_progress(advance=0)
        elif event == LogEvent.JOB_FINISHED and fields["job_id"] in self.running:
            self._finish_job(self.running.pop(fields["job_id"]))
        elif record.levelno >= logging.WARNING and not self._is_redundant(record):
            self._write(self.format(record))
        elif record.getMessage().startswith(("Nothing to be done", "Unlocked")):
            self._write(record.getMessage())

    def _start(self, stats: dict[str, int]) -> None:
        from tqdm import tqdm

        jobs_by_rule = {
            rule: jobs for rule, jobs in stats.items() if rule != "total" and rule not in _TARGETS
        }
        self.total_jobs = sum(jobs_by_rule.values())
        if self.total_jobs and not self.bar:
            self.bar = tqdm(
                total=sum(jobs * _stage(rule).weight for rule, jobs in jobs_by_rule.items()),
                bar_format=_BAR_FORMAT,
                smoothing=0,
                leave=False,
                disable=None,  # This disables it unless there is a terminal.
                dynamic_ncols=True,
            )

    def _finish_job(self, rule: str) -> None:
        if rule in _TARGETS:
            self._show_progress(advance=0)
        else:
            self.finished_jobs += 1
            self._show_progress(advance=_stage(rule).weight)

    def _show_progress(self, advance: float) -> None:
        if self.bar is None:
            return
        if self.finished_jobs == self.total_jobs:
            self.bar.close()
            return
        count, description = f"{self.finished_jobs} of {self.total_jobs} jobs", self._description()
        if not self.bar.disable:
            self.bar.unit = count
            self.bar.desc = description or self.bar.desc
            self.bar.update(advance)
            self.bar.refresh()
        elif description and time.monotonic() > self.next_line_times.get(description, 0):
            self.next_line_times[description] = time.monotonic() + _SECONDS_BETWEEN_LINES
            self._write(f"{description[0].upper()}{description[1:]} ({count} done)")

    def _description(self) -> str | None:
        """Return the stage of the running job that started last."""
        rules = [rule for rule in self.running.values() if rule not in _TARGETS]
        return _stage(rules[-1]).description if rules else None

    def _is_redundant(self, record: logging.LogRecord) -> bool:
        """Return whether driftcal has its own message for this warning or error.

        It has for Ctrl-C and for a job that failed, and either of those also closes the bar. A job
        that was killed has left no message, so Snakemake's is shown.
        """
        # The module is missing until the Snakefile has chosen a copy of driftcal and imported it.
        interruption = sys.modules.get("driftcal.jobs.interruption")
        if interruption and interruption.pressed.is_set():
            self._close_bar()
            return True
        if getattr(record, "event", None) == LogEvent.JOB_ERROR:
            from driftcal.jobs.runner import logged_error

            self._close_bar()
            return any(logged_error(Path(path)) for path in vars(record)["log"])
        message = record.getMessage()
        return any(phrase in message for phrase in _REDUNDANT_PHRASES)

    def _close_bar(self) -> None:
        if self.bar is not None:
            self.bar.close()

    def _write(self, text: str) -> None:
        write = print if self.bar is None else self.bar.write
        write(text, file=sys.stderr)
