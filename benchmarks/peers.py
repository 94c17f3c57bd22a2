"""Running other libraries, in environments of their own, on our splits."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import ROOT

_HERE = Path(__file__).parent
#: driftcal's jobs run with these, which spare page faults. So the peers get them too.
_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**30)}


def _python(environment: str) -> Path:
    """Return the Python of an environment, which is built from the text file of the same name."""
    folder, wanted = ROOT / f".venv-{environment}", _HERE / f"{environment}.txt"
    python, installed = folder / "bin" / "python", folder / wanted.name
    if not installed.exists() or installed.read_text() != wanted.read_text():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", wanted], check=True)
        shutil.copy(wanted, installed)
    return python


def run(worker: str, split: Any, **settings: Any) -> dict[str, Any]:
    """Return the result of a worker of RecBole or implicit, which gets the split's three parts."""
    parts = {
        "train": split.validation.training.matrix,
        "valid": split.validation.relevant,
        "test": split.test.relevant,
    }
    pairs = {name: np.array(matrix.nonzero()) for name, matrix in parts.items()}
    if (times := split.validation.training.times) is not None:
        pairs["times"] = times
    return run_in("peers", worker, {"shape": parts["train"].shape, **pairs}, settings)


def run_in(
    environment: str,
    worker: str,
    arrays: dict[str, Any],
    settings: dict[str, Any],
    cpu_limit: int | None = None,
) -> dict[str, Any]:
    """Return the result.npz of a worker, which finds the arrays as split.npz in its folder.

    The system kills a worker that has used `cpu_limit` seconds.
    """
    command = [_python(environment), _HERE / "workers" / f"run_{worker}.py", json.dumps(settings)]
    set_limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (cpu_limit, cpu_limit))
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "split.npz"), **arrays)
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | _HEAP,
            preexec_fn=set_limit if cpu_limit else None,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode == -signal.SIGKILL and cpu_limit:
            raise RuntimeError(f"{worker} was killed. Its limit was {cpu_limit} CPU seconds.")
        if done.returncode:
            raise RuntimeError(f"{worker} failed:\n{done.stderr[-3000:]}")
        with np.load(Path(folder, "result.npz")) as result:
            return dict(result)
