"""Small tasks from dense arrays."""

import numpy as np
from hypothesis import strategies as st
from scipy.sparse import csr_array

from driftcal.experiment.fitting import Recipe
from driftcal.metrics.calibration import Calibration
from driftcal.protocols.task import Task
from driftcal.protocols.training import Training
from driftcal.rerankers.apply import all_lists
from driftcal.rerankers.base import Context
from driftcal.scoring import Scorer

seeds = st.integers(0, 2**32)


def links(seed, users=12, items=15, density=0.3, weighted=False):
    random = np.random.default_rng(seed)
    matrix = (random.random((users, items)) < density).astype(float)
    matrix[0, 0] = 1
    return matrix * 0.5 ** random.integers(0, 4, matrix.shape) if weighted else matrix


def task_of(matrix, relevant=None, **more):
    known = csr_array(np.asarray(matrix, float))
    wanted = csr_array(known.shape if relevant is None else np.asarray(relevant, float))
    parts = {"seen": known, "relevant": wanted, "consumed": known, "history": known}
    return Task(Training(known, seed=1), audience=np.arange(known.shape[0]), **parts | more)


def scores_of(kind, matrix, **settings):
    return Recipe(kind, settings).fit(task_of(matrix).training).score(np.arange(len(matrix)))


class Fixed:
    def __init__(self, scores):
        self.scores = scores

    def score(self, users):
        return self.scores[users]


def reranked(scores, task, k, kind, categories=None, **options):
    """The plain lists, then those of each setting, without their padding."""
    context = Context(task, k, categories, Calibration())
    lists = all_lists(
        Scorer(Fixed(scores), task), {kind: {"type": kind, "options": options}}, context
    )
    return [[row[row >= 0].tolist() for row in one] for one in lists]


def plain_order(scores, matrix, user):
    """A user's unseen items by score, then popularity, then ID."""
    degree = matrix.sum(axis=0)
    return sorted(
        np.flatnonzero(matrix[user] == 0).tolist(), key=lambda i: (-scores[user, i], -degree[i], i)
    )
