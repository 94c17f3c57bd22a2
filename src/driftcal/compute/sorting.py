"""A stable argsort of float32, several times as fast as NumPy's."""

import numpy as np

_ALL_BUT_SIGN = np.int32(2**31 - 1)


def descending_order(values: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of the `count` highest along the last axis. Of equals, the first wins.

    Each value becomes an integer that sorts as it does, with its position packed below it. NumPy
    sorts plain integers on vectors.
    """
    bits = (np.float32(0) - values).view(np.int32)  # Unlike a minus sign, this makes no -0.
    bits ^= (bits >> 31) & _ALL_BUT_SIGN  # The bits of negative numbers run the wrong way.
    keys = bits.astype(np.int64) << 32
    keys |= np.arange(values.shape[-1])
    if count < values.shape[-1]:
        keys.partition(count)
    return np.sort(keys[..., :count]).astype(np.int32)
