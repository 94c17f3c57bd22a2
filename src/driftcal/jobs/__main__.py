"""Start one job, or a batch of them.

python -m driftcal.jobs SCRIPT FLAGS < SETTINGS
python -m driftcal.jobs SCRIPT... --batch < JOBS
"""

import gc
import os
import runpy
import signal
import sys
from itertools import takewhile

from driftcal.compute import threads
from driftcal.errors import INTERRUPTED_STATUS

scripts = list(takewhile(lambda argument: not argument.startswith("--"), sys.argv[1:]))
flags = sys.argv[1 + len(scripts) :]
threads.set_before_imports(int(flags[flags.index("--threads") + 1]) if "--threads" in flags else 1)

# Ctrl-C during the imports would otherwise print a traceback. SIG_DFL will not do here: importing
# polars sets a handler that passes the signal on to a function, but drops it if there is none.
on_interrupt = signal.getsignal(signal.SIGINT)
if on_interrupt is signal.default_int_handler:
    signal.signal(signal.SIGINT, lambda number, frame: os._exit(INTERRUPTED_STATUS))

# Looking for garbage among the libraries' objects would take a fifth of a small job's time.
gc.disable()
main_by_script = {script: runpy.run_path(script)["main"] for script in scripts}
gc.freeze()
gc.enable()
gc.set_threshold(20_000)  # The default of 700 adds nearly a tenth to the time for figures.

from driftcal.jobs.runner import BATCH_FLAG, run, run_batch  # noqa: E402

signal.signal(signal.SIGINT, on_interrupt)
if flags == [BATCH_FLAG]:
    run_batch(main_by_script)
else:
    run(main_by_script[scripts[0]], flags)
gc.freeze()  # Python would look for garbage once more as it exits.
