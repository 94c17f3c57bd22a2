"""Exact ranks within the rows of a block of scores. Minus infinity marks what takes no rank.

Each score becomes a 32-bit key, which is packed above a 32-bit label into one integer. NumPy's
vectorised sort of those does the work of an argsort several times faster.
"""

import numpy as np

from driftcal.compute.jit import kernel

#: The key of minus infinity, which sorts last.
_UNRANKED = 0xFFFFFFFF
# The bits of a float32.
_SIGN_BIT = 0x80000000
_MAGNITUDE_BITS = 0x7FFFFFFF
_MINUS_INFINITY_BITS = 0xFF800000


def forward_order(scores: np.ndarray, tie_rank: np.ndarray) -> np.ndarray:
    """Return each row's columns from best to worst. Of equal scores the lower `tie_rank` wins."""
    dtype = np.uint16 if len(tie_rank) <= 2**16 else np.uint32
    column_by_tie_rank = np.argsort(tie_rank).astype(dtype)
    return _unpack_columns(_pack_and_sort(scores, tie_rank), column_by_tie_rank)


def doubled_ranks(scores: np.ndarray) -> np.ndarray:
    """Return twice each score's rank in its row, so that a mean of ties is whole, or 0 for none."""
    return _unpack_doubled_ranks(_pack_and_sort(scores, np.arange(scores.shape[1])))


def sort_keys(scores: np.ndarray) -> np.ndarray:
    """Return 32-bit keys that ascend as a row's scores descend, and are equal for equal scores."""
    if scores.dtype == np.float32:
        return _keys_from_bits(scores.view(np.uint32))
    return _dense_ranks(scores)


def _pack_and_sort(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each row's packed keys and labels, from the best score on. A column has one label."""
    packed = _pack(sort_keys(scores), labels.astype(np.uint32))
    packed.sort(axis=1)
    return packed


def _dense_ranks(scores: np.ndarray) -> np.ndarray:
    """Return the number of distinct higher scores in the row, as the key of a float64."""
    order = np.argsort(-scores, axis=1)
    ordered = np.take_along_axis(scores, order, axis=1)
    ordered_ranks = np.zeros(scores.shape, np.uint32)
    np.cumsum(ordered[:, 1:] != ordered[:, :-1], axis=1, out=ordered_ranks[:, 1:])
    ordered_ranks[ordered == -np.inf] = _UNRANKED
    ranks = np.empty_like(ordered_ranks)
    np.put_along_axis(ranks, order, ordered_ranks, axis=1)
    return ranks


@kernel
def _keys_from_bits(bits: np.ndarray) -> np.ndarray:
    keys = np.empty_like(bits)
    for row in range(len(bits)):
        for column in range(bits.shape[1]):
            value = bits[row, column]
            # The bits of negative floats already ascend as they fall. Minus zero counts as zero.
            is_negative = value > _SIGN_BIT
            key = value if is_negative else np.uint32(_MAGNITUDE_BITS - (value & _MAGNITUDE_BITS))
            keys[row, column] = np.uint32(_UNRANKED) if value == _MINUS_INFINITY_BITS else key
    return keys


@kernel
def _pack(keys: np.ndarray, labels: np.ndarray) -> np.ndarray:
    packed = np.empty(keys.shape, np.uint64)
    for row in range(len(keys)):
        for column in range(len(labels)):
            packed[row, column] = np.uint64(keys[row, column]) << np.uint64(32) | labels[column]
    return packed


@kernel
def _unpack_columns(packed: np.ndarray, column_by_label: np.ndarray) -> np.ndarray:
    order = np.empty(packed.shape, column_by_label.dtype)
    for row in range(len(packed)):
        for place in range(packed.shape[1]):
            label = np.uint32(packed[row, place])
            order[row, place] = column_by_label[label]
    return order


@kernel
def _unpack_doubled_ranks(packed: np.ndarray) -> np.ndarray:
    """Each run of equal keys, from `first` to before `end`, shares the mean of its ranks."""
    ranks = np.empty(packed.shape, np.uint32)
    # Even the constants are unsigned, since Numba's sum of a signed and an unsigned is signed.
    width, one, label_bits = np.uint64(packed.shape[1]), np.uint64(1), np.uint64(32)
    for row in range(len(packed)):
        first = np.uint64(0)
        while first < width:
            key = packed[row, first] >> label_bits
            end = first + one
            while end < width and packed[row, end] >> label_bits == key:
                end += one
            doubled_rank = np.uint64(0) if key == np.uint64(_UNRANKED) else first + one + end
            while first < end:
                column = np.uint32(packed[row, first])
                ranks[row, column] = doubled_rank
                first += one
    return ranks
