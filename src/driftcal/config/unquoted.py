"""IDs and other text that YAML changes unless they are in quotes: it reads 0001234 as 668.

Snakemake hands over a config that it has already parsed, so the typed text cannot be used in its
place. It is looked up in the file. Where the two differ the config is refused or, if the change may
do no harm, gets a warning.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from driftcal.errors import DriftcalError

#: The keys that lead to a value, with `[]` for an entry of a list.
Place = tuple[str, ...]
_ENTRY = "[]"
_NUMBER_KEYS = ("min_rating", "above", "below")
#: No setting lies deeper, and an alias may lead in a circle.
_DEEPEST = 8


class Change(NamedTuple):
    place: Place
    line: int
    typed: str
    #: What YAML makes of it, in words.
    read: str
    #: Whether the config is refused. It only gets a warning where the change may do no harm.
    is_refused: bool

    @property
    def advice(self) -> str:
        place = ".".join(key for key in self.place if key != _ENTRY)
        return (
            f"{place}: YAML reads {self.typed} as {self.read}. If it is meant as it is typed, put "
            f"it in quotes: '{self.typed}'."
        )


def refuse_changed_text(text: str, path: Path) -> None:
    for change in changes(text):
        if change.is_refused:
            raise DriftcalError(f"the config {path}, line {change.line}, at {change.advice}")


def changes(text: str) -> Iterator[Change]:
    """Yield each value of a config that stands for text, and that YAML reads as something else."""
    loader = yaml.SafeLoader(text)
    for place, node, table in _texts(loader, loader.get_single_node(), (), {}):
        typed, kind = node.value, node.tag.rpartition(":")[2]
        is_condition = len(place) > 4 and place[3] == "where"  # datasets.NAME.interactions.where
        if kind == "str" or (kind == "bool" and is_condition):
            continue
        if kind == "null":
            # As the value of a setting, it means that the setting is not given.
            if typed and (is_condition or place[-1] == _ENTRY):
                yield Change(place, node.start_mark.line + 1, typed, "no value", True)
            continue
        read = "no valid value"
        with suppress(ValueError, yaml.YAMLError):
            read = str(loader.construct_object(node))
        if read != typed:
            is_refused = not _may_be_harmless(place, typed, table)
            yield Change(place, node.start_mark.line + 1, typed, read.lower(), is_refused)


def _may_be_harmless(place: Place, typed: str, table: dict[str, Any]) -> bool:
    """Return True for a label or a caption, and for a decimal under `where`, such as 9.90."""
    match place:
        case ("datasets", _, "interactions", "where", column, *_):
            is_id = column in (table.get("user"), table.get("item"))
            return not is_id and bool(re.fullmatch(r"[-+]?(0|[1-9]\d*)?\.\d+", typed))
        case ("studies", _, "models" | "rerankers" | "metrics") | ("studies", _, "paper", *_):
            return True
    return False


def _texts(
    loader: yaml.SafeLoader, node: Any, place: Place, table: dict[str, Any]
) -> Iterator[tuple[Place, yaml.ScalarNode, dict[str, Any]]]:
    """Yield the scalars that stand for text, with their place and their table's settings."""
    if len(place) > _DEEPEST:
        return
    if isinstance(node, yaml.ScalarNode) and _holds_text(place, table):
        yield place, node, table
    elif isinstance(node, yaml.SequenceNode):
        for entry in node.value:
            yield from _texts(loader, entry, (*place, _ENTRY), table)
    elif isinstance(node, yaml.MappingNode):
        loader.flatten_mapping(node)
        entries = {str(key.value): (key, value) for key, value in node.value}
        is_log = len(place) == 3 and place[2] == "interactions"
        is_model = len(place) == 4 and place[2] == "models"
        if is_log or is_model:
            table = {name: value.value for name, (_, value) in entries.items()}
        for name, (key, value) in entries.items():
            if place and place[-1] in ("where", "models", "rerankers", "metrics"):
                # These keys are the user's own: the names of columns, or labels.
                yield from _texts(loader, key, place, table)
            yield from _texts(loader, value, (*place, name), table)


def _holds_text(place: Place, table: dict[str, Any]) -> bool:
    """Return whether the value at that place in a config is text, such as an ID or a path."""
    match place:
        case ("datasets", _, "interactions" | "categories" | "names", *_, key):
            return key not in _NUMBER_KEYS
        case ("datasets", _, "path") | ("studies", _, "exclude" | "available", *_):
            return True
        case ("studies", _, "models" | "rerankers" | "metrics"):
            return True
        case ("studies", _, "models", label, key, *_):
            return str(table.get("type", label)).lower() == "lists" and key != "resources"
        case ("studies", _, "paper", "names", _) | ("studies", _, "paper", *_, "name" | "caption"):
            return True
    return False
