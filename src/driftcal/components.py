"""What protocols, histories, models, re-rankers and metrics share: settings, needs and loading."""

import inspect
import sys
from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from driftcal.config.base import Settings, parse
from driftcal.config.studies import Calibration
from driftcal.errors import DriftcalError, suggest


class Need(Enum):
    """What a method may need of a study. A config that cannot give it is refused."""

    CATEGORIES = auto()
    #: A moment that parts the past, which is trained on, from the future.
    CUTOFF = auto()
    #: Lists that may hold what the user has had.
    REPEATS = auto()
    TIMES = auto()


#: The needs that a study does not meet, each with the rest of a sentence that says so.
Unmet = dict[Need, str]

#: In a description for a paper, the place of the method's references.
CITE = "{cite}"


class Usage(NamedTuple):
    """How a study used a method, which is what the method's description in a paper rests on."""

    #: What the paper calls the method.
    name: str
    #: The values that each of its settings took.
    axes: dict[str, list[Any]]
    calibration: Calibration
    #: The items whose categories are a user's target of calibration. It is empty if unknown.
    target: str
    #: The name of the score that tuning and early stopping went by.
    validation_score: str
    #: Whether models were fitted again for the test.
    refits: bool

    def sizes(self, setting: str) -> str:
        """Return the counts that a setting took, such as '100 or 2,000', or nothing."""
        return " or ".join(f"{size:,}" for size in self.axes.get(setting, []) if size is not None)

    @property
    def divergence_settings(self) -> str:
        """The words for the study's `calibration`."""
        smoothing, base = self.calibration.smoothing, self.calibration.base
        return f"a smoothing of {smoothing:.12g} and logarithms to base {base:.12g}"


class Component:
    """Every method is built from its settings as keyword arguments, as in `Ease(max_items=500)`.

    A class may define `Options`, against which the settings are checked, or its own `__init__`.
    """

    #: The type of `options`.
    Options: ClassVar[type[Settings] | None] = None
    #: What it is, for the report, in words that need no other term.
    meaning: ClassVar[str] = ""
    #: Its name in a paper, and its keys in `reporting/paper/references.bib`.
    title: ClassVar[str] = ""
    cites: ClassVar[tuple[str, ...]] = ()
    #: For a paper, plain sentences on what it does. {name} stands for its name there.
    paper_text: ClassVar[str] = ""
    #: The settings that say where or how it is computed, which a paper leaves out.
    technical_settings: ClassVar[tuple[str, ...]] = ()
    needs: ClassVar[tuple[Need, ...]] = ()
    #: The settings that the tables leave out unless they have a value.
    listed_if_set: ClassVar[tuple[str, ...]] = ()
    #: The optional libraries that it imports, each under the name that pip knows it by.
    libraries: tuple[str, ...] = ()

    options: Any = None

    def __init__(self, /, **settings: Any) -> None:
        self.options = parse(self.Options or Settings, settings)

    def __init_subclass__(cls, **keywords: Any) -> None:
        """A subclass works in another way than its parent, so it inherits no description."""
        super().__init_subclass__(**keywords)
        for attribute in ("paper_text", "paper_sentences"):
            if attribute not in vars(cls):
                setattr(cls, attribute, vars(Component)[attribute])

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        """Return plain sentences that follow `paper_text`, and depend on how a study used it."""
        return []

    @classmethod
    def nested(cls, axes: dict[str, list[Any]]) -> dict[str, list[Any]]:
        """Return the grid's axes. Override it to nest a list that is one value, and no axis."""
        return axes

    def effective(self, unmet: Unmet) -> dict[str, Any]:
        """Return its settings as the tables list them, defaults included.

        Override it to give one value to a setting that can have no effect in this study.
        """
        return {
            key: value
            for key, value in self.options.dump().items()
            if value is not None or key not in self.listed_if_set
        }

    def require(self, unmet: Unmet, name: str) -> None:
        """Raise an error, which calls the method `name`, if it lacks a need or a library."""
        for need in self.needs:
            if need in unmet:
                raise DriftcalError(f"{name} {unmet[need]}")
        missing = " ".join(library for library in self.libraries if find_spec(library) is None)
        if missing:
            raise DriftcalError(
                f"{name} needs a library that is not installed. Run: pip install {missing}"
            )


@dataclass(frozen=True)
class Registry:
    """Classes by name or by `module:Class`. Each loads on demand, so a job needs only its own."""

    #: What messages call one of its classes, such as model.
    noun: str
    #: The `module:Class` of each built-in name.
    built_in: dict[str, str]
    #: What a class of the user's must have.
    methods: tuple[str, ...]

    def locate(self, kind: str) -> tuple[str, str]:
        """Return the module and the name of the class, without importing it."""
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
        """Return the class."""
        module, name = self.locate(kind)
        if kind in self.built_in:
            return getattr(import_module(module), name)
        try:
            loaded = getattr(import_module(module), name)
        except Exception as error:  # The user's module can fail in any way.
            raise DriftcalError(
                f"cannot load the {self.noun} '{kind}': {type(error).__name__}: {error}. "
                "Its module must be installed, or lie in the working directory."
            ) from error
        if missing := [method for method in self.methods if not hasattr(loaded, method)]:
            raise DriftcalError(
                f"the {self.noun} '{kind}' lacks {' and '.join(missing)}: see docs/extending.md"
            )
        return loaded

    def check_keywords(self, kind: str, settings: dict[str, Any]) -> None:
        """Raise an error unless the class takes these settings as keyword arguments."""
        signature = inspect.signature(self.load(kind))
        try:
            signature.bind(**settings)
        except TypeError as error:
            takes = ", ".join(signature.parameters) or "no settings"
            raise DriftcalError(f"the {self.noun} '{kind}' {error}. It takes: {takes}") from None

    def build(self, kind: str, settings: dict[str, Any]) -> Any:
        self.check_keywords(kind, settings)
        return self.load(kind)(**settings)
