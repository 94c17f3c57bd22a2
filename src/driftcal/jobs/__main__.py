"""Start one job: python -m driftcal.jobs SCRIPT FLAGS < SETTINGS."""

import gc
import os
import runpy
import signal
import sys

threads = sys.argv[sys.argv.index("--threads") + 1] if "--threads" in sys.argv else "1"
os.environ.update(POLARS_MAX_THREADS=threads, NUMBA_NUM_THREADS=threads)
# BLAS on several threads sums in another order, which would change the tables.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
# Ctrl-C during the imports would otherwise print a traceback.
on_interrupt = signal.getsignal(signal.SIGINT)
if on_interrupt is signal.default_int_handler:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
# Looking for garbage among the libraries' objects would take a fifth of a small job's time.
gc.disable()
main = runpy.run_path(sys.argv[1])["main"]
gc.freeze()
gc.enable()

from driftcal.jobs.runner import run  # noqa: E402

signal.signal(signal.SIGINT, on_interrupt)
run(main, sys.argv[2:])
gc.freeze()
