"""TIFU-KNN (Hu et al. 2020), with Cornac's user vectors.

Cornac 3.0.1 averages the neighbours' vectors over the items too, so that they add the same number
to every score and change no list. It also searches them in a dense KD-tree, which takes gigabytes
on a wide catalogue. So the neighbours are found and averaged here, on sparse vectors.
"""

from functools import lru_cache

import numpy as np
import pandas as pd
import periods
from cornac.models import TIFUKNN
from periods import ITEM, TIME, USER, Period, Tuning
from scipy.sparse import csr_array

TENTHS = [tenth / 10 for tenth in range(1, 11)]
#: The usual search space. It is searched one setting at a time, from Cornac's defaults.
GRID = {
    "alpha": [0, *TENTHS],
    "n_neighbors": [100, 300, 500, 700, 900, 1100, 1300],
    "n_groups": [3, 7, 11, 15, 19, 23],
    "group_decay_rate": TENTHS,
    "within_decay_rate": TENTHS,
}
#: No trial begins after this share of the CPU time, so that the refit has enough.
TUNING_SHARE = 0.8
USERS_PER_BLOCK = 256


@lru_cache(1)
def baskets(period: Period) -> list[list[np.ndarray]]:
    """Return each user's baskets in time order. A basket is a user's items of one time."""
    by_user = [[] for _ in range(period.shape[0])]
    items = period.history[ITEM].to_numpy()
    for (user, _), rows in sorted(period.history.groupby([USER, TIME]).indices.items()):
        by_user[user].append(items[rows])
    return by_user


@lru_cache(1)
def user_vectors(period: Period, **settings: float) -> csr_array:
    model, items, values = TIFUKNN(**settings), [], []
    model.iid_map = None
    for history in baskets(period):
        # Cornac's vectors are dense, so it gets the user's own items, numbered from 0.
        own = np.unique(np.concatenate(history)) if history else np.zeros(0, int)
        model.num_items = len(own)
        values.append(model._compute_user_vector([own.searchsorted(basket) for basket in history]))
        items.append(own)
    starts = np.cumsum([0, *map(len, items)])
    return csr_array((np.concatenate(values), np.concatenate(items), starts), period.shape)


def blocks(period: Period) -> list[np.ndarray]:
    return np.array_split(period.users, len(period.users) // USERS_PER_BLOCK + 1)


@lru_cache(1)
def neighbour_means(period: Period, n_neighbors: int, **settings: float) -> list[csr_array]:
    """Return for each block of users the mean vectors of their nearest neighbours."""
    vectors, means = user_vectors(period, **settings), []
    transposed = vectors.T.tocsr()
    squares = vectors.power(2).sum(axis=1)
    squares[squares == 0] = np.inf  # These users had not come yet.
    for users in blocks(period):
        # These are the squared distances less the user's own square, which changes no order.
        distances = squares - 2 * (vectors[users] @ transposed).toarray()
        nearest = np.argpartition(distances, n_neighbors)[:, :n_neighbors]
        shares = np.full(nearest.size, 1 / n_neighbors, np.float32)
        starts = np.arange(len(users) + 1) * n_neighbors
        means.append(csr_array((shares, nearest.ravel(), starts), distances.shape) @ vectors)
    return means


def recommend(period: Period, alpha: float, n_neighbors: int, **settings: float) -> pd.DataFrame:
    vectors = user_vectors(period, **settings)
    means, lists = neighbour_means(period, n_neighbors, **settings), []
    for users, mean in zip(blocks(period), means, strict=True):
        scores = alpha * vectors[users] + (1 - alpha) * mean
        for user, start, end in zip(users, scores.indptr[:-1], scores.indptr[1:], strict=True):
            best = np.argsort(-scores.data[start:end])[: period.k]
            lists += [(user, item) for item in scores.indices[start:end][best]]
    return pd.DataFrame(lists, columns=[USER, ITEM])


def tune_and_recommend(test: Period, tuning: Tuning) -> pd.DataFrame:
    validation = test.earlier(1)
    defaults = {name: getattr(TIFUKNN(), name) for name in GRID}
    tuning.record(defaults, validation.ndcg(recommend(validation, **defaults)))
    for name in [*GRID, "alpha", "n_neighbors"]:  # These two again, for the vectors that won.
        for value in GRID[name]:
            settings = tuning.best | {name: value}
            is_new = all(trial["settings"] != settings for trial in tuning.trials)
            if is_new and tuning.spent < TUNING_SHARE:
                tuning.record(settings, validation.ndcg(recommend(validation, **settings)))
    return recommend(test, **tuning.best)


if __name__ == "__main__":
    periods.run(tune_and_recommend)
