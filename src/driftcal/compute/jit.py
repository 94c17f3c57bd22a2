"""Decorators for Numba code, with a cache of compiled kernels that is safe on clusters.

Python calls a `kernel`. A kernel may call `inline` functions and `subroutine`s from its own file,
or from one of `_SHARED_FILES`.

The cache lies outside the install, which may be read-only, in one folder per CPU type. Numba's own
index can be corrupted by two processes that compile at once, so the first compilation of each
signature holds a file lock. Jobs that start together then also compile once, not once each.
"""

import functools
import getpass
import inspect
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
import platformdirs

from driftcal.files import digest, text_digest
from driftcal.install import PACKAGE

#: Kernels in other files compile these in. Numba recompiles a kernel only when its own file
#: changes, so a change to one of these starts a new cache folder.
_SHARED_FILES = ("compute/simd.py", "compute/selection.py", "models/blend/candidates.py")

_compile_lock = threading.Lock()


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use. It releases the GIL, and takes positional arguments."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    compiled_for: set[object] = set()

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        type_key = tuple(map(_type_key, arguments))
        if type_key not in compiled_for:
            with _compile_lock:
                _load_or_compile(dispatcher, arguments)
            compiled_for.add(type_key)
        return dispatcher(*arguments)

    return call


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a helper that Numba copies into each kernel that calls it."""
    return numba.njit(inline="always", error_model="numpy")(function)


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a helper that neither allocates nor returns an array, and so counts no references.

    Use it for a step that takes a named tuple of arrays. With `inline`, each call would count a
    reference to every one of them, which can cost more than the step itself.
    """
    return numba.njit(
        forceinline=True,
        error_model="numpy",
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        _nrt=False,
    )(function)


@functools.cache
def cache_folder() -> Path:
    """Return a writable folder for the kernels of this CPU, Python and Numba."""
    shared_code = [digest(PACKAGE / name) for name in _SHARED_FILES]
    cpu_features = llvm.get_host_cpu_features().flatten()
    build = text_digest(f"{cpu_features} {numba.__version__} {sys.version} {shared_code}")
    name = f"{llvm.get_host_cpu_name()}-{build}"
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("driftcal")
    folder = Path(root, name)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    folder = _private_temporary_folder() / name
    folder.mkdir(exist_ok=True)
    return folder


def _private_temporary_folder() -> Path:
    """Return a folder that this user owns, since what is cached in it is run as code."""
    folder = Path(tempfile.gettempdir(), f"driftcal-{getpass.getuser()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.stat().st_uid != os.getuid():
        return Path(tempfile.mkdtemp(prefix="driftcal-"))
    return folder


def _type_key(argument: Any) -> object:
    """Return what Numba compiles a kernel anew for, far faster than `numba.typeof` would."""
    if isinstance(argument, np.ndarray):
        return argument.dtype, argument.flags.c_contiguous
    if isinstance(argument, tuple):
        return tuple(map(_type_key, argument))
    return type(argument)


def _load_or_compile(dispatcher: Any, arguments: tuple[Any, ...]) -> None:
    """Give Numba's dispatcher the machine code for the types of these arguments."""
    folder = cache_folder()
    if not dispatcher.signatures:
        _enable_caching(dispatcher, folder)
    signature = tuple(map(numba.typeof, arguments))
    source, name = Path(inspect.getfile(dispatcher.py_func)), dispatcher.__name__
    # The marker says that a compilation has finished, so the cache can be read without the lock.
    marker = folder / text_digest(f"{source} {source.stat().st_mtime_ns} {name} {signature}")
    if marker.exists() and _load_quickly(dispatcher, signature):
        return
    from filelock import FileLock

    with FileLock(folder / f"{name}.lock"):
        dispatcher.compile(signature)
        marker.touch()


def _enable_caching(dispatcher: Any, folder: Path) -> None:
    """Numba takes the folder from a global setting, which the user's own kernels may rely on."""
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)
    dispatcher.enable_caching()
    numba.config.CACHE_DIR = previous


def _load_quickly(dispatcher: Any, signature: tuple[Any, ...]) -> bool:
    """Load a compiled kernel from the cache, and return whether that worked.

    Numba's public loader first sets up its whole compiler, which takes a third of a second. This
    one uses its internals instead. Where those differ, the caller falls back on the public one.
    """
    with suppress(AttributeError, ImportError, OSError, TypeError):
        from numba.core.runtime import rtsys

        rtsys.initialize(dispatcher.targetctx)
        if compiled := dispatcher._cache._load_overload(signature, dispatcher.targetctx):
            dispatcher.add_overload(compiled)
            return True
    return False
