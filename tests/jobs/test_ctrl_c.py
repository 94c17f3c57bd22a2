"""Ctrl-C stops a job whenever it comes. tests/workflow/test_interruptions.py stops whole runs."""

import signal
import subprocess
import sys

#: A job's script that gets Ctrl-C among its imports, after polars has set its own handler.
SCRIPT = """
import signal
import polars

signal.raise_signal(signal.SIGINT)
print("went on")
raise SystemExit
"""


def run_job(folder, inherited_handler):
    (folder / "script.py").write_text(SCRIPT)
    job = subprocess.run(
        [sys.executable, "-m", "driftcal.jobs", folder / "script.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, inherited_handler),
    )
    return job.returncode, job.stdout


def test_ctrl_c_during_the_imports_stops_a_job_without_a_traceback(tmp_path):
    assert run_job(tmp_path, signal.SIG_DFL) == (130, "")


def test_a_job_in_the_background_ignores_ctrl_c(tmp_path):
    assert run_job(tmp_path, signal.SIG_IGN) == (0, "went on\n")
