"""Ctrl-C in Snakemake's process, which waits for its jobs and then reports them as failed."""

import signal
import threading
from contextlib import suppress
from types import FrameType

import psutil

MESSAGE = "The run was interrupted. Run it again to go on: finished work is kept."
#: By then, a job that was about to start has started, and most that got Ctrl-C have ended.
_SECONDS_UNTIL_RESENT = 2

pressed = threading.Event()


def watch() -> None:
    """Note Ctrl-C before it takes its usual course, unless this process is to ignore it.

    A job that starts just after Ctrl-C misses it, so the signal is sent again a little later.
    """

    def note(number: int, frame: FrameType | None) -> None:
        pressed.set()
        timer = threading.Timer(_SECONDS_UNTIL_RESENT, _interrupt_jobs)
        timer.daemon = True
        timer.start()
        signal.default_int_handler(number, frame)

    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_usual and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, note)


def _interrupt_jobs() -> None:
    """Send Ctrl-C to this run's jobs. Other commands, such as Slurm's scancel, must go on."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):  # The process has ended in the meantime.
            if "driftcal.jobs" in process.cmdline():
                process.send_signal(signal.SIGINT)
