"""SASRec beside RecBole's, on MovieLens 100K under leave_last_out."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import driftcal
from benchmarks import peers
from benchmarks.common import table, tested

# With its default of 2,048, a batch outgrows the CPU's cache, and an epoch takes far longer.
# Even so one takes minutes, so none is begun after an hour.
_RECBOLE = {"train_batch_size": 256, "cpu_seconds": 3600}


def _split(data: Path) -> Any:
    log = driftcal.load(source="ml-100k", path=data / "ml-100k")
    return driftcal.split(driftcal.cut(log), "leave_last_out")


def against_recbole(data: Path) -> str:
    """Each tool runs in a fresh process. Reading the data is timed for neither."""
    split = _split(data)
    theirs = peers.run("recbole_sasrec", split, **_RECBOLE)
    command = [sys.executable, "-m", "benchmarks.sasrec", str(data)]
    ours = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    seconds, scores = theirs["curve"].T
    best = len(scores) - 1 - scores[::-1].argmax()
    runs = {
        "driftcal, with its refit": ours,
        "RecBole": (best + 1, scores[best], tested(split, theirs["lists"]), theirs["seconds"]),
    }
    rows = [
        [name, epoch, f"{valid:.4f}", f"{test:.4f}", f"{cost:,.0f}", f"{cost / ours[-1]:.1f}×"]
        for name, (epoch, valid, test, cost) in runs.items()
    ]
    header = ["", "Best epoch", "Validation NDCG@10", "Test NDCG@10", "CPU s", "Ratio"]
    curve = ", ".join(f"{score:.3f}" for score in scores)
    return (
        f"{table(header, rows)}\n\nRecBole reached its best epoch after {seconds[best]:,.0f} s. "
        f"Its validation NDCG by epoch: {curve}."
    )


def _ours(data: Path) -> list[float]:
    split, started = _split(data), time.process_time()
    fitted = driftcal.fit(split, "sasrec")
    lists = driftcal.recommend(fitted)
    seconds = time.process_time() - started
    return [fitted.model.epochs, fitted.score, driftcal.measure(split, lists)["ndcg"], seconds]


if __name__ == "__main__":
    print(json.dumps(_ours(Path(sys.argv[1]))))
