"""The cut-offs that a blend learns from, and the one at which it scores."""

import logging
from collections import OrderedDict
from dataclasses import dataclass

import numpy as np

from driftcal.models.blend.cutoff import Cutoff, Lesson
from driftcal.protocols.tasks.past import Past
from driftcal.protocols.tasks.training import Training

log = logging.getLogger(__name__)

#: The weight of each earlier period's lesson, the newest first.
LESSONS = (1, 0.6, 0.36)


@dataclass
class Course:
    training: Training
    past: Past
    is_timeless: bool = False
    #: No other cut-off has the rows of a log that was cut short, so those are not remembered.
    is_whole: bool = True

    def now(self) -> Cutoff:
        return self._cutoff(self.past)

    def lessons(self, choices: list[frozenset[str]]) -> list[list[Lesson]]:
        """For each choice of signals, the oldest first. Each cut-off is built once for all."""
        found: list[list[Lesson]] = [[] for _ in choices]
        for back, weight in reversed(list(enumerate(LESSONS))):
            cutoff = self._cutoff(self.past.earlier(back + 1))
            horizon, window = self.past.horizon, self.past.window
            following = self.past.rows((window > back * horizon) & (window <= (back + 1) * horizon))
            for kinds, lessons in zip(choices, found, strict=True):
                if len(cutoff.past.user) and (lesson := cutoff.lesson(following, kinds)):
                    lessons.append(lesson._replace(taken=lesson.taken * np.float32(weight)))
            log.debug("read period %d of %d", len(LESSONS) - back, len(LESSONS))
        return found

    def _cutoff(self, rows: Past) -> Cutoff:
        kept = self.training.across_folds if self.is_whole else {}
        memory = kept.setdefault("blend", OrderedDict())
        return Cutoff(rows, self.training.item_categories, self.is_timeless, memory)
