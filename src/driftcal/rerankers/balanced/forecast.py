"""The mix of categories that `balanced` expects a user to consume next.

It is the mix of their candidates, by the probabilities of those, together with the categories of
the items that they have had. `reference.py` has the plain version.
"""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel, subroutine
from driftcal.compute.sparse import CsrArrays, csr_arrays

#: The model's prediction counts as so many items, beside those that the user has had.
PREDICTION_ITEMS = 100


def category_forecast(
    items: np.ndarray,
    probabilities: np.ndarray,
    training_rows: csr_array,
    item_categories: csr_array,
) -> csr_array:
    """Return users by categories. A row sums to 1, or is empty if none of its items has one."""
    shape = len(items), item_categories.shape[1]
    rows, categories = csr_arrays(training_rows), csr_arrays(item_categories)
    indptr, indices, shares = _forecast(items, probabilities, rows, categories, shape[1])
    return csr_array((shares, indices, indptr), shape)


@kernel
def _forecast(
    items: np.ndarray,
    probabilities: np.ndarray,
    training_rows: CsrArrays,
    item_categories: CsrArrays,
    category_count: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the forecast as the `indptr`, `indices` and `data` of a CSR matrix."""
    indptr = np.zeros(len(items) + 1, np.int32)
    indices, shares = np.empty(0, np.int32), np.empty(0)
    sums = np.zeros(category_count)
    for user in range(len(items)):
        start = indptr[user]
        if start + category_count > len(indices):
            indices = np.append(indices, np.empty(start + category_count, np.int32))
            shares = np.append(shares, np.empty(start + category_count))
        reached = indices[start:]  # The categories are written straight to the result.

        size = _add_items(items[user], probabilities[user], item_categories, sums, reached, 0)
        _rescale(sums, reached[:size], PREDICTION_ITEMS)
        had = slice(training_rows.indptr[user], training_rows.indptr[user + 1])
        own_items, weights = training_rows.indices[had], training_rows.data[had]
        size = _add_items(own_items, weights, item_categories, sums, reached, size)
        _rescale(sums, reached[:size], 1)

        for place in range(size):
            shares[start + place] = sums[reached[place]]
            sums[reached[place]] = 0
        indptr[user + 1] = start + size
    return indptr, indices[: indptr[-1]], shares[: indptr[-1]]


@subroutine
def _add_items(
    items: np.ndarray,
    weights: np.ndarray,
    item_categories: CsrArrays,
    sums: np.ndarray,
    reached: np.ndarray,
    size: int,
) -> int:
    """Add the items' weights to their categories' sums. Return how many categories are reached."""
    for place in range(len(items)):
        if weights[place] <= 0:  # This skips the padding too.
            continue
        item = items[place]
        for entry in range(item_categories.indptr[item], item_categories.indptr[item + 1]):
            category = item_categories.indices[entry]
            weight = weights[place] * item_categories.data[entry]
            if sums[category] == 0 and weight > 0:
                reached[size] = category
                size += 1
            sums[category] += weight
    return size


@subroutine
def _rescale(sums: np.ndarray, categories: np.ndarray, wanted_total: float) -> None:
    total = 0.0
    for category in categories:
        total += sums[category]
    for category in categories:
        sums[category] = wanted_total * (sums[category] / total)
