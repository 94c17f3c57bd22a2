"""The size of a stack, which is a group of grid points that train side by side, epoch by epoch.

The size changes no result, except under successive halving, where all points must be in one stack.
"""

from driftcal.errors import DriftcalError
from driftcal.evaluation.fitting import GIGABYTE, ModelSpec
from driftcal.models.base import Model
from driftcal.protocols.tasks.training import Training

#: On a CPU, a stack that is larger than this is hardly faster.
_USEFUL_BYTES = 2**28


def stack_size(model: Model, point_bytes: float, points: int, limit_gb: float, threads: int) -> int:
    """Return how many of the points train together. `point_bytes` is what the largest needs."""
    if model.uses_halving:
        return points
    point_bytes = max(point_bytes, 1)
    useful = points if model.uses_gpu else max(threads, int(_USEFUL_BYTES // point_bytes))
    within_limit = int(limit_gb * GIGABYTE // point_bytes)
    return max(1, min(points, useful, within_limit))


def within_memory(
    specs: list[ModelSpec], training: Training, limit_gb: float, threads: int
) -> list[list[ModelSpec]]:
    """Return the grid points in stacks that each stay within the memory limit."""
    point_bytes = max(spec.memory(training) for spec in specs)
    size = stack_size(specs[0].build(), point_bytes, len(specs), limit_gb, threads)
    if size * point_bytes > limit_gb * GIGABYTE:
        raise DriftcalError(
            f"halve_every trains all {size} grid points at once, in about "
            f"{size * point_bytes / GIGABYTE:.3g} GB. Raise limits.memory_gb, shorten the grid, or "
            "leave halve_every out"
        )
    return [specs[start : start + size] for start in range(0, len(specs), size)]
