"""One of a study's models, as another model is given it to use as a signal."""

from typing import Any

from pydantic import Field

from driftcal.config.base import Settings
from driftcal.models.registry import MODELS
from driftcal.protocols.histories.base import History
from driftcal.protocols.histories.named import history_from, modules_of

#: The setting under which a config lists the labels of such models.
SIGNALS = "signals"
#: A signal keeps so many of its model's best items for each user, at 8 bytes each.
TOP_ITEMS = 100


class SignalModel(Settings):
    """It takes the place of a label under `signals`, and so needs no study to be fitted."""

    #: Its label in the study, and its type.
    name: str
    type: str
    #: The type of its history, and that history's length in windows.
    history: str
    length: int | float | None
    #: What tuning chose for it.
    settings: dict[str, Any] = Field(default_factory=dict)
    epochs: int | None = None

    def build_history(self) -> History:
        return history_from(self.history, self.length)

    @property
    def modules(self) -> list[str]:
        """The modules of its classes. None is imported for this."""
        return [MODELS.locate(self.type)[0], *modules_of(self.history, self.length)]
