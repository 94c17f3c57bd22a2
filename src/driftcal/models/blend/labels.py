"""Examples with their labels: which of each user's candidates they went on to consume."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.subsets import evenly_spaced
from driftcal.metrics.accuracy import hits
from driftcal.models.blend.features import Examples, FeatureBuilder

#: From one period, at most so many examples are taken for their target rows, and for other rows.
MAX_TARGET_EXAMPLES, MAX_OTHER_EXAMPLES = 1500, 500


class Consumed(NamedTuple):
    """Users by items: what they consumed after a cut-off, and was not masked."""

    #: By rows of the events to predict, and by rows of the others.
    target: csr_array
    other: csr_array

    @classmethod
    def of(
        cls, user: np.ndarray, item: np.ndarray, is_target: np.ndarray, masked: csr_array
    ) -> "Consumed":
        """Return the pairs of these rows."""

        def pairs(is_kept: np.ndarray) -> csr_array:
            entries = np.ones(is_kept.sum(), bool), (user[is_kept], item[is_kept])
            return csr_array(entries, masked.shape) > masked  # Those that are not masked.

        return cls(pairs(is_target), pairs(~is_target))


class Labelled(NamedTuple):
    examples: Examples
    #: Users by candidates: the example's weight, split evenly among those of `Consumed.target`.
    target: np.ndarray
    #: The same for `Consumed.other`.
    other: np.ndarray


def chosen_examples(with_target: np.ndarray, with_other: np.ndarray) -> np.ndarray:
    """Return those to learn from, given the sorted numbers of the examples that have each label."""
    return np.union1d(
        evenly_spaced(with_target, MAX_TARGET_EXAMPLES),
        evenly_spaced(with_other, MAX_OTHER_EXAMPLES),
    )


def labelled(
    builder: FeatureBuilder,
    users: np.ndarray,
    weight: float,
    consumed: Consumed,
    signal_names: frozenset[str],
) -> Labelled | None:
    """Return the examples of those users who consumed any of their candidates, if there are any."""
    if len(users) == 0:
        return None
    candidates = builder.candidates(users, signal_names)
    target, other = (_shares(hits(candidates.items, users, pairs)) for pairs in consumed)
    has_hit = target.any(axis=1) | other.any(axis=1)
    if not has_hit.any():
        return None
    examples = Examples(*(array[has_hit] for array in builder.examples(candidates)))
    return Labelled(examples, target[has_hit] * weight, other[has_hit] * weight)


def _shares(is_hit: np.ndarray) -> np.ndarray:
    return (is_hit / is_hit.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)
