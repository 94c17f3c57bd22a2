"""The names of the categories in one cell, in any of the ways that exports write several."""

import ast
import re
import unicodedata

#: How NumPy prints an array of text, with no commas: ['Action' 'Drama'].
_NUMPY_ARRAY = r"\[('[^']*'\s+)+'[^']*'\]"


def categories_in(cell: object, split: str, pattern: str | None) -> list[str]:
    """Return a cell's normalised names. `split` and `pattern` are the config's settings."""
    names = [_path_as_text(element) for element in _elements(cell, split)]
    if split != "|":  # Any separator but the default also splits the elements of a list.
        names = [piece for name in names for piece in _split(name, split)]
    if pattern:
        names = [_extract(name, pattern) for name in names if name is not None]
    return [name for name in map(normalised_category, names) if name]


def normalised_category(name: object) -> str:
    """Return a name in a form in which letter case, spacing and Unicode variants do not count."""
    if name is None:
        return ""
    words = unicodedata.normalize("NFKC", str(name)).split()
    return re.sub(r"^(\d+)\.0$", r"\1", " ".join(words).casefold())


def _elements(cell: object, split: str) -> list[object]:
    if isinstance(cell, dict):  # Goodreads counts each genre's votes.
        return [name for name, count in cell.items() if count]
    if isinstance(cell, list):
        return cell
    if not isinstance(cell, str):
        return [cell]
    if cell[0] + cell[-1] in ("[]", "{}"):
        return _elements_of_literal(cell, split)
    return list(cell.split(split))


def _elements_of_literal(text: str, split: str) -> list[object]:
    """Return the elements of a list, set or dict that was printed as text."""
    if re.fullmatch(_NUMPY_ARRAY, text):
        return re.findall(r"'([^']*)'", text)
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        # It has bare words, as in {Action,Drama} or ["Action", null].
        return [name.strip(" '\"") for name in text[1:-1].split(",") if name.strip() != "null"]
    return _elements(value, split) if isinstance(value, dict) else list(value)


def _path_as_text(element: object) -> object:
    """A list within a list is a path down a tree of categories."""
    return " > ".join(map(str, element)) if isinstance(element, list | tuple) else element


def _split(name: object, separator: str) -> list[object]:
    return list(name.split(separator)) if isinstance(name, str) else [name]


def _extract(name: object, pattern: str) -> str | None:
    """Return the pattern's first group in a name, or its whole match if it has no group."""
    match = re.search(pattern, str(name).strip())
    if match is None:
        return None
    return match[1] if match.groups() else match[0]
