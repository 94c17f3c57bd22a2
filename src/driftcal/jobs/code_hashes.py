"""A hash of the code that a job runs.

That is its script, the models and other methods that the config names, and all that those import,
except for `NOT_HASHED`. Snakemake notices no change in an imported module, so this hash is part of
each job's stamp. The imports are found by reading the code, without running it. Comments,
docstrings, layout and dates are no part of the hash.
"""

import ast
import functools
import sys
import sysconfig
import time
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import platformdirs

from driftcal.files import digest, text_digest, value_digest
from driftcal.install import PACKAGE
from driftcal.jobs.memo import remembered
from driftcal.paths import STATE

#: These change no result, or change it only through a job's settings and the modules that it names.
#: `metrics.registry` is left off this list, since it says which metrics every study reports.
NOT_HASHED = (
    "driftcal.jobs",
    "driftcal.paths",
    "driftcal.compute.threads",
    "driftcal.config.sources",
    "driftcal.models.registry",
    "driftcal.protocols.registry",
    "driftcal.protocols.histories.registry",
    "driftcal.rerankers.registry",
)
_LIBRARY_PATHS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_LIBRARY_FOLDER_NAMES = {"site-packages", "dist-packages"}
#: The attributes in which a node of Python's syntax tree holds further statements.
_STATEMENT_LISTS = ("body", "orelse", "handlers", "finalbody", "cases")


@functools.cache
def code_hash(script: Path | None, modules: tuple[str, ...], skipped: tuple[str, ...] = ()) -> str:
    """Return one hash of a script and of its `hashed_modules`."""
    script_hash = _source(script, "").hash if script else None
    return value_digest([script_hash, hashed_modules(script, modules, skipped)])


@functools.cache
def hashed_modules(
    script: Path | None, modules: tuple[str, ...], skipped: tuple[str, ...] = ()
) -> dict[str, str]:
    """Return the hash of each of `modules`, and of all that they and the script import.

    Imports of the packages in `skipped` are not followed.
    """
    named_packages = {_top_package(module) for module in modules}
    pending = list(modules)
    if script:
        pending += _source(script, "").imports
    hashes: dict[str, str] = {}
    while pending:
        module = pending.pop()
        if module in hashes or not _is_followed(module, named_packages, skipped):
            continue
        file = _locate(module).file
        if file is None:
            continue
        source = _source(file, module)
        hashes[module] = source.hash
        pending += source.imports
        if parent := module.rpartition(".")[0]:
            pending.append(parent)  # Importing a module runs its package's __init__.py.
    return hashes


def dynamic_import_hashes(known: set[str], since: float) -> dict[str, str]:
    """Return the hashes, by file, of the user's modules that this process has imported.

    Reading the code cannot find a module that is imported by a computed name, or from a folder that
    is added to `sys.path`. So a job looks for those when it ends, leaving out the `known` names.
    One that was edited `since` the job began gets a hash that matches none.
    """
    hashes = {}
    for name, module in list(sys.modules.items()):
        origin = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if not origin or name in known or is_driftcal(name) or _is_library(origin):
            continue
        file = Path(origin).resolve()
        if not file.is_file():
            continue
        was_edited = since < file.stat().st_mtime <= time.time()
        # A relative path still holds in a copy of the folder.
        key = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
        hashes[str(key)] = "edited" if was_edited else _current_hash(file)
    return hashes


def have_changed(hashes: dict[str, str]) -> bool:
    """Return whether any file that `dynamic_import_hashes` gave is now gone or different."""
    return any(
        not Path(file).is_file() or _current_hash(Path(file)) != recorded
        for file, recorded in hashes.items()
    )


def is_driftcal(module: str) -> bool:
    return _top_package(module) == "driftcal"


def _top_package(module: str) -> str:
    return module.partition(".")[0]


@functools.cache
def _is_library(place: Path | str) -> bool:
    is_installed = not _LIBRARY_FOLDER_NAMES.isdisjoint(Path(place).parts)
    return is_installed or str(place).startswith(_LIBRARY_PATHS)


def _is_followed(module: str, named_packages: set[str], skipped: tuple[str, ...]) -> bool:
    """Installed libraries are not followed, unless the config names a method in one."""
    if is_driftcal(module):
        return module != "driftcal" and not module.startswith((*NOT_HASHED, *skipped))
    if _top_package(module) in named_packages:
        return True
    file, folders = _locate(_top_package(module))
    place = file or next(iter(folders), None)
    return place is not None and not _is_library(place)


class _Location(NamedTuple):
    file: Path | None
    #: For a package, the folders of its modules.
    folders: list[str]


@functools.cache
def _locate(module: str) -> _Location:
    """Find a module without importing it, or its package."""
    parent, _, name = module.rpartition(".")
    try:
        spec = PathFinder.find_spec(name, _locate(parent).folders) if parent else find_spec(module)
    except (ImportError, ValueError):
        spec = None
    if spec is None:
        return _Location(None, [])
    file = Path(spec.origin) if spec.has_location and spec.origin else None
    return _Location(file, list(spec.submodule_search_locations or []))


class _Source(NamedTuple):
    hash: str
    #: The names that it imports, some of which are functions or classes and not modules.
    imports: list[str]


@functools.cache
def _source(file: Path, module: str) -> _Source:
    """The same as `_remembered_source`, for a file that does not change while Snakemake plans."""
    return _remembered_source(file, module)


def _current_hash(file: Path) -> str:
    return _remembered_source(file, "").hash


def _remembered_source(file: Path, module: str) -> _Source:
    # Reading all of driftcal's own code takes a second, so all of a user's folders share that.
    folder = platformdirs.user_cache_path("driftcal") if file.is_relative_to(PACKAGE) else STATE
    subject, version = ["source", module, str(file)], [digest(file), sys.version]
    return _Source(*remembered(subject, version, lambda: _parse(file, module), folder))


def _parse(file: Path, module: str) -> _Source:
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    imports: set[str] = set()
    try:
        tree = ast.parse(file.read_bytes())
        pending: list[ast.AST] = [tree]
        while pending:
            node = pending.pop()
            imports.update(_imported_names(node, package))
            for attribute in _STATEMENT_LISTS:
                statements = getattr(node, attribute, [])
                statements[:] = [line for line in statements if not _is_docstring(line)]
                pending += statements
    except (SyntaxError, ValueError, ImportError):
        # A compiled module has no source, and a broken one is reported when it is loaded.
        return _Source(digest(file), [])
    return _Source(text_digest(ast.unparse(tree)), sorted(imports))


def _imported_names(node: ast.AST, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        base = resolve_name("." * node.level + (node.module or ""), package)
        return [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return []


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
