"""A hash of the code that a job runs: some modules, and all that they import.

Snakemake notices no change in an imported module. Comments, docstrings, layout and dates are no
part of the hash.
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

from driftcal.files import canonical, digest, text_digest
from driftcal.jobs.file_hashes import remembered

# These change no result, or change it only through a job's settings and the modules that it names.
# The registry of metrics is tracked, since it says which ones every study reports.
_UNTRACKED = (
    "driftcal.jobs",
    "driftcal.paths",
    "driftcal.config.sources",
    "driftcal.models.registry",
    "driftcal.protocols.registry",
    "driftcal.protocols.histories.registry",
    "driftcal.rerankers.registry",
)
#: Protocols name the code of their tables and figures, which no earlier job runs.
LATER = ("driftcal.stats", "driftcal.verdict", "driftcal.reporting")
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_INSTALLED = {"site-packages", "dist-packages"}


@functools.cache
def _locate(module: str) -> tuple[Path | None, list[str]]:
    """A module's file and its submodules' folders, found without importing anything."""
    parent, _, name = module.rpartition(".")
    try:
        spec = PathFinder.find_spec(name, _locate(parent)[1]) if parent else find_spec(module)
    except (ImportError, ValueError):
        spec = None
    if spec is None:
        return None, []
    origin = Path(spec.origin) if spec.has_location and spec.origin else None
    return origin, list(spec.submodule_search_locations or [])


def _parse(file: Path, module: str) -> tuple[str, list[str]]:
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    imports: set[str] = set()
    try:
        pending: list[ast.AST] = [tree := ast.parse(file.read_bytes())]
        for node in pending:
            if isinstance(node, ast.Import):
                imports.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                imports.update([base, *(f"{base}.{alias.name}" for alias in node.names)])
            for block in ("body", "orelse", "handlers", "finalbody", "cases"):
                statements = getattr(node, block, [])
                statements[:] = [one for one in statements if not _is_docstring(one)]
                pending += statements
    except (SyntaxError, ValueError, ImportError):
        # A compiled module has no source, and a broken one is reported when it is loaded.
        return digest(file), []
    return text_digest(ast.unparse(tree)), sorted(imports)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@functools.cache
def _read(file: Path, module: str) -> tuple[str, list[str]]:
    """A file's hash, and what it imports."""
    return remembered([digest(file), module], lambda: _parse(file, module))


def is_driftcal(module: str) -> bool:
    return module.partition(".")[0] == "driftcal"


def _is_library(place: Path | str) -> bool:
    folders = Path(place).parts
    return str(place).startswith(_LIBRARIES) or not _INSTALLED.isdisjoint(folders)


def _is_followed(module: str, packages: set[str], skipped: tuple[str, ...]) -> bool:
    """Libraries are not followed, unless a root module is part of one."""
    if is_driftcal(module):
        return module != "driftcal" and not module.startswith((*_UNTRACKED, *skipped))
    top = module.partition(".")[0]
    file, folders = _locate(top)
    place = file or next(iter(folders), None)
    return top in packages or (place is not None and not _is_library(place))


@functools.cache
def hashed_modules(
    script: Path | None, modules: tuple[str, ...], skipped: tuple[str, ...] = ()
) -> dict[str, str]:
    """The hashes of `modules`, and of all that they and the script import, less `skipped`."""
    hashes: dict[str, str] = {}
    pending = [*modules, *(_read(script, "")[1] if script else [])]
    packages = {module.partition(".")[0] for module in modules}
    for module in pending:
        is_new = module not in hashes and _is_followed(module, packages, skipped)
        if is_new and (file := _locate(module)[0]):
            hashes[module], imports = _read(file, module)
            pending += [*imports, *filter(None, [module.rpartition(".")[0]])]
    return hashes


@functools.cache
def code_hash(script: Path | None, modules: tuple[str, ...], skipped: tuple[str, ...] = ()) -> str:
    """One hash of a script and of its `hashed_modules`."""
    own = _read(script, "")[0] if script else None
    return text_digest(canonical([own, hashed_modules(script, modules, skipped)]))


def imported_besides(known: set[str], since: float) -> dict[str, str]:
    """By file, the hashes of the user's modules that this process has imported, less `known`.

    Reading the code cannot find a module that is imported by a computed name, or from a folder that
    is added to `sys.path`. One that was edited `since` the job began gets a hash that matches none.
    """
    hashes = {}
    for name, module in list(sys.modules.items()):
        source = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if not source or name in known or is_driftcal(name) or _is_library(source):
            continue
        if (file := Path(source).resolve()).is_file():
            was_edited = since < file.stat().st_mtime <= time.time()
            # A relative path still holds in a copy of the folder.
            key = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
            hashes[str(key)] = "edited" if was_edited else _hash_of(file)
    return hashes


def have_changed(hashes: dict[str, str]) -> bool:
    """Whether any of the files that `imported_besides` gave is now gone or different."""
    return any(
        not Path(file).is_file() or _hash_of(Path(file)) != hashed
        for file, hashed in hashes.items()
    )


def _hash_of(file: Path) -> str:
    return str(remembered([digest(file)], lambda: _parse(file, "")[0]))
