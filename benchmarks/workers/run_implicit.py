"""implicit's BPR or cosine neighbours on the split in the working directory, on one thread."""

import json
import sys
import time
from typing import Any

import numpy as np
from implicit.cpu.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import CosineRecommender
from scipy.sparse import csr_matrix


def curve(train: Any, valid: Any, point: dict[str, Any], epochs: int) -> np.ndarray:
    """Seconds of training so far, and validation NDCG@10, after each epoch."""
    model = BayesianPersonalizedRanking(**point, iterations=epochs, num_threads=1, random_state=0)
    users = np.flatnonzero(valid.getnnz(axis=1))
    seen, wanted = train[users].toarray() > 0, valid[users].toarray()
    discount = 1 / np.log2(np.arange(2, 12))
    ideal = np.cumsum(discount)[np.minimum(wanted.sum(axis=1), 10).astype(int) - 1]
    points = []

    def record(_epoch: int, seconds: float, *_: Any) -> None:
        scores = np.where(seen, np.inf, -model.user_factors[users] @ model.item_factors.T)
        best = np.argpartition(scores, 10, axis=1)[:, :10]
        best = np.take_along_axis(best, np.take_along_axis(scores, best, 1).argsort(axis=1), 1)
        points.append((seconds, (np.take_along_axis(wanted, best, 1) @ discount / ideal).mean()))

    model.fit(train, show_progress=False, callback=record)
    seconds, scores = np.array(points).T
    return np.array([seconds.cumsum(), scores])


def neighbours(train: Any, seen: Any, count: int) -> dict[str, Any]:
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        model = CosineRecommender(K=count, num_threads=1)
        model.fit(train, show_progress=False)
        lists, _scores = model.recommend(np.arange(seen.shape[0]), seen, N=10)
        seconds.append(time.perf_counter() - started)
    return {"seconds": min(seconds), "lists": lists}


def main() -> None:
    settings, split = json.loads(sys.argv[1]), np.load("split.npz")
    train, valid = (
        csr_matrix((np.ones(split[part].shape[1]), split[part]), tuple(split["shape"]))
        for part in ("train", "valid")
    )
    if "grid" in settings:
        curves = [
            curve(train.astype(np.float32), valid, point, settings["epochs"])
            for point in settings["grid"]
        ]
        np.savez("result.npz", curves=curves)
    else:
        np.savez("result.npz", **neighbours(train, train + valid, settings["neighbors"]))


if __name__ == "__main__":
    main()
