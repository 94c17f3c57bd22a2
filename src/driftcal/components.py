"""What protocols, histories, models, re-rankers and metrics share: settings, needs and loading."""

import inspect
import re
import sys
from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from importlib.util import find_spec
from itertools import count
from operator import attrgetter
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
    #: A column that says what kind of event each row is.
    EVENTS = auto()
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
    #: The words for each target of calibration, with the protocol's own under None, if known.
    targets: dict[str | None, str]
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


#: The classes that no import leads to, such as a notebook's, by the names that `name_of` gave them.
_LOCAL_CLASSES: dict[str, type] = {}


def is_importable(kind: str) -> bool:
    """Return whether a type name can mean the same class in another process."""
    return re.match(r"__main__[.:]", kind) is None


def _import_path(given: type) -> str | None:
    """Return the class's `module:Class`, or None if that would not lead another process to it."""
    module, path = sys.modules.get(given.__module__), f"{given.__module__}:{given.__qualname__}"
    if not (is_importable(path) and getattr(module, "__file__", None)):
        return None
    try:
        return path if attrgetter(given.__qualname__)(module) is given else None
    except AttributeError:  # It was defined in a function.
        return None


def _local_name(given: type) -> str:
    """Return a name such as `__main__.v1:Mine`. A class that is defined anew gets the next one."""
    for version in count(1):
        name = f"__main__.v{version}:{given.__name__}"
        if _LOCAL_CLASSES.setdefault(name, given) is given:
            break
    return name


@dataclass(frozen=True)
class Registry:
    """Classes by name or by `module:Class`. Each loads on demand, so a job needs only its own."""

    #: What messages call one of its classes, such as model.
    noun: str
    #: The `module:Class` of each built-in name.
    built_in: dict[str, str]
    #: What a class of the user's must have.
    methods: tuple[str, ...]

    def name_of(self, given: object) -> str:
        """Return the type name of a class, which `load` turns back into it. A name stays as it is.

        It is the built-in name or the import path, or else a name that holds only in this process.
        """
        if isinstance(given, str):
            return given
        if not isinstance(given, type):
            raise DriftcalError(
                f"give the {self.noun}'s name or its class, not an instance of "
                f"{type(given).__name__}. driftcal builds it from the settings given with it"
            )
        path = _import_path(given)
        if path is None:
            return _local_name(given)
        return next((name for name, known in self.built_in.items() if known == path), path)

    def locate(self, kind: str) -> tuple[str, str]:
        """Return the module and the name of the class, without importing it."""
        module, _, name = self.built_in.get(kind, kind).partition(":")
        if not all(part.isidentifier() for part in f"{module}.{name}".split(".")):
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
            loaded = _LOCAL_CLASSES.get(kind) or attrgetter(name)(import_module(module))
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

    def takes(self, kind: str, setting: str) -> bool:
        """Return whether the class has a setting of that name."""
        loaded = self.load(kind)
        if kind in self.built_in or loaded.__init__ is Component.__init__:
            return setting in (loaded.Options or Settings).model_fields
        try:
            inspect.signature(loaded).bind_partial(**{setting: None})
        except TypeError:
            return False
        return True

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
