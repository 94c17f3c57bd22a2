"""Which grid points of a stack go on training after each epoch."""

from driftcal.models.base import FinishedPoint
from driftcal.models.early_stopping import EarlyStopping


class SuccessiveHalving:
    """Drops the worse half of the points every `halve_every` epochs (Jamieson and Talwalkar 2016).

    Each point also stops early by its own rule. Without `halve_every`, that is all that happens.
    A point is known by its position in the stack.
    """

    def __init__(self, stoppings: list[EarlyStopping], halve_every: int | None) -> None:
        self.stoppings = stoppings
        self.halve_every = halve_every
        #: The points that are still training, and the number of epochs that they have had.
        self.running = list(range(len(stoppings)))
        self.epoch = 0
        #: The best score of each point that has neither failed nor been dropped. A point that has
        #: stopped early stays in here, since it may still be the best of the grid.
        self._best_scores: dict[int, float] = {}

    def record(self, scores: list[float | None]) -> list[FinishedPoint]:
        """Take an epoch's validation scores, and return the points that end with that epoch.

        There is one score for each of `running`, which is None if the point has overflowed.
        """
        self.epoch += 1
        finished = []
        for point, score in zip(self.running.copy(), scores, strict=True):
            if score is None:
                self._best_scores.pop(point, None)
                self.running.remove(point)
                finished.append(FinishedPoint(point, "failed"))
                continue
            stopping = self.stoppings[point]
            stopping.record(score)
            if stopping.is_at_best:
                self._best_scores[point] = score
            if stopping.should_stop:
                self.running.remove(point)
                best_score = self._best_scores[point]
                finished.append(FinishedPoint(point, "ok", best_score, stopping.best_epoch))
        if self.halve_every and self.epoch % self.halve_every == 0:
            finished += self._drop_worse_half()
        return finished

    def _drop_worse_half(self) -> list[FinishedPoint]:
        ranked = sorted(self._best_scores, key=lambda point: (-self._best_scores[point], point))
        kept = (len(ranked) + 1) // 2
        dropped = []
        for point in ranked[kept:]:
            best_score = self._best_scores.pop(point)
            if point in self.running:
                self.running.remove(point)
                best_epoch = self.stoppings[point].best_epoch
                dropped.append(FinishedPoint(point, "dropped", best_score, best_epoch))
        return dropped
