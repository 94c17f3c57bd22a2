"""BPR's epoch in vectorised Numba. `torch_engine` is the plain version of the same updates.

Dense Adam moves every row at every step, and streaming all rows through the cache is what costs.
An epoch's batches are known in advance, so a row that a batch updates is carried on at once, in
registers, through the idle steps before the next batch that reads it. The result is dense Adam's.
"""

from typing import Any, NamedTuple

import numpy as np

from driftcal.compute.jit import inline, kernel
from driftcal.compute.simd import (
    HAS_WIDE_VECTORS,
    LANES,
    aligned_zeros,
    filled,
    flushed,
    load,
    maximum,
    padded,
    prefetch,
    root,
    store,
    total,
)
from driftcal.models.bpr.common import BETA1, BETA2, EPSILON, BPROptions

# After this many idle steps momentum is below 1e-8 of what it was, and moves no float32 weight.
_MOVING_STEPS = 176
# Floors far below EPSILON that keep the moments out of the slow denormal range.
_MEAN_FLOOR, _SQUARE_FLOOR = 1e-25, 1e-33
# Beyond this margin the sigmoid is 0 or 1 to float32.
_SATURATED, _FLAT = 25.0, 2e-11
_AHEAD = 6
# Rows up to this wide get a kernel of their own, with its loops unrolled.
_UNROLLED = 256


class Schedule(NamedTuple):
    """An epoch's work. It suits every engine with this batch size and kind of weight decay."""

    triples: np.ndarray
    visits: np.ndarray
    bounds: np.ndarray


class NumbaEngine:
    def __init__(self, weights: np.ndarray, options: BPROptions) -> None:
        self.options = options
        rows, self.size = weights.shape
        # Padding starts at zero, gets no gradient and stays zero.
        shape = (rows, padded(self.size))
        self.table, self.gradient = aligned_zeros(shape), aligned_zeros(shape)
        self.moments = aligned_zeros((rows, 2 * shape[1]))
        self.table[:, : self.size] = weights
        # A tuple's length is part of its type, which makes the width a constant of the kernel.
        self.vectors = (0,) * (shape[1] // LANES if shape[1] <= _UNROLLED else 0)
        self.steps = 0

    def weights(self) -> np.ndarray:
        return self.table[:, : self.size].copy()

    def train(self, triples: np.ndarray) -> None:
        self.follow(self.schedule(triples))

    def schedule(self, triples: np.ndarray) -> Schedule:
        batch_size, decays = self.options.batch_size, self.options.weight_decay > 0
        return Schedule(triples, *_schedule(triples, batch_size, len(self.table), decays))

    def follow(self, schedule: Schedule) -> None:
        options, (triples, visits, bounds) = self.options, schedule
        batches = -(-len(triples) // options.batch_size)
        step = self.steps + np.arange(1, batches + 1)
        # Adam's two bias corrections, folded into its step size and its epsilon.
        correction = np.sqrt(1 - BETA2**step)
        with np.errstate(over="ignore"):
            rates = (options.learning_rate * correction / (1 - BETA1**step)).astype(np.float32)
        _train(
            self.table,
            self.gradient,
            self.moments,
            self.vectors,
            triples,
            options.batch_size,
            visits,
            bounds,
            rates,
            (EPSILON * correction).astype(np.float32),
            np.float32(options.weight_decay),
        )
        self.steps += batches


@kernel
def _schedule(
    triples: np.ndarray, batch_size: int, rows: int, every_row: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Per batch, the rows to update, each with the batch that needs it next.

    The first batch updates all rows. With weight decay no row is ever idle, so every batch does,
    and the schedule stays empty.
    """
    batches = 0 if every_row else -(-len(triples) // batch_size)
    visits = np.empty((min(3 * len(triples), batches * rows) + rows + 1, 2), np.uint32)
    bounds = np.zeros(batches + 1, np.int64)
    needed = np.full(rows, batches, np.uint32)
    used = np.zeros(rows, np.uint8)
    flat = triples.reshape(-1)
    count = 0
    for batch in range(batches - 1, -1, -1):
        for row in flat[3 * batch * batch_size : 3 * (batch + 1) * batch_size]:
            used[row] = 1
        if batch == 0:
            used[:] = 1
        # Alternate directions, so that a pass starts on the rows that are still in the cache.
        row, direction = (0, 1) if batch % 2 else (rows - 1, -1)
        for _ in range(rows):
            at = np.uint64(row)
            visits[np.uint64(count), 0] = at
            visits[np.uint64(count), 1] = needed[at]
            count += used[at]
            row += direction
        for row in range(rows):
            needed[row] = batch if used[row] else needed[row]
            used[row] = 0
        bounds[batch] = count
    return visits, bounds


@inline
def _sigmoid_of_minus(margin: Any) -> Any:
    """1 / (1 + exp(margin)), by a series for exp(margin / 32) that is then squared five times."""
    x = maximum(maximum(margin, -_SATURATED) * -1, -_SATURATED) * (-1 / 32)
    power = x * (1 / 40320) + 1 / 5040
    for factorial in (720, 120, 24, 6, 2, 1, 1):
        power = power * x + 1 / factorial
    for _ in range(5):
        power = power * power
    return flushed(1 / (power + 1), _FLAT)


@inline
def _accumulate(
    table: np.ndarray, gradient: np.ndarray, width: int, batch: np.ndarray, slopes: np.ndarray
) -> None:
    """Add the gradient of the batch's mean of −log sigmoid(margin), a few triples at a time."""
    scale = np.float32(1 / len(batch))
    for first in range(0, len(batch), LANES):
        count = min(LANES, len(batch) - first)
        for place in range(count):
            at = np.uint64(first + place)
            user, liked, other = batch[at, 0] * width, batch[at, 1] * width, batch[at, 2] * width
            margin = filled(table, 0)
            for lane in range(0, width, LANES):
                gap = load(table, liked + lane) - load(table, other + lane)
                margin = margin + load(table, user + lane) * gap
                if HAS_WIDE_VECTORS:  # With narrower ones this costs more than it saves.
                    prefetch(gradient, user + lane)
                    prefetch(gradient, liked + lane)
                    prefetch(gradient, other + lane)
            slopes[place] = total(margin)
        store(slopes, 0, _sigmoid_of_minus(load(slopes, 0)) * -scale)
        for place in range(count):
            at = np.uint64(first + place)
            user, liked, other = batch[at, 0] * width, batch[at, 1] * width, batch[at, 2] * width
            slope = slopes[place]
            for lane in range(0, width, LANES):
                gap = load(table, liked + lane) - load(table, other + lane)
                pull = load(table, user + lane) * slope
                store(gradient, user + lane, load(gradient, user + lane) + gap * slope)
                store(gradient, liked + lane, load(gradient, liked + lane) + pull)
                store(gradient, other + lane, load(gradient, other + lane) - pull)


@kernel
def _train(
    table: np.ndarray,
    gradient: np.ndarray,
    moments: np.ndarray,
    vectors: tuple[int, ...],
    triples: np.ndarray,
    batch_size: int,
    visits: np.ndarray,
    bounds: np.ndarray,
    rates: np.ndarray,
    epsilons: np.ndarray,
    weight_decay: np.float32,
) -> None:
    rows, width = len(table), len(vectors) * LANES if len(vectors) else table.shape[1]
    slopes = np.zeros(LANES, np.float32)
    mean_decay = np.empty(len(rates), np.float32)
    square_decay = np.empty(len(rates), np.float32)
    root_decay = np.empty(len(rates), np.float32)
    for idle in range(len(rates)):
        mean_decay[idle] = BETA1**idle if idle <= _MOVING_STEPS else 0
        square_decay[idle] = max(BETA2**idle, 1e-30)
        root_decay[idle] = np.sqrt(square_decay[idle])
    scheduled = len(bounds) > 1
    for batch in range(len(rates)):
        drawn = triples[batch * batch_size : (batch + 1) * batch_size]
        _accumulate(table, gradient, width, drawn, slopes)
        rate, epsilon = rates[batch], epsilons[batch]
        first, last = (bounds[batch + 1], bounds[batch]) if scheduled else (0, rows)
        for visit in range(first, last):
            row: Any = visit
            ahead: Any = visit + _AHEAD
            idle = 0
            if scheduled:
                row = np.int64(visits[np.uint64(visit), 0])
                idle = visits[np.uint64(visit), 1] - batch - 1
                ahead = np.int64(visits[np.uint64(min(ahead, last - 1)), 0])
            for lane in range(0, width, LANES):
                at, soon = row * width + lane, ahead * width + lane
                prefetch(moments, 2 * soon)
                prefetch(moments, 2 * soon + LANES)
                prefetch(table, soon)
                prefetch(gradient, soon)
                weight = load(table, at)
                slope = load(gradient, at) + weight * weight_decay
                mean = load(moments, 2 * at) * BETA1 + slope * (1 - BETA1)
                square = load(moments, 2 * at + LANES) * BETA2 + (
                    slope * slope * (1 - BETA2) + _SQUARE_FLOOR
                )
                spread = root(square)
                move = rate / (spread + epsilon)
                kept = mean
                if idle:
                    for later in range(np.uint64(1), np.uint64(min(idle, _MOVING_STEPS) + 1)):
                        step = np.uint64(batch) + later
                        move = move + (rates[step] * mean_decay[later]) / (
                            spread * root_decay[later] + epsilons[step]
                        )
                    kept = mean * mean_decay[np.uint64(idle)]
                    square = square * square_decay[np.uint64(idle)]
                store(table, at, weight - mean * move)
                store(gradient, at, filled(table, 0))
                store(moments, 2 * at, flushed(kept, _MEAN_FLOOR))
                store(moments, 2 * at + LANES, square)
