"""Running RecBole and implicit, in an environment of their own, on our splits."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import ROOT

_HERE = Path(__file__).parent
_ENVIRONMENT = ROOT / ".venv-peers"
#: driftcal's jobs run with these, which spare page faults. So the peers get them too.
_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**30)}


def _python() -> Path:
    python, wanted, installed = (
        _ENVIRONMENT / "bin" / "python",
        _HERE / "peers.txt",
        _ENVIRONMENT / "peers.txt",
    )
    if not installed.exists() or installed.read_text() != wanted.read_text():
        subprocess.run([sys.executable, "-m", "venv", _ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", wanted], check=True)
        shutil.copy(wanted, installed)
    return python


def run(worker: str, split: Any, **settings: Any) -> dict[str, Any]:
    """A worker reads split.npz in its folder, and writes result.npz."""
    parts = {
        "train": split.validation.training.matrix,
        "valid": split.validation.relevant,
        "test": split.test.relevant,
    }
    with tempfile.TemporaryDirectory() as folder:
        pairs = {name: np.array(matrix.nonzero()) for name, matrix in parts.items()}
        if (times := split.validation.training.times) is not None:
            pairs["times"] = times
        np.savez(Path(folder, "split.npz"), shape=parts["train"].shape, **pairs)
        command = [_python(), _HERE / "workers" / f"run_{worker}.py", json.dumps(settings)]
        done = subprocess.run(
            command, cwd=folder, env=os.environ | _HEAP, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise RuntimeError(f"{worker} failed:\n{done.stderr[-3000:]}")
        with np.load(Path(folder, "result.npz")) as result:
            return dict(result)
