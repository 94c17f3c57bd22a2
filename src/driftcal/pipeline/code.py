"""A hash of the code that a job runs: some modules, and all that they import.

Snakemake notices no change in an imported module. Hashing contents, not times, also means that
reinstalling the same code reruns nothing.
"""

import ast
import functools
import hashlib
import sysconfig
from collections.abc import Iterable
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

# Adding a model or a re-ranker, or raising the version, must not rerun the others' jobs.
_UNTRACKED = {"driftcal", "driftcal.models.registry", "driftcal.rerankers.registry"}
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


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


@functools.cache
def _imports(file: Path, module: str) -> frozenset[str]:
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    found: set[str] = set()
    try:
        pending: list[ast.AST] = list(ast.parse(file.read_bytes()).body)
        for node in pending:
            if isinstance(node, ast.Import):
                found.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                found.update([base, *(f"{base}.{alias.name}" for alias in node.names)])
            for block in ("body", "orelse", "handlers", "finalbody", "cases"):
                pending += getattr(node, block, [])
    except (SyntaxError, ValueError, ImportError):
        pass  # A compiled module has no source, and a broken one is reported when it is loaded.
    return frozenset(found)


def _is_followed(module: str, packages: set[str]) -> bool:
    """Libraries are not followed, unless a root module is part of one."""
    top = module.partition(".")[0]
    file, folders = _locate(top)
    place = str(file or next(iter(folders), _LIBRARIES[0]))
    return module not in _UNTRACKED and (top in packages or not place.startswith(_LIBRARIES))


@functools.cache
def code_hash(script: Path | None, modules: Iterable[str] = ()) -> str:
    """Of a script and of modules by name, which must come as a tuple."""
    pending = [*modules, *(_imports(script, "") if script else ())]
    packages = {"driftcal", *(module.partition(".")[0] for module in modules)}
    files = {"": script} if script else {}
    for module in pending:
        if module not in files and _is_followed(module, packages) and (file := _locate(module)[0]):
            files[module] = file
            pending += [*_imports(file, module), *filter(None, [module.rpartition(".")[0]])]
    digest = hashlib.sha256()
    for module, file in sorted(files.items()):
        digest.update(f"{module}\0".encode() + file.read_bytes())
    return digest.hexdigest()[:16]
