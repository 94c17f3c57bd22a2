"""Start one job: python -m driftcal.jobs SCRIPT FLAGS < SETTINGS."""

import gc
import os
import runpy
import sys

threads = sys.argv[sys.argv.index("--threads") + 1] if "--threads" in sys.argv else "1"
os.environ.update(POLARS_MAX_THREADS=threads, NUMBA_NUM_THREADS=threads)
# BLAS on several threads sums in another order, which would change the tables.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
# Looking for garbage among the libraries' objects would take a fifth of a small job's time.
gc.disable()
main = runpy.run_path(sys.argv[1])["main"]
gc.freeze()
gc.enable()

from driftcal.jobs.frame import run  # noqa: E402

run(main, sys.argv[2:])
gc.freeze()
