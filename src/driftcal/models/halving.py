"""Grid points that train side by side, epoch by epoch, and the dropping of hopeless ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from driftcal.models.early_stopping import Stopping


class Finish(NamedTuple):
    place: int
    #: ok, failed or dropped, as in tuning.csv.
    status: str
    score: float | None = None
    epochs: int | None = None
    #: The model at its best epoch, where that is what a fit of its own would give.
    model: Any = None


@dataclass
class Race:
    """With `halve_every`, it is successive halving (Jamieson and Talwalkar 2016)."""

    #: By place in the grid.
    running: dict[int, Stopping]
    halve_every: int | None
    #: The best score of each point that has neither failed nor been dropped.
    _best: dict[int, float] = field(default_factory=dict)
    _epoch: int = 0

    def report(self, scores: list[float | None]) -> Iterator[Finish]:
        """Take an epoch's score, or None for an overflow, for each running point in turn."""
        self._epoch += 1
        for (place, stopping), score in zip(list(self.running.items()), scores, strict=True):
            if score is None:
                self._best.pop(place, None)
                del self.running[place]
                yield Finish(place, "failed")
                continue
            if stopping.improves(score):
                self._best[place] = score
            if stopping.done:
                yield Finish(place, "ok", self._best[place], self.running.pop(place).best_epoch)
        if self.halve_every and self._epoch % self.halve_every == 0:
            ranked = sorted(self._best, key=lambda place: (-self._best[place], place))
            for place in ranked[(len(ranked) + 1) // 2 :]:
                score = self._best.pop(place)
                if place in self.running:
                    yield Finish(place, "dropped", score, self.running.pop(place).best_epoch)
