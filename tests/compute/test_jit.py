"""The cache of compiled kernels, as new processes find it."""

import os
import subprocess
import sys

from llvmlite.binding import get_host_cpu_name

PROGRAM = """
import numpy as np
from driftcal.compute.jit import cache_folder
from driftcal.rerankers.ranks import sort_keys

assert sort_keys(np.float32([[1, 2]])).argmin() == 1
print(cache_folder())
"""


def compile_at_once(process_count, **variables):
    """Run a kernel in several processes, and return the cache folder that each has used."""
    command, environment = [sys.executable, "-c", PROGRAM], os.environ | variables
    processes = [
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
        for _ in range(process_count)
    ]
    folders = [process.communicate()[0].strip() for process in processes]
    assert [process.returncode for process in processes] == [0] * process_count
    return folders


def test_jobs_that_start_together_share_one_cache_per_cpu_type(tmp_path):
    for folder in compile_at_once(3, NUMBA_CACHE_DIR=str(tmp_path)):
        assert folder.startswith(str(tmp_path / get_host_cpu_name()))
    assert len(list(tmp_path.rglob("*.nbc"))) == 1


def test_a_cache_folder_that_cannot_be_made_is_replaced(tmp_path):
    (tmp_path / "file").touch()
    inside_a_file = tmp_path / "file" / "cache"
    [folder] = compile_at_once(1, NUMBA_CACHE_DIR=str(inside_a_file), TMPDIR=str(tmp_path))
    assert folder.startswith(str(tmp_path / "driftcal-"))
