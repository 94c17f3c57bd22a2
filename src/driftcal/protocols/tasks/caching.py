"""A base class for objects on which several methods cache the values that they all need."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class Caching:
    _cached: dict[Hashable, Any] = field(default_factory=dict, repr=False, kw_only=True)

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return what `compute` gives, calling it only the first time for each key."""
        if key not in self._cached:
            self._cached[key] = compute()
        return self._cached[key]
