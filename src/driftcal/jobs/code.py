"""A hash of the code that a job runs: some modules, and all that they import.

Snakemake notices no change in an imported module. Comments, docstrings, layout and dates are no
part of the hash.
"""

import ast
import functools
import sysconfig
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from driftcal.files import canonical, digest, text_digest
from driftcal.jobs.checks import remembered

# These change no result, or change it only through a job's settings.
_UNTRACKED = ("driftcal.jobs", "driftcal.config.sources")
#: Protocols name the code of their tables and figures, which no earlier job runs.
LATER = ("driftcal.analysis", "driftcal.paper", "driftcal.plots")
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


def _is_followed(module: str, packages: set[str], skipped: tuple[str, ...]) -> bool:
    """Libraries are not followed, unless a root module is part of one."""
    top = module.partition(".")[0]
    if top == "driftcal":
        is_registry = module == top or module.endswith(".registry")
        return not (is_registry or module.startswith((*_UNTRACKED, *skipped)))
    file, folders = _locate(top)
    return top in packages or not str(file or next(iter(folders), _LIBRARIES[0])).startswith(
        _LIBRARIES
    )


@functools.cache
def code_hash(script: Path | None, modules: tuple[str, ...], skipped: tuple[str, ...] = ()) -> str:
    """Of a script and of modules by name, less the `skipped` packages of driftcal."""
    hashes, pending = {}, list(modules)
    if script:
        hashes[""], imports = _read(script, "")
        pending += imports
    packages = {module.partition(".")[0] for module in modules}
    for module in pending:
        is_new = module not in hashes and _is_followed(module, packages, skipped)
        if is_new and (file := _locate(module)[0]):
            hashes[module], imports = _read(file, module)
            pending += [*imports, *filter(None, [module.rpartition(".")[0]])]
    return text_digest(canonical(hashes))
