"""Small tasks from dense arrays."""

import numpy as np
import polars as pl
from hypothesis import strategies as st
from scipy.sparse import csr_array

from driftcal.config.grids import RerankerGrid
from driftcal.config.studies import Calibration
from driftcal.datasets.log import Ids
from driftcal.evaluation.fitting import ModelSpec
from driftcal.models.loading import PlainClassAdapter
from driftcal.models.scoring import Scorer, Scoring
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.tasks.context import Context
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.protocols.tasks.past import Past
from driftcal.protocols.tasks.task import Task
from driftcal.protocols.tasks.training import Training
from driftcal.rerankers.lists import all_lists
from driftcal.rerankers.rerankings import rerankings

seeds = st.integers(0, 2**32)


def links(seed, users=12, items=15, density=0.3, weighted=False):
    """A random matrix of users by items, with at least one interaction."""
    random = np.random.default_rng(seed)
    matrix = (random.random((users, items)) < density).astype(float)
    matrix[0, 0] = 1
    return matrix * 0.5 ** random.integers(0, 4, matrix.shape) if weighted else matrix


def task_of(matrix, relevant=None, **more):
    """A task that trains on the matrix, at random times. `more` replaces its other matrices."""
    known = csr_array(np.asarray(matrix, float))
    wanted = csr_array(known.shape if relevant is None else np.asarray(relevant, float))
    parts = {"seen": known, "relevant": wanted, "calibration_items": known, "history": known}
    user, item = known.nonzero()
    window = 1 + np.random.default_rng(0).integers(0, 3, len(user))
    training = Training(known, seed=1, past=lambda: Past(user, item, -window, window, 1, 1, False))
    training.times = np.random.default_rng(0).permutation(len(user))
    return Task(training, audience=np.arange(known.shape[0]), **parts | more)


def scores_of(kind, matrix, **settings):
    """All users' scores from a model of that kind, fitted on the matrix."""
    return ModelSpec(kind, settings).fit(task_of(matrix).training).score(np.arange(len(matrix)))


class Fixed(Scoring):
    """A model that gives the scores that it was made with."""

    zero_is_neutral = True

    def __init__(self, scores):
        self.scores = scores

    def score(self, users):
        return self.scores[users].copy()


def context_of(task, k, categories=None, **calibration):
    users, items = map(np.arange, task.seen.shape)
    sample = Sample(users, items, *task.history.nonzero())
    ids = Ids(pl.Series(users).cast(pl.String), pl.Series(items).cast(pl.String))
    with_ids = SampleWithIds(sample, ids, categories)
    return Context(task, k, with_ids.metadata, Calibration(**calibration), with_ids=with_ids)


def reranked(scores, task, k, kind, categories=None, own=False, **options):
    """The plain lists, then those of each setting, without their padding."""
    model = PlainClassAdapter(Fixed(scores)) if own else Fixed(scores)
    settings = rerankings({kind: RerankerGrid(type=kind, **options)})
    lists = all_lists(Scorer(model, task), settings, context_of(task, k, categories))
    return [[row[row >= 0].tolist() for row in matrix] for matrix in lists]


def plain_order(scores, matrix, user):
    """A user's unseen items by score, then popularity, then ID."""
    degree = matrix.sum(axis=0)
    return sorted(
        np.flatnonzero(matrix[user] == 0).tolist(), key=lambda i: (-scores[user, i], -degree[i], i)
    )
