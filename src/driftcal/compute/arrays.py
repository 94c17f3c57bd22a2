"""NumPy arrays by name, which is the form in which a fitted method is saved."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

Arrays = dict[str, np.ndarray]


def nested(groups: Mapping[str, Mapping[str, np.ndarray]]) -> Arrays:
    """Return the arrays of several groups together, under names such as 'group.array'."""
    return {
        f"{group}.{name}": array
        for group, arrays in groups.items()
        for name, array in arrays.items()
    }


def group_of(arrays: Arrays, group: str) -> Arrays:
    """Return one of the groups that `nested` has put together."""
    prefix = f"{group}."
    return {
        name.removeprefix(prefix): array
        for name, array in arrays.items()
        if name.startswith(prefix)
    }


def sparse_to_arrays(matrix: csr_array) -> Arrays:
    shape = np.array(matrix.shape)
    return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": shape}


def sparse_from_arrays(arrays: Arrays) -> csr_array:
    shape = tuple(arrays["shape"])
    return csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape)


def extended(values: np.ndarray, length: int, fill: float) -> np.ndarray:
    """Return the values with `fill` appended along their last axis, until that has this length."""
    missing = length - values.shape[-1]
    if missing == 0:
        return values
    return np.append(values, np.full((*values.shape[:-1], missing), fill, values.dtype), axis=-1)
