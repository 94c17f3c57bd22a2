"""SASRec beside RecBole's, on MovieLens 100K under leave_last_out."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import driftcal
from benchmarks import peers
from benchmarks.common import speed_table, tested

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
    row = [
        "`sasrec`",
        "SASRec on MovieLens 100K",
        f"{ours['seconds']:,.0f} s",
        f"RecBole, {theirs['seconds']:,.0f} s",
        f"{theirs['seconds'] / ours['seconds']:.1f}",
        f"{ours['test_ndcg']:.4f}, {tested(split, theirs['lists']):.4f}",
    ]
    curve = ", ".join(f"{ndcg:.3f} after {seconds:,.0f} s" for seconds, ndcg in theirs["curve"])
    return (
        f"{speed_table([row])}\n\nRecBole's validation NDCG by epoch: {curve}. "
        f"driftcal's best was {ours['validation_ndcg']:.3f}, in epoch {ours['epochs']}."
    )


def _ours(data: Path) -> dict[str, float]:
    split, started = _split(data), time.process_time()
    fitted = driftcal.fit(split, "sasrec")
    lists = driftcal.recommend(fitted)
    return {
        "seconds": time.process_time() - started,
        "epochs": fitted.model.epochs,
        "validation_ndcg": fitted.score,
        "test_ndcg": driftcal.measure(split, lists)["ndcg"],
    }


if __name__ == "__main__":
    print(json.dumps(_ours(Path(sys.argv[1]))))
