"""The model: learn from the last periods, and score the one to come."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from driftcal.components import Need, Usage
from driftcal.compute import threads
from driftcal.errors import TooLittleDataError
from driftcal.models.base import Ablation, Model
from driftcal.models.blend.candidates import CANDIDATES
from driftcal.models.blend.cutoff import LESSON_USERS, Cutoff, Lesson, kept_cutoffs
from driftcal.models.blend.features import KINDS
from driftcal.models.blend.ranker import Cases, Learner
from driftcal.models.blend.signals.neighbours import NEIGHBOURS
from driftcal.models.blend.training_set import LESSONS, Course
from driftcal.models.blocks import SparseScores
from driftcal.protocols.histories.learned import Learned
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.training import Training

_BLOCK_USERS = 128


class Blend(Model):
    meaning = "a model that learns how much recent trends, tastes and repeats each count"
    title = "Blend"
    paper_text = (
        "{name} is driftcal's own model. It combines signals of item trends, of the user's taste "
        "and, where repeats are allowed, of repeat consumption, each at several half-lives. Their "
        "weights are those of a softmax with a small neural correction, fitted to what users "
        f"consumed in up to {len(LESSONS)} periods before the one that it predicts."
    )
    needs = (Need.CUTOFF,)
    history = Learned()
    gives_probabilities = is_sparse = True
    zero_is_neutral = True
    stochastic = False

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        return [f"{usage.name} scored a shortlist of at most {CANDIDATES} items for each user."]

    def memory(self, users: int, items: int) -> float:
        lessons = 3 * 4 * 45 * CANDIDATES * LESSON_USERS * len(LESSONS)
        return lessons + 4 * (16e6 + 16 * NEIGHBOURS * items) + 100 * users

    def job_memory(self, shape: Shape, at_once: int) -> float:
        return (180 + 60 * kept_cutoffs(shape.rows)) * shape.rows + self.likely_memory(shape)

    def seconds(self, shape: Shape) -> float:
        return 60 + shape.rows / 1e4 + shape.users / 2000

    def fit(self, training: Training) -> None:
        course = Course(training, training.past())
        self._learn(training, course.lessons([KINDS])[0], course.now(), KINDS)

    def _learn(
        self, training: Training, lessons: list[Lesson], now: Cutoff, kinds: frozenset[str]
    ) -> None:
        if not lessons:
            raise TooLittleDataError(
                "it learns from users who came back in the periods before a cut-off, and there "
                "are none. It needs two periods of history before the validation period"
            )
        width = max(lesson.taken.shape[1] for lesson in lessons)
        candidates, is_real, taken = (
            np.concatenate([_widened(part, width) for part in parts])
            for parts in zip(*((c.candidates, c.is_real, t) for c, t in lessons), strict=True)
        )
        users = np.concatenate([lesson.cases.users for lesson in lessons])
        lessons.clear()
        self.learner = Learner.fit(Cases(candidates, users, is_real), taken)
        self.training, self.now, self.kinds = training, now, kinds

    def sparse(self, users: np.ndarray) -> SparseScores:
        now, items = self.now, self.training.matrix.shape[1]
        barred = (
            None
            if self.training.unavailable is None
            else np.isin(now.items, self.training.unavailable)
        )
        known = now.numbered(users, now.users)
        chosen = np.full((len(users), min(CANDIDATES, len(now.items))), -1, np.int32)
        chances = np.zeros(chosen.shape, np.float32)
        present = np.flatnonzero(known >= 0)

        def fill(start: int) -> None:
            rows = present[start : start + _BLOCK_USERS]
            chosen[rows], cases = now.cases(known[rows].astype(np.intp), self.kinds, barred)
            chances[rows] = self.learner.probabilities(cases)

        threads.for_each(fill, range(0, len(present), _BLOCK_USERS))
        is_real = chosen >= 0
        starts = np.append(0, np.cumsum(is_real.sum(axis=1)))
        listed = csr_array(
            (chances[is_real], now.items[chosen[is_real]], starts), (len(users), items)
        )
        return SparseScores(listed, np.zeros(items, np.float32))

    def ablations(self, lengths: list[int], is_thorough: bool) -> Iterator[tuple[Ablation, Model]]:
        for ablation, lessons, now, kinds in self._courses(lengths, is_thorough):
            model = Blend(**self.options.dump())
            try:
                model._learn(self.training, lessons, now, kinds)
            except TooLittleDataError:
                continue
            yield ablation, model
            del model, now  # Or their signals would stay in memory while the next are built.

    def _courses(
        self, lengths: list[int], is_thorough: bool
    ) -> Iterator[tuple[Ablation, list[Lesson], Cutoff, frozenset[str]]]:
        training, past = self.training, self.now.past
        # A fresh cut-off holds no signals until it is asked, so a long log's take turns in memory.
        whole = Course(training, past)
        self.now = whole.now()
        if is_thorough:
            dropped = ("trend", "taste", *["repeats"] * past.allows_repeats)
            found = whole.lessons([KINDS - {kind} for kind in dropped])
            for kind, lessons in zip(dropped, found, strict=True):
                yield Ablation(kind), lessons, whole.now(), KINDS - {kind}
        course = Course(training, past, is_timeless=True)
        yield Ablation("time"), course.lessons([KINDS])[0], course.now(), KINDS
        for length in lengths if is_thorough else ():
            if past.horizon < length < past.window.max():
                course = Course(training, past.rows(past.window <= length), is_whole=False)
                yield (
                    Ablation("older rows", length),
                    course.lessons([KINDS])[0],
                    course.now(),
                    KINDS,
                )


def _widened(part: np.ndarray, width: int) -> np.ndarray:
    """An early cut-off of a small catalogue has fewer candidates."""
    missing = width - part.shape[-1]
    return np.pad(part, [(0, 0)] * (part.ndim - 1) + [(0, missing)]) if missing else part
