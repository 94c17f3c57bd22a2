"""BPR's epoch in vectorised Numba. `torch_engine` is the plain version of the same updates.

Dense Adam moves every row at every step, since a row's momentum lasts after its gradient is gone.
Streaming all rows through the cache is what costs. But an epoch's batches are known in advance. So
when a batch updates a row, the row also takes, at once and in registers, all the idle steps before
the next batch that reads it. The result is dense Adam's.

`load`, `store` and `prefetch` address an array as if it were flat, in vectors of `LANES` floats.
`mean` and `square` are Adam's first and second moments.
"""

import math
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

#: After this many idle steps momentum is below 1e-8 of what it was, and moves no float32 weight.
_MOVING_STEPS = 176
#: Floors far below EPSILON, which keep the moments out of the slow denormal range.
_MEAN_FLOOR, _SQUARE_FLOOR = 1e-25, 1e-33
#: Beyond this margin the sigmoid counts as 0 or 1. The floor is just above its value there.
_SATURATED_MARGIN, _SIGMOID_FLOOR = 25.0, 2e-11
#: A row is fetched into the cache so many rows before its update.
_PREFETCH_DISTANCE = 6
#: Each width up to this one gets a kernel of its own, with its loops unrolled.
_MOST_UNROLLED_WIDTH = 256


class EpochPlan(NamedTuple):
    """An epoch's work. It suits every engine with the same batch size and kind of weight decay."""

    triples: np.ndarray
    #: Pairs of a row to update and the next batch that reads that row, the last batch's first.
    updates: np.ndarray
    #: A batch's updates are `updates[bounds[batch + 1] : bounds[batch]]`.
    bounds: np.ndarray


class NumbaEngine:
    def __init__(self, weights: np.ndarray, options: BPROptions) -> None:
        self.options = options
        rows, self.embedding_size = weights.shape
        # Rows are padded to whole vectors. Padding starts at zero, gets no gradient and stays zero.
        width = padded(self.embedding_size)
        self.table = aligned_zeros((rows, width))
        self.gradient = aligned_zeros((rows, width))
        #: For each vector of the table, a vector of its mean and then one of its square.
        self.moments = aligned_zeros((rows, 2 * width))
        self.table[:, : self.embedding_size] = weights
        # A tuple's length is part of its type, which makes the width a constant of the kernel.
        self.unrolled_vectors = (0,) * (width // LANES) if width <= _MOST_UNROLLED_WIDTH else ()
        self.steps = 0

    def weights(self) -> np.ndarray:
        """Return a copy of the table of embeddings."""
        return self.table[:, : self.embedding_size].copy()

    def train(self, triples: np.ndarray) -> None:
        """Train for one epoch on these triples."""
        self.train_by_plan(self.plan(triples))

    def plan(self, triples: np.ndarray) -> EpochPlan:
        has_weight_decay = self.options.weight_decay > 0
        updates, bounds = _plan(triples, self.options.batch_size, len(self.table), has_weight_decay)
        return EpochPlan(triples, updates, bounds)

    def train_by_plan(self, plan: EpochPlan) -> None:
        options = self.options
        batches = math.ceil(len(plan.triples) / options.batch_size)
        steps = self.steps + np.arange(1, batches + 1)
        # Adam's two bias corrections are folded into each step's size and its epsilon.
        correction = np.sqrt(1 - BETA2**steps)
        with np.errstate(over="ignore"):
            step_sizes = options.learning_rate * correction / (1 - BETA1**steps)
            step_sizes = step_sizes.astype(np.float32)
        epsilons = (EPSILON * correction).astype(np.float32)
        _train(
            self.table,
            self.gradient,
            self.moments,
            self.unrolled_vectors,
            plan.triples,
            options.batch_size,
            plan.updates,
            plan.bounds,
            step_sizes,
            epsilons,
            np.float32(options.weight_decay),
        )
        self.steps += batches


@kernel
def _plan(
    triples: np.ndarray, batch_size: int, rows: int, has_weight_decay: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `updates` and `bounds` of an `EpochPlan`, working back from the last batch.

    The first batch updates all rows. With weight decay no row is ever idle, so every batch updates
    all rows, and the plan stays empty.
    """
    batches = 0 if has_weight_decay else (len(triples) + batch_size - 1) // batch_size
    updates = np.empty((min(3 * len(triples), batches * rows) + rows + 1, 2), np.uint32)
    bounds = np.zeros(batches + 1, np.int64)
    next_batch = np.full(rows, batches, np.uint32)
    is_in_batch = np.zeros(rows, np.uint8)
    all_rows_read = triples.reshape(-1)
    count = 0
    for batch in range(batches - 1, -1, -1):
        for row in all_rows_read[3 * batch * batch_size : 3 * (batch + 1) * batch_size]:
            is_in_batch[row] = 1
        if batch == 0:
            is_in_batch[:] = 1
        # Alternate directions, so that a step starts on the rows that are still in the cache.
        row, direction = (0, 1) if batch % 2 else (rows - 1, -1)
        for _ in range(rows):
            # This has no branch: the next row overwrites one that is not in the batch.
            updates[np.uint64(count), 0] = np.uint64(row)
            updates[np.uint64(count), 1] = next_batch[np.uint64(row)]
            count += is_in_batch[np.uint64(row)]
            row += direction
        for row in range(rows):
            next_batch[row] = batch if is_in_batch[row] else next_batch[row]
            is_in_batch[row] = 0
        bounds[batch] = count
    return updates, bounds


@kernel
def _train(
    table: np.ndarray,
    gradient: np.ndarray,
    moments: np.ndarray,
    unrolled_vectors: tuple[int, ...],
    triples: np.ndarray,
    batch_size: int,
    updates: np.ndarray,
    bounds: np.ndarray,
    step_sizes: np.ndarray,
    epsilons: np.ndarray,
    weight_decay: np.float32,
) -> None:
    width = len(unrolled_vectors) * LANES if len(unrolled_vectors) else table.shape[1]
    scratch = np.zeros(LANES, np.float32)
    decays = _idle_decays(len(step_sizes))
    for batch in range(len(step_sizes)):
        batch_triples = triples[batch * batch_size : (batch + 1) * batch_size]
        _add_gradient(table, gradient, width, batch_triples, scratch)
        _adam_step(
            table,
            gradient,
            moments,
            width,
            batch,
            updates,
            bounds,
            step_sizes,
            epsilons,
            weight_decay,
            decays,
        )


@inline
def _add_gradient(
    table: np.ndarray, gradient: np.ndarray, width: int, triples: np.ndarray, scratch: np.ndarray
) -> None:
    """Add the gradient of the triples' mean of −log sigmoid(margin), `LANES` triples at a time."""
    scale = np.float32(1 / len(triples))
    for first in range(0, len(triples), LANES):
        count = min(LANES, len(triples) - first)
        for lane in range(count):
            user, positive, negative = _row_starts(triples, first + lane, width)
            margin = filled(table, 0)
            for column in range(0, width, LANES):
                difference = load(table, positive + column) - load(table, negative + column)
                margin = margin + load(table, user + column) * difference
                if HAS_WIDE_VECTORS:  # With narrower ones this costs more than it saves.
                    prefetch(gradient, user + column)
                    prefetch(gradient, positive + column)
                    prefetch(gradient, negative + column)
            scratch[lane] = total(margin)

        # Each margin becomes the derivative of the loss by that margin.
        store(scratch, 0, _sigmoid_of_minus(load(scratch, 0)) * -scale)

        for lane in range(count):
            user, positive, negative = _row_starts(triples, first + lane, width)
            derivative = scratch[lane]
            for column in range(0, width, LANES):
                difference = load(table, positive + column) - load(table, negative + column)
                by_item = load(table, user + column) * derivative
                by_user = difference * derivative
                store(gradient, user + column, load(gradient, user + column) + by_user)
                store(gradient, positive + column, load(gradient, positive + column) + by_item)
                store(gradient, negative + column, load(gradient, negative + column) - by_item)


@inline
def _row_starts(triples: np.ndarray, index: int, width: int) -> tuple[int, int, int]:
    """Return where the rows of a triple's user, positive and negative start in the flat table."""
    triple = np.uint64(index)
    return triples[triple, 0] * width, triples[triple, 1] * width, triples[triple, 2] * width


@inline
def _sigmoid_of_minus(margin: Any) -> Any:
    """Return 1 / (1 + exp(margin)), by a series for exp(margin / 32) that is squared five times."""
    minus_clipped = maximum(maximum(margin, -_SATURATED_MARGIN) * -1, -_SATURATED_MARGIN)
    x = minus_clipped * (-1 / 32)
    exponential = x * (1 / 40320) + 1 / 5040
    for factorial in (720, 120, 24, 6, 2, 1, 1):
        exponential = exponential * x + 1 / factorial
    for _ in range(5):
        exponential = exponential * exponential
    return flushed(1 / (exponential + 1), _SIGMOID_FLOOR)


@inline
def _idle_decays(batches: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return what is left of the mean, the square and its root after each number of idle steps."""
    mean_decay = np.empty(batches, np.float32)
    square_decay = np.empty(batches, np.float32)
    root_decay = np.empty(batches, np.float32)
    for idle_steps in range(batches):
        mean_decay[idle_steps] = BETA1**idle_steps if idle_steps <= _MOVING_STEPS else 0
        square_decay[idle_steps] = max(BETA2**idle_steps, 1e-30)
        root_decay[idle_steps] = np.sqrt(square_decay[idle_steps])
    return mean_decay, square_decay, root_decay


@inline
def _adam_step(
    table: np.ndarray,
    gradient: np.ndarray,
    moments: np.ndarray,
    width: int,
    batch: int,
    updates: np.ndarray,
    bounds: np.ndarray,
    step_sizes: np.ndarray,
    epsilons: np.ndarray,
    weight_decay: np.float32,
    decays: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Move the batch's rows by this step and their idle steps after it, and clear the gradient."""
    mean_decay, square_decay, root_decay = decays
    step_size, epsilon = step_sizes[batch], epsilons[batch]
    has_plan = len(bounds) > 1
    first, last = (bounds[batch + 1], bounds[batch]) if has_plan else (0, len(table))
    for update in range(first, last):
        row: Any = update
        later_row: Any = update + _PREFETCH_DISTANCE
        idle_steps = 0
        if has_plan:
            row = np.int64(updates[np.uint64(update), 0])
            idle_steps = updates[np.uint64(update), 1] - batch - 1
            later_row = np.int64(updates[np.uint64(min(later_row, last - 1)), 0])
        for column in range(0, width, LANES):
            at, later_at = row * width + column, later_row * width + column
            prefetch(moments, 2 * later_at)
            prefetch(moments, 2 * later_at + LANES)
            prefetch(table, later_at)
            prefetch(gradient, later_at)

            weight = load(table, at)
            derivative = load(gradient, at) + weight * weight_decay
            mean = load(moments, 2 * at) * BETA1 + derivative * (1 - BETA1)
            square = load(moments, 2 * at + LANES) * BETA2 + (
                derivative * derivative * (1 - BETA2) + _SQUARE_FLOOR
            )
            root_square = root(square)
            # The weight moves by `mean` times this rate, to which each idle step adds its share.
            rate = step_size / (root_square + epsilon)
            decayed_mean = mean
            if idle_steps:
                for idle in range(np.uint64(1), np.uint64(min(idle_steps, _MOVING_STEPS) + 1)):
                    step = np.uint64(batch) + idle
                    rate = rate + (step_sizes[step] * mean_decay[idle]) / (
                        root_square * root_decay[idle] + epsilons[step]
                    )
                decayed_mean = mean * mean_decay[np.uint64(idle_steps)]
                square = square * square_decay[np.uint64(idle_steps)]

            store(table, at, weight - mean * rate)
            store(gradient, at, filled(table, 0))
            store(moments, 2 * at, flushed(decayed_mean, _MEAN_FLOOR))
            store(moments, 2 * at + LANES, square)
