"""BPR beside RecBole's and implicit's, and where its epoch goes."""

import time
from pathlib import Path
from typing import Any

import numpy as np

import driftcal
from benchmarks import peers
from benchmarks.common import AUTHORS_GRID, dataset, fastest, speed_table, table, tested
from driftcal.config.grids import points
from driftcal.evaluation.fitting import ModelSpec
from driftcal.evaluation.tuning import tune
from driftcal.models.bpr.common import BPROptions, initial_weights
from driftcal.models.bpr.numba_engine import NumbaEngine
from driftcal.models.bpr.sampling import Sampler
from driftcal.models.scoring import Scorer
from driftcal.models.validation import Validation

_SETTINGS = {"learning_rate": 0.0001, "embedding_size": 64}
_RECBOLE = {
    "RecBole": {},
    "RecBole with larger batches": {"eval_batch_size": 409_600},
}
_IMPLICIT_GRID = {
    "factors": [64, 128],
    "learning_rate": [0.003, 0.01, 0.05],
    "regularization": [0.0001, 0.001, 0.01],
}


def _split(data: Path, name: str, size: str, length: int) -> Any:
    split = driftcal.split(driftcal.cut(driftcal.load(**dataset(data, name)), size, length))
    driftcal.fit(split, "bpr", max_epochs=2)  # Compiles the kernels.
    return split


def _fit(split: Any, settings: dict[str, Any]) -> tuple[Any, np.ndarray]:
    """The model, and per epoch its seconds of training and of validation, and its score."""
    validation, epochs = Validation(split.validation, split.k), []
    resumed = time.perf_counter()

    def validate(model: Any) -> float:
        nonlocal resumed
        trained, last = time.perf_counter(), resumed
        score = validation(model)
        resumed = time.perf_counter()
        epochs.append((trained - last, resumed - trained, score))
        return score

    return ModelSpec("bpr", settings).fit(split.validation.training, validate), np.array(epochs).T


def against_recbole(data: Path) -> str:
    """Our fit takes a second, so it is repeated around RecBole's to meet the same machine load."""
    split, runs = _split(data, "kuairec-14d", "1d", 14), {}
    fits = [_fit(split, _SETTINGS) for _ in range(3)]
    for name, more in _RECBOLE.items():
        runs[name] = peers.run("recbole", split, model="BPR", **_SETTINGS, **more)
        fits += [_fit(split, _SETTINGS) for _ in range(3)]
    training, validation, _ = np.median([epochs for _, epochs in fits], axis=0)
    lists = Scorer(fits[0][0], split.test).lists(10)
    runs = {"driftcal": {"training": training, "validation": validation, "lists": lists}} | runs
    milliseconds = {
        name: 1000 * (np.median(run["training"]) + np.median(run["validation"]))
        for name, run in runs.items()
    }
    ours, our_ndcg = milliseconds["driftcal"], tested(split, lists)
    rows = [
        [
            "`bpr`",
            "An epoch of BPR with validation, on KuaiRec's 14 days",
            f"{ours:.1f} ms",
            f"{name}, {milliseconds[name]:.1f} ms",
            f"{milliseconds[name] / ours:.1f}",
            f"{our_ndcg:.4f}, {tested(split, runs[name]['lists']):.4f}",
        ]
        for name in _RECBOLE
    ]
    return speed_table(rows)


def against_implicit(data: Path) -> str:
    """Both grids are searched, and only training is timed."""
    split, grid = _split(data, "goodreads-11hy", "6mo", 11), points(_IMPLICIT_GRID)
    theirs = peers.run("implicit", split, grid=grid, epochs=300)["curves"]
    goal = theirs[:, 1].max()
    ours = []
    for settings in points(AUTHORS_GRID):
        training, _, scores = _fit(split, settings)[1]
        ours.append((training.cumsum(), scores))
    rows = []
    for name, curves, searched in (
        ("driftcal", ours, points(AUTHORS_GRID)),
        ("implicit", theirs, grid),
    ):
        arrivals = [seconds[scores >= goal].min(initial=np.inf) for seconds, scores in curves]
        first = int(np.argmin(arrivals))
        point = ", ".join(f"{key} {value:g}" for key, value in searched[first].items())
        rows.append(
            [
                name,
                f"{max(scores.max() for _, scores in curves):.4f}",
                f"{arrivals[first]:.3f}",
                point,
            ]
        )
    return table(["", "Best validation NDCG@10", f"Seconds to reach {goal:.4f}", "With"], rows)


def profile(data: Path) -> str:
    split = _split(data, "kuairec-14d", "1d", 14)
    task, options = split.validation, BPROptions(**_SETTINGS)
    model = ModelSpec("bpr", _SETTINGS, epochs=20).fit(task.training)
    sampler, engine = (
        Sampler(task.training),
        NumbaEngine(initial_weights(task.training, 64), options),
    )
    triples, validation = sampler.draw(0), Validation(task, 10)
    blocks = np.array_split(validation.users, -(-len(validation.users) // 128))
    scoring = fastest(lambda: [model.score(block).shape for block in blocks], 20)[0]
    parts = {
        "Shuffling, and drawing negatives": fastest(lambda: sampler.draw(1), 20)[0],
        "Gradients and Adam": fastest(lambda: engine.train(triples), 20)[0],
        "Validation: scores": scoring,
        "Validation: masking, top-k and NDCG": fastest(lambda: validation(model), 20)[0] - scoring,
    }
    whole = sum(parts.values())
    rows = [
        [name, f"{1000 * seconds:.2f}", f"{seconds / whole:.0%}"] for name, seconds in parts.items()
    ]
    return table(["Part of an epoch", "ms", "Share"], rows)


def on_gpu(data: Path) -> str:
    import torch

    if not torch.cuda.is_available():
        return "Skipped: there is no GPU here."
    validation, rows = Validation(_split(data, "kuairec-14d", "1d", 14).validation, 10), []
    tune("bpr", [{"device": "cuda", "max_epochs": 2}], validation)
    for device in ("cpu", "cuda"):
        grid = points(AUTHORS_GRID | {"device": [device]})
        seconds, found = fastest(lambda grid=grid: tune("bpr", grid, validation), 1)
        name = torch.cuda.get_device_name() if device == "cuda" else "One CPU thread"
        rows.append([name, f"{seconds:.1f}", f"{found.best.score:.4f}"])
    return table(["The 15-point grid on", "Seconds", "Best validation NDCG@10"], rows)
