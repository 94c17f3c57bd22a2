"""Values that are worked out once, by whoever needs them first."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class Sharing:
    _shared: dict[Hashable, Any] = field(default_factory=dict, repr=False, kw_only=True)

    def shared(self, name: Hashable, make: Callable[[], T]) -> T:
        if name not in self._shared:
            self._shared[name] = make()
        return self._shared[name]
