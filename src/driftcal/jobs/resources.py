"""The memory and time that the jobs which fit no model ask of a cluster.

Each function returns what a rule takes as a resource. A failed job is tried again with twice as
much.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from driftcal.files import read_json
from driftcal.jobs.planned_dataset import PlannedDataset
from driftcal.jobs.planned_study import PlannedStudy
from driftcal.limits import MEGABYTE
from driftcal.protocols.samples.sample import Shape

BASE_MINUTES = 10
#: The libraries, and the Snakemake that starts the job on its node.
_BASE_MB = 500
#: Beyond so many rows, repeated pairs are collapsed a part at a time.
_COLLAPSED_AT_ONCE = 10_000_000
#: These are as cautious as the models' estimates of their time.
_ROWS_CUT_PER_SECOND, _SECONDS_PER_MB_OF_CATEGORIES = 20_000, 10

Resource = Callable[..., int]


def doubled(first_request: float, attempt: int) -> int:
    """Return the request for an attempt, where the first has the number 1."""
    return math.ceil(first_request) * 2 ** (attempt - 1)


def memory(per_input_mb: float, more_mb: float = 0) -> Resource:
    return _resource(lambda _, input: _BASE_MB + more_mb + per_input_mb * _megabytes(input))


def memory_by_rows(bytes_each: float, more_mb: float = 0) -> Resource:
    return _resource(lambda _, input: _BASE_MB + more_mb + bytes_each * _rows(input) / MEGABYTE)


def results_memory() -> Resource:
    """For a job that holds a sample and the results of all fits."""

    def megabytes(_: Any, input: Any) -> float:
        of_sample = 110 * _rows(input) / MEGABYTE
        return _BASE_MB + 250 + of_sample + _megabytes(input.trial_results)

    return _resource(megabytes)


def minutes(per_input_mb: float = 0.01) -> Resource:
    return _resource(lambda _, input: BASE_MINUTES + per_input_mb * _megabytes(input))


def reading_memory(datasets: dict[str, PlannedDataset]) -> Resource:
    """Rows pass through in batches. What stays is the distinct IDs, which grow more slowly."""

    def megabytes(wildcards: Any, _: Any) -> float:
        return _BASE_MB + 100 * math.sqrt(datasets[wildcards.dataset].size / MEGABYTE)

    return _resource(megabytes)


def reading_minutes(datasets: dict[str, PlannedDataset]) -> Resource:
    def estimate(wildcards: Any, _: Any) -> float:
        return BASE_MINUTES + 0.05 * datasets[wildcards.dataset].size / MEGABYTE

    return _resource(estimate)


def timeline_memory(planned: PlannedStudy) -> Resource:
    def megabytes(_: Any, input: Any) -> float:
        rows = _rows(input)
        collapsed = 0 if planned.protocol.has_cutoff else min(rows, _COLLAPSED_AT_ONCE)
        return _BASE_MB + (15 * rows + 90 * collapsed) / MEGABYTE

    return _resource(megabytes)


def cutting_seconds(wildcards: Any, input: Any) -> int:
    """The estimate by which `batches` tells a short `timeline` or `sample` job."""
    return _rows(input) // _ROWS_CUT_PER_SECOND


def categories_seconds(wildcards: Any, input: Any) -> int:
    """The same for the job `categories`."""
    return int(_SECONDS_PER_MB_OF_CATEGORIES * _megabytes(input))


def outside_lists_memory(planned: PlannedStudy) -> Resource:
    def megabytes(_: Any, input: Any) -> float:
        shape = Shape.read(input.samples[0])
        needed = 120 * shape.rows + 16 * shape.users * planned.study.depth
        return _BASE_MB + 250 + needed / MEGABYTE

    return _resource(megabytes)


def _resource(estimate: Callable[[Any, Any], float]) -> Resource:
    """Return a resource from a function of a job's wildcards and inputs."""

    def request(wildcards: Any, input: Any, attempt: int) -> int:
        return doubled(estimate(wildcards, input), attempt)

    return request


def _megabytes(paths: Any) -> float:
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file()) / MEGABYTE


def _rows(input: Any) -> int:
    """Return the rows of the log, or 0 until it has been read."""
    summary = Path(input.dataset[-1])
    return int(read_json(summary)["steps"][-1]["rows"]) if summary.is_file() else 0
