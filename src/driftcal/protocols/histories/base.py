"""What every kind of history has. The base class itself is all history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from driftcal.components import Component, Need
from driftcal.config.windows import Size

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class History(Component):
    #: In windows.
    length: float | None = None

    #: Its name in the tables' `history` column.
    kind: ClassVar[str] = "all"
    #: Its name in a legend, and the words before its length in a label and in a sentence.
    noun: ClassVar[str] = "all history"
    prefix: ClassVar[str] = ""
    lead: ClassVar[str] = ""
    #: Whether it leaves out no row, whatever weight it gives them.
    keeps_all: ClassVar[bool] = True
    #: The key under `windows` that asks for it.
    key: ClassVar[str] = "histories"
    needs: ClassVar[tuple[Need, ...]] = (Need.CUTOFF,)

    def weights(self, window: "np.ndarray") -> "np.ndarray | None":
        """Each row's weight from its window, where 1 is the newest. Zero leaves the row out."""
        return None

    @property
    def name(self) -> str:
        """In paths, such as window-5."""
        return self.kind if self.length is None else f"{self.kind}-{self.length:.12g}"

    @property
    def columns(self) -> dict[str, Any]:
        return {"history": self.kind, "length": self.length}

    def label(self, size: Size | None) -> str:
        """For tables and legends."""
        if self.length is None or size is None:
            return self.kind
        return f"{self.prefix} {size.phrase(self.length)}".strip()

    def phrase(self, size: Size | None) -> str:
        if self.length is None or size is None:
            return self.noun
        return f"{self.lead or self.kind} {size.phrase(self.length)}"

    @staticmethod
    def runs(lengths: Sequence[float]) -> list[list[float]]:
        """Sorted lengths in groups that a sentence may give as a range."""
        return [[length] for length in lengths]


ALL = History()
