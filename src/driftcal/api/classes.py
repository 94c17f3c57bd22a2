"""A config's methods with their type names, where a notebook has given their classes."""

from collections.abc import Callable
from typing import Any

from driftcal.components import Registry
from driftcal.metrics.registry import METRICS
from driftcal.models.registry import MODELS
from driftcal.protocols.histories.registry import HISTORIES
from driftcal.protocols.registry import PROTOCOLS
from driftcal.rerankers.registry import RERANKERS

#: It returns the type name of a class, as `Registry.name_of` does.
NameOf = Callable[[Registry, Any], str]


def named_study(study: dict[str, Any], name_of: NameOf = Registry.name_of) -> dict[str, Any]:
    """Return a study's keys with a type name for each class."""
    named = dict(study)
    if study.get("protocol") is not None:
        named["protocol"] = name_of(PROTOCOLS, study["protocol"])
    for key, registry in (("models", MODELS), ("rerankers", RERANKERS), ("metrics", METRICS)):
        if study.get(key) is not None:
            named[key] = _named_methods(study[key], registry, name_of)
    windows = study.get("windows")
    if isinstance(windows, dict) and isinstance(windows.get("histories"), dict):
        kinds = {name_of(HISTORIES, kind): entry for kind, entry in windows["histories"].items()}
        named["windows"] = windows | {"histories": kinds}
    return named


def named_method(method: Any, registry: Registry, name_of: NameOf = Registry.name_of) -> Any:
    """Return one method with its type name. It is a name, a class, or a dict of settings."""
    if not isinstance(method, dict):
        return name_of(registry, method)
    named = dict(method)
    if "type" in method:
        named["type"] = name_of(registry, method["type"])
    if registry is RERANKERS and method.get("after") is not None:
        named["after"] = named_method(method["after"], registry, name_of)
    return named


def _named_methods(methods: Any, registry: Registry, name_of: NameOf) -> Any:
    """A config has one method, a list of them, or a dict of their settings by label."""
    if isinstance(methods, list | tuple):
        return [named_method(method, registry, name_of) for method in methods]
    if not isinstance(methods, dict):
        return name_of(registry, methods)
    named = {}
    for label, method in methods.items():
        if isinstance(label, type):
            kind = name_of(registry, label)
            label = kind.rpartition(":")[2].lower()
            method = {"type": kind} | (method or {})
        elif isinstance(method, type):
            method = {"type": method}
        is_settings = isinstance(method, dict)
        named[label] = named_method(method, registry, name_of) if is_settings else method
    return named
