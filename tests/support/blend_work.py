"""Counts of the slow steps of `blend`, for jobs that run in the process of the tests."""

from collections import Counter
from contextlib import contextmanager
from unittest import mock

from driftcal.models.blend import cutoff
from driftcal.models.blend.ranker import Ranker


@contextmanager
def counted_work():
    """Yield the numbers of cut-offs learned, of rankers fitted, and of blocks of users scored."""
    counts = Counter()

    def counting(name, function):
        def call(*arguments):
            counts[name] += 1
            return function(*arguments)

        return call

    with (
        mock.patch.object(cutoff, "learn_signals", counting("cutoffs", cutoff.learn_signals)),
        mock.patch.object(Ranker, "fit", counting("rankers", Ranker.fit)),
        mock.patch.object(Ranker, "probabilities", counting("blocks", Ranker.probabilities)),
    ):
        yield counts
