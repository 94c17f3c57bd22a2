"""Exact ranks within the rows of a block of scores. Minus infinity marks what takes no rank.

Each score is packed with its tie-breaker into one 64-bit integer, so NumPy's vectorised sort does
the work of an argsort several times faster.
"""

import numpy as np

from driftcal.compute.jit import kernel

_LAST = 0xFFFFFFFF


def sort_keys(scores: np.ndarray) -> np.ndarray:
    """32-bit keys that ascend as a row's scores descend, and are equal for equal scores."""
    if scores.dtype == np.float32:
        return _float_keys(scores.view(np.uint32))
    order = np.argsort(-scores, axis=1)
    ordered = np.take_along_axis(scores, order, axis=1)
    steps = np.zeros(scores.shape, np.uint32)
    np.cumsum(ordered[:, 1:] != ordered[:, :-1], axis=1, out=steps[:, 1:])
    steps[ordered == -np.inf] = _LAST
    keys = np.empty_like(steps)
    np.put_along_axis(keys, order, steps, axis=1)
    return keys


def _sorted(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    packed = _pack(sort_keys(scores), labels.astype(np.uint32))
    packed.sort(axis=1)
    return packed


def forward_order(scores: np.ndarray, tie_rank: np.ndarray) -> np.ndarray:
    """Each row's columns from best to worst."""
    dtype = np.uint16 if len(tie_rank) <= 1 << 16 else np.uint32
    return _columns(_sorted(scores, tie_rank), np.argsort(tie_rank).astype(dtype))


def doubled_ranks(scores: np.ndarray) -> np.ndarray:
    """Twice each score's rank in its row, so that an average of ties is whole. 0 for no rank."""
    return _average_ranks(_sorted(scores, np.arange(scores.shape[1])))


@kernel
def _float_keys(bits: np.ndarray) -> np.ndarray:
    keys = np.empty_like(bits)
    for row in range(len(bits)):
        for column in range(bits.shape[1]):
            value = bits[row, column]
            # Negative floats already ascend as they fall. Minus zero counts as zero.
            key = value if value > 0x80000000 else np.uint32(0x7FFFFFFF - (value & 0x7FFFFFFF))
            keys[row, column] = np.uint32(_LAST) if value == 0xFF800000 else key
    return keys


@kernel
def _pack(keys: np.ndarray, labels: np.ndarray) -> np.ndarray:
    packed = np.empty(keys.shape, np.uint64)
    for row in range(len(keys)):
        for column in range(len(labels)):
            packed[row, column] = np.uint64(keys[row, column]) << np.uint64(32) | labels[column]
    return packed


@kernel
def _columns(packed: np.ndarray, by_tie_rank: np.ndarray) -> np.ndarray:
    order = np.empty(packed.shape, by_tie_rank.dtype)
    for row in range(len(packed)):
        for place in range(packed.shape[1]):
            order[row, place] = by_tie_rank[np.uint32(packed[row, place])]
    return order


@kernel
def _average_ranks(packed: np.ndarray) -> np.ndarray:
    ranks = np.empty(packed.shape, np.uint32)
    width = np.uint64(packed.shape[1])
    one, shift = np.uint64(1), np.uint64(32)
    for row in range(len(packed)):
        first = np.uint64(0)
        while first < width:
            key, end = packed[row, first] >> shift, first + one
            while end < width and packed[row, end] >> shift == key:
                end += one
            rank = np.uint64(0) if key == np.uint64(_LAST) else first + end + one
            while first < end:
                ranks[row, np.uint32(packed[row, first])] = rank
                first += one
    return ranks
