"""What a model that learns its history is fitted without, to measure what each input is worth."""

from typing import NamedTuple


class Ablation(NamedTuple):
    """An input that a model is fitted without."""

    without: str
    #: Without older rows, the number of windows that are kept.
    length: int | None = None

    @property
    def words(self) -> str:
        return f"{self.without} {self.length}" if self.length else self.without


#: It stands for one ablation for each of the model's signals. Those share most of their work.
EACH_SIGNAL = Ablation("each signal")
#: It takes the ages of all rows out.
WITHOUT_TIME = Ablation("time")


def ablation_groups(period: int, lengths: list[int], horizon: int) -> list[Ablation]:
    """Return the groups of ablations that a period gets, where 0 is the newest period.

    The newest fold's two periods get them all, and older ones only that without time. A log that
    is cut to one period or less has nothing to learn from.
    """
    if period > 1:
        return [WITHOUT_TIME]
    shorter_logs = [Ablation("older rows", length) for length in lengths if length > horizon]
    return [EACH_SIGNAL, WITHOUT_TIME, *shorter_logs]
