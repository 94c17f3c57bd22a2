"""How many grid points train side by side. That changes no result, unless they compete."""

from driftcal.errors import DriftcalError
from driftcal.evaluation.fitting import ModelSpec
from driftcal.models.base import Model
from driftcal.protocols.tasks.training import Training

#: Beyond this many bytes a stack gains little on a CPU.
_WORTHWHILE = 2**28


def height(model: Model, each: float, points: int, limit_gb: float, threads: int) -> int:
    """`each` is the bytes of the largest point."""
    if model.competes:
        return points
    wanted = points if model.uses_gpu else max(threads, int(_WORTHWHILE // max(each, 1)))
    return max(1, min(points, wanted, int(limit_gb * 2**30 // max(each, 1))))


def within_memory(
    stack: list[ModelSpec], training: Training, limit_gb: float, threads: int
) -> list[list[ModelSpec]]:
    each = max(spec.memory(training) for spec in stack)
    count = height(stack[0].build(), each, len(stack), limit_gb, threads)
    if count * each > limit_gb * 2**30:
        raise DriftcalError(
            f"halve_every trains all {count} grid points at once, in about "
            f"{count * each / 2**30:.3g} GB. Raise limits.memory_gb, shorten the grid, or leave "
            "halve_every out"
        )
    return [stack[start : start + count] for start in range(0, len(stack), count)]
