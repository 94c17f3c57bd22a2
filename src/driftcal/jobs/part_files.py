"""The files of a part, which is a job that only fills a cache for a job downstream.

A part has a folder with its cache, and a marker that later rules take as their input.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from driftcal.evaluation.cache import FitCache
from driftcal.files import write_json

MARKER, CACHE = "kept.json", "cache"


def caches_of(markers: list[Path]) -> list[Path]:
    return [marker.with_name(CACHE) for marker in markers]


@contextmanager
def filling(cache: Path, marker: Path, searched: list[Path]) -> Iterator[FitCache]:
    """Yield a part's cache, which also searches other jobs' caches. Afterwards, write its marker.

    `searched` should include the cache of the job downstream, which is `fit` or `tables`. Once the
    log has grown, that has what another part made for the same period in the last run. It cannot be
    an input, since that job runs later. The marker lists the cache's files, and so changes with it.
    """
    fit_cache = FitCache(cache, searched)
    cache.mkdir(parents=True, exist_ok=True)
    yield fit_cache
    fit_cache.prune()
    write_json(marker, sorted(path.name for path in cache.glob("*/*.npz")))
