"""What protocols, histories, models, re-rankers and metrics share: settings, needs and loading."""

import inspect
import sys
from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

from driftcal.config.base import Settings, parse
from driftcal.errors import DriftcalError, suggest


class Need(Enum):
    CATEGORIES = auto()
    #: A moment that parts the past, which is trained on, from the future.
    CUTOFF = auto()
    #: Lists that may hold what the user has had.
    REPEATS = auto()
    TIMES = auto()


#: The needs that a study does not meet, each with the rest of a sentence that says so.
Unmet = dict[Need, str]


class Component:
    #: The type of `options`. A class without one takes its settings as keyword arguments.
    Options: ClassVar[type[Settings] | None] = None
    #: For the report, in words that need no other term.
    meaning: ClassVar[str] = ""
    #: Its name in a paper, and its keys in `paper/references.bib`.
    title: ClassVar[str] = ""
    cites: ClassVar[tuple[str, ...]] = ()
    needs: ClassVar[tuple[Need, ...]] = ()
    #: The settings that the tables leave out unless they have a value.
    listed_if_set: ClassVar[tuple[str, ...]] = ()
    #: The optional libraries that it imports, each under the name that pip knows it by.
    libraries: tuple[str, ...] = ()

    def __init__(self, options: Any = None) -> None:
        self.options = options

    @classmethod
    def nested(cls, axes: dict[str, list[Any]]) -> dict[str, list[Any]]:
        """The config's lists, with those that are one value and no axis of a grid nested."""
        return axes

    def effective(self, unmet: Unmet) -> dict[str, Any]:
        """Its settings, with one value for any that can have no effect here."""
        settings = self.options.dump().items()
        return {
            key: one for key, one in settings if one is not None or key not in self.listed_if_set
        }

    def require(self, unmet: Unmet, name: str) -> None:
        for need in self.needs:
            if need in unmet:
                raise DriftcalError(f"{name} {unmet[need]}")
        if missing := " ".join(one for one in self.libraries if find_spec(one) is None):
            raise DriftcalError(
                f"{name} needs a library that is not installed. Run: pip install {missing}"
            )


@dataclass(frozen=True)
class Registry:
    """Classes by name or by `module:Class`. Each loads on demand, so a job needs only its own."""

    noun: str
    built_in: dict[str, str]
    #: What a class of the user's must have.
    methods: tuple[str, ...]

    def locate(self, kind: str) -> tuple[str, str]:
        """The module and the name of the class."""
        module, _, name = self.built_in.get(kind, kind).partition(":")
        if not (name.isidentifier() and all(part.isidentifier() for part in module.split("."))):
            raise DriftcalError(
                f"unknown {self.noun} '{kind}'. {suggest(kind, self.built_in)} "
                "Name one of your own as 'module:Class'."
            )
        if kind not in self.built_in and str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        return module, name

    def load(self, kind: str) -> Any:
        module, name = self.locate(kind)
        if kind in self.built_in:
            return getattr(import_module(module), name)
        try:
            found = getattr(import_module(module), name)
        except Exception as error:  # The user's module can fail in any way.
            raise DriftcalError(
                f"cannot load the {self.noun} '{kind}': {type(error).__name__}: {error}. "
                "Its module must be installed, or lie in the working directory."
            ) from error
        if missing := [method for method in self.methods if not hasattr(found, method)]:
            raise DriftcalError(
                f"the {self.noun} '{kind}' lacks {' and '.join(missing)}: see docs/extending.md"
            )
        return found

    def check_keywords(self, kind: str, settings: dict[str, Any]) -> None:
        signature = inspect.signature(self.load(kind))
        try:
            signature.bind(**settings)
        except TypeError as error:
            takes = ", ".join(signature.parameters) or "no settings"
            raise DriftcalError(f"the {self.noun} '{kind}' {error}. It takes: {takes}") from None

    def build(self, kind: str, settings: dict[str, Any]) -> Any:
        found = self.load(kind)
        if issubclass(found, Component) and found.Options:
            return found(parse(found.Options, settings))
        self.check_keywords(kind, settings)
        return found(**settings)
