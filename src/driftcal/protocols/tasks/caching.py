"""Values that are worked out once, by whoever needs them first."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class Caching:
    _cached: dict[Hashable, Any] = field(default_factory=dict, repr=False, kw_only=True)

    def cached(self, name: Hashable, make: Callable[[], T]) -> T:
        if name not in self._cached:
            self._cached[name] = make()
        return self._cached[name]
