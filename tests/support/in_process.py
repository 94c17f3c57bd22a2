"""Snakemake and driftcal's jobs, run in the process of the tests.

Starting Snakemake takes about two seconds and starting a job takes one, nearly all of it for
imports. Here the same code runs without those starts: Snakemake still reads the Snakefile, decides
what is stale, schedules the jobs and keeps its records. Only a job's shell command is replaced, by
a call of its script.
"""

import functools
import importlib
import io
import logging
import os
import runpy
import signal
import sys
import threading
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import snakemake.parser
from snakemake.exceptions import SpawnedJobError
from snakemake.executors.local import Executor

from driftcal.jobs import batches, code_hashes, file_hashes, final_message, runner
from driftcal.jobs.batches import JobCommand

_JOB_MODULE = "driftcal.jobs"
_PATH_AT_START = list(sys.path)
#: A job takes over this process's standard input and its logging.
_one_job_at_a_time = threading.Lock()


def main_of(command):
    """Return the `main` of a job's script, whose path is the last word of the command's start."""
    return _main_of(command.script)


@functools.cache
def _main_of(script):
    return runpy.run_path(script)["main"]


def call(main, arguments, folder):
    """Call a command's `main` in a folder. Return whether it succeeded, and what it printed."""
    printed = io.StringIO()
    with (
        chdir(folder),
        _as_a_new_process(),
        quick_planning(),
        _jobs_in_this_process(),
        redirect_stdout(printed),
        redirect_stderr(printed),
    ):
        try:
            main(arguments)
        except SystemExit as stop:
            if isinstance(stop.code, str):
                print(stop.code)
            return not stop.code, printed.getvalue()
    return True, printed.getvalue()


@contextmanager
def _as_a_new_process():
    """Start without what earlier runs have imported or remembered, and leave nothing behind."""
    with ExitStack() as undo:
        undo.enter_context(mock.patch.dict(os.environ))
        undo.enter_context(mock.patch.object(sys, "path", list(_PATH_AT_START)))
        # Python would take its bytecode for current after an edit within the same second.
        undo.enter_context(mock.patch.object(sys, "dont_write_bytecode", True))
        for number in (signal.SIGINT, signal.SIGTERM):
            undo.callback(signal.signal, number, signal.getsignal(number))
        forget_users_code(Path.cwd())
        undo.callback(forget_users_code, Path.cwd())
        yield


def forget_users_code(folder):
    """Forget the modules in a folder and all hashes of code, so that files are read again."""
    _forget_modules(folder)
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
    for module in (code_hashes, file_hashes):
        for function in vars(module).values():
            if hasattr(function, "cache_clear"):
                function.cache_clear()


def _forget_modules(folder):
    for file in (*folder.glob("*.py"), *folder.glob("*/*.py")):
        sys.modules.pop(file.stem, None)
    importlib.invalidate_caches()


@contextmanager
def _jobs_in_this_process():
    start_as_usual = Executor.cached_or_run

    def start(executor, job, *arguments):
        if _JOB_MODULE in (job.shellcmd or ""):
            if not _run_job(JobCommand.of(job)):
                raise SpawnedJobError
        else:
            start_as_usual(executor, job, *arguments)

    with (
        mock.patch.object(Executor, "cached_or_run", start),
        mock.patch.object(batches, "run_in_one_process", lambda commands: map(_run_job, commands)),
    ):
        yield


def _run_job(command):
    """Return whether the job has succeeded."""
    settings = io.StringIO(command.settings_json)
    with _one_job_at_a_time, _logging_restored(), mock.patch.object(sys, "stdin", settings):
        _forget_modules(Path.cwd())
        try:
            runner.run(main_of(command), command.flags)
        except SystemExit:
            return False
    return True


@contextmanager
def _logging_restored():
    """A job sends the whole process's logging and warnings to its log file."""
    level = runner.log.level
    try:
        yield
    finally:
        runner.log.setLevel(level)
        logging.captureWarnings(False)
        logging.raiseExceptions = True


@contextmanager
def quick_planning():
    """Parse each Snakefile and each version of a module only once in the whole test session."""
    try:
        with (
            mock.patch("snakemake.workflow.parse", _parse_snakefile_once),
            mock.patch.object(code_hashes, "_parse", _parse_module_once),
        ):
            yield
    finally:
        # Each reading of the Snakefile adds to these two.
        final_message.pending.clear()
        sys.path[:] = dict.fromkeys(sys.path)


_parsed = {}
_parse_module = code_hashes._parse


def _parse_snakefile_once(snakefile, workflow, linemap, rulecount):
    key = Path(snakefile.get_path_or_uri(secret_free=True)).read_bytes(), rulecount
    if key not in _parsed:
        lines = {}
        _parsed[key] = snakemake.parser.parse(snakefile, workflow, lines, None, rulecount), lines
    code_and_rule_count, lines = _parsed[key]
    linemap.update(lines)
    return code_and_rule_count


def _parse_module_once(file, module):
    key = file.read_bytes(), file.name, module
    if key not in _parsed:
        _parsed[key] = _parse_module(file, module)
    return _parsed[key]
