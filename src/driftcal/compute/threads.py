"""The one place that sets how many threads a library may use.

A sum over several threads is taken in another order than on one, and rounds differently. The tables
must not depend on the core count, so BLAS, torch and implicit each get one thread. A job's threads
go instead to pieces of work that do not depend on each other, such as grid points or blocks of
users.

A job imports this module before any numerical library, so it imports none at the top.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Piece = TypeVar("Piece")

#: For a library that takes its thread count as an argument.
LIBRARY_THREADS = 1
_BLAS_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

_threads_for_pieces = 1


def set_before_imports(count: int) -> None:
    """Set the variables that libraries read when they are loaded. `count` is the job's threads."""
    os.environ.update(POLARS_MAX_THREADS=str(count), NUMBA_NUM_THREADS=str(count))
    os.environ.update(dict.fromkeys(_BLAS_VARIABLES, str(LIBRARY_THREADS)))


def allow(count: int, in_blas: bool = False) -> None:
    """Let `for_each` use so many threads.

    `in_blas` is for a user's own model, which gets all the threads that its config asks for.
    """
    global _threads_for_pieces
    _threads_for_pieces = count
    if in_blas and count > 1:
        from threadpoolctl import threadpool_limits

        os.environ.update(dict.fromkeys(_BLAS_VARIABLES, str(count)))
        threadpool_limits(count)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS in a process that is not a job, such as a notebook."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(LIBRARY_THREADS):
        yield


@contextmanager
def one_torch_thread() -> Iterator[None]:
    import torch

    previous = torch.get_num_threads()
    torch.set_num_threads(LIBRARY_THREADS)
    try:
        yield
    finally:
        torch.set_num_threads(previous)


def for_each(work: Callable[[Piece], None], pieces: Sequence[Piece]) -> None:
    """Call `work` on every piece, on as many threads as `allow` has allowed."""
    if _threads_for_pieces == 1 or not pieces:
        for piece in pieces:
            work(piece)
        return
    # The first piece runs alone, so that what it caches for all of them is computed once.
    work(pieces[0])
    with ThreadPoolExecutor(_threads_for_pieces) as pool:
        list(pool.map(work, pieces[1:]))
