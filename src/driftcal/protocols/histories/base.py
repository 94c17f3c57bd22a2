"""The base class of histories. As it stands it is all history, at equal weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from driftcal.components import Component, Need
from driftcal.config.windows import Size

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class History(Component):
    #: In windows. It is None for a kind that has no length.
    length: float | None = None

    #: Its name in the tables' `history` column.
    kind: ClassVar[str] = "all"
    #: Its name in a legend.
    noun: ClassVar[str] = "all history"
    #: The words before its length in a label, as in "half-life 2 days".
    prefix: ClassVar[str] = ""
    #: The words before its length in a sentence, as in "a half-life of 2 days".
    lead: ClassVar[str] = ""
    #: Whether it leaves out no row, whatever weight it gives them.
    keeps_all: ClassVar[bool] = True
    #: The key under `windows` that asks for it.
    key: ClassVar[str] = "histories"
    needs: ClassVar[tuple[Need, ...]] = (Need.CUTOFF,)

    def weights(self, window: "np.ndarray") -> "np.ndarray | None":
        """Return each row's weight from its window, where 1 is the newest.

        A weight of 0 leaves the row out. None gives every row the weight 1.
        """
        return None

    @property
    def name(self) -> str:
        """Its name in paths, such as window-5."""
        return self.kind if self.length is None else f"{self.kind}-{self.length:.12g}"

    @property
    def columns(self) -> dict[str, Any]:
        """The cells that stand for it in a table."""
        return {"history": self.kind, "length": self.length}

    def label(self, size: Size | None) -> str:
        """Return its name for tables and legends, such as '4 days'."""
        if self.length is None or size is None:
            return self.kind
        return f"{self.prefix} {size.phrase(self.length)}".strip()

    def phrase(self, size: Size | None) -> str:
        """Return its name for sentences, such as 'the last 4 days'."""
        if self.length is None or size is None:
            return self.noun
        return f"{self.lead or self.kind} {size.phrase(self.length)}"

    @staticmethod
    def runs(lengths: Sequence[float]) -> list[list[float]]:
        """Return sorted lengths in groups that a sentence may give as a range."""
        return [[length] for length in lengths]


ALL = History()
