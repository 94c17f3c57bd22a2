"""Greedy calibration (Steck 2018), which trades scores against the list's miscalibration.

Each place gets the item that most raises (1 − weight) · Σ relevance − weight · KL(p ‖ q). Here p is
the user's distribution over categories, and q is the list's, smoothed towards p. Only the
log-likelihood Σ p · log q depends on the list, so the kernel works with that.
"""

from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from driftcal.components import Need, Unmet, Usage
from driftcal.compute.jit import inline, kernel, subroutine
from driftcal.compute.sparse import CsrArrays, csr_arrays, normalised
from driftcal.compute.top_k import NO_ITEM
from driftcal.config.base import Count, Keyword, Settings, Share, parse
from driftcal.errors import DriftcalError, at
from driftcal.limits import MAX_TOP_K
from driftcal.metrics.calibration import profiles
from driftcal.models.blocks import Block
from driftcal.protocols.tasks.context import BlindContext
from driftcal.rerankers.base import Reranker, shortlist_sentence

#: Values that differ by less are equal but for rounding, and keep the model's order.
_TIE_TOLERANCE = 1e-12
#: A smaller share of a target is dropped, since smoothing it could underflow to the log of 0.
_NEGLIGIBLE_SHARE = 1e-100


class Calibrated(Reranker):
    meaning = "a re-ranker that matches a list's categories to the user's past ones"
    title = "Calibrated"
    cites = ("steck2018",)

    class Options(Settings):
        weight: Share = 0.5
        profile: Annotated[Literal["training", "all"], Keyword] = "training"
        candidates: Annotated[Count, Field(le=5 * MAX_TOP_K)] = 100

    needs = (Need.CATEGORIES,)
    main_settings = ("profile",)
    reads_all = False
    fills_in_order = True

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        words = {"training": "the user's training items", "all": "all the user's earlier items"}
        sources = " or of ".join(words[profile] for profile in usage.axes["profile"])
        return [
            f"{usage.name} aimed at the categories of {sources}, with {usage.divergence_settings}.",
            shortlist_sentence(usage),
        ]

    def require(self, unmet: Unmet, name: str) -> None:
        if self.options.profile == "all" and Need.CUTOFF in unmet:
            raise DriftcalError(f"profile: all {unmet[Need.CUTOFF]}")
        super().require(unmet, name)

    def rerank(self, block: Block, context: BlindContext) -> np.ndarray:
        task, options = context.task, self.options
        history = task.history if options.profile == "all" else task.training.matrix
        targets = block.cached(
            options.profile, lambda: profiles(history[block.users], context.item_categories)
        )
        return _calibrated_lists(block, context, targets, options.weight, options.candidates)


def calibrate(
    block: Block, context: BlindContext, targets: Any, weight: float = 0.5, candidates: int = 100
) -> np.ndarray:
    """Return the lists that `calibrated` would make for the block, if it aimed at these targets.

    `targets` is a dense or sparse matrix of the block's users by categories. Each row is scaled to
    sum to 1, and a user whose row is all zeros keeps the model's list.
    """
    if context.item_categories is None:
        raise DriftcalError("calibrate needs a dataset with categories")
    with at("calibrate"):
        options = parse(Calibrated.Options, {"weight": weight, "candidates": candidates})
    shares = csr_array(targets, dtype=np.float64, copy=True)
    shape = len(block.users), context.item_categories.shape[1]
    if shares.shape != shape:
        raise DriftcalError(
            f"calibrate needs a row of targets for each of the block's users and a column for each "
            f"category, which is the shape {shape}; it got {shares.shape}"
        )
    if not (np.isfinite(shares.data) & (shares.data >= 0)).all():
        raise DriftcalError("calibrate needs targets that are finite, and not negative")
    shares.sum_duplicates()
    shares.eliminate_zeros()
    shares = normalised(shares)
    shares.data[shares.data < _NEGLIGIBLE_SHARE] = 0
    shares.eliminate_zeros()
    return _calibrated_lists(
        block, context, shares, options.weight, max(options.candidates, context.k)
    )


def _calibrated_lists(
    block: Block, context: BlindContext, targets: csr_array, weight: float, candidates: int
) -> np.ndarray:
    items, scores = block.top(candidates)
    halves = scores / 2  # So that the difference of two huge scores cannot overflow.
    weights = _Weights(1.0 - weight, weight * (1 / np.log(context.calibration.base)))
    lists = np.full((len(block.users), context.k), NO_ITEM, np.int32)
    _calibrate(items, halves, _likelihood(targets, context), weights, lists)
    return lists


def _likelihood(targets: csr_array, context: BlindContext) -> "_Likelihood":
    categories = context.item_categories
    assert categories is not None
    gain_keys = context.cached("gain keys", lambda: _gain_keys(categories))
    return _Likelihood(
        targets=csr_arrays(targets),
        item_categories=csr_arrays(categories),
        smoothing=context.calibration.smoothing,
        p=np.zeros(categories.shape[1]),
        counts=np.zeros(categories.shape[1]),
        log_q=np.zeros(categories.shape[1]),
        gain_keys=gain_keys,
        cached_gains=np.zeros(len(gain_keys)),
        cached_at_step=np.zeros(len(gain_keys), np.int64),
    )


class _Weights(NamedTuple):
    relevance: float
    log_likelihood: float


class _Likelihood(NamedTuple):
    """What Σ p · log q is computed from, with working arrays for the current user."""

    #: Each user's p.
    targets: CsrArrays
    item_categories: CsrArrays
    smoothing: float
    #: By category: the user's p, and the sum of the listed items' shares.
    p: np.ndarray
    counts: np.ndarray
    #: By category, log q if the next item has categories, but not this one.
    log_q: np.ndarray
    #: For each entry of `item_categories`, its position in the cache.
    gain_keys: np.ndarray
    #: A gain is computed once a step, however many items have that share in that category.
    cached_gains: np.ndarray
    cached_at_step: np.ndarray


class _Step(NamedTuple):
    """What is the same for all candidates while one place of one list is filled."""

    #: It counts on from one user to the next, so that the cache never has to be cleared.
    number: int
    #: Turns `counts` into the list's part of q, once one more item with categories has joined it.
    scale: float
    #: The log-likelihood with such an item, before the gains in that item's own categories.
    diluted: float
    #: The log-likelihood with one more item that has no category, which leaves q as it is.
    unchanged: float


def _gain_keys(item_categories: csr_array) -> np.ndarray:
    """Return a number for each entry, which is equal for an equal share in the same category."""
    pairs = item_categories.indices + 1j * item_categories.data  # np.unique is slow on rows.
    _, keys = np.unique(pairs, return_inverse=True)
    return keys.astype(np.uint64)


@kernel
def _calibrate(
    shortlists: np.ndarray,
    scores: np.ndarray,
    likelihood: _Likelihood,
    weights: _Weights,
    lists: np.ndarray,
) -> None:
    """Write each user's list to `lists`."""
    relevance = np.empty(shortlists.shape[1])
    is_picked = np.empty(shortlists.shape[1], np.bool_)
    k = lists.shape[1]
    for row in range(len(shortlists)):
        items = shortlists[row, : np.count_nonzero(shortlists[row] >= 0)]
        categories = _start_user(likelihood, row)
        if len(categories) == 0:
            for place in range(min(k, len(items))):
                lists[row, place] = items[place]
            continue

        _scale_from_0_to_1(scores[row, : len(items)], relevance)
        has_uncategorised = _any_uncategorised(likelihood, items)
        is_picked[:] = False
        categorised = 0  # The listed items that have a category.
        for place in range(min(k, len(items))):
            number = 1 + row * k + place
            step = _start_step(likelihood, categories, number, categorised, has_uncategorised)
            best = _best_candidate(items, relevance, is_picked, likelihood, weights, step)
            is_picked[best] = True
            lists[row, place] = items[best]
            if _has_category(likelihood, items[best]):
                _add_to_counts(likelihood, items[best])
                categorised += 1
        for category in categories:
            likelihood.p[category] = 0


@inline
def _start_user(likelihood: _Likelihood, row: int) -> np.ndarray:
    """Set p to the user's and empty the list. Return the categories in which p is positive."""
    targets = likelihood.targets
    first, end = targets.indptr[row], targets.indptr[row + 1]
    for entry in range(first, end):
        category = targets.indices[entry]
        likelihood.p[category] = targets.data[entry]
        likelihood.counts[category] = 0
        likelihood.log_q[category] = np.log(likelihood.smoothing * targets.data[entry])
    return targets.indices[first:end]


@subroutine
def _scale_from_0_to_1(scores: np.ndarray, relevance: np.ndarray) -> None:
    """Write the scores, which are in descending order, to `relevance`."""
    for candidate in range(len(scores)):
        span = scores[0] - scores[-1]
        relevance[candidate] = (scores[candidate] - scores[-1]) / span if span > 0 else 0.0


@subroutine
def _has_category(likelihood: _Likelihood, item: int) -> bool:
    return likelihood.item_categories.indptr[item] < likelihood.item_categories.indptr[item + 1]


@subroutine
def _any_uncategorised(likelihood: _Likelihood, items: np.ndarray) -> bool:
    for item in items:  # noqa: SIM110, since Numba does not compile generators.
        if not _has_category(likelihood, item):
            return True
    return False


@subroutine
def _start_step(
    likelihood: _Likelihood,
    categories: np.ndarray,
    number: int,
    categorised: int,
    has_uncategorised: bool,
) -> _Step:
    """Update `log_q` for a list that grows by one item, and return what the candidates share."""
    scale = (1 - likelihood.smoothing) / (categorised + 1)
    unchanged_scale = (1 - likelihood.smoothing) / max(categorised, 1)
    diluted = unchanged = 0.0
    for category in categories:
        count = likelihood.counts[category]
        unchanged_log_q = likelihood.log_q[category]
        if count > 0:
            likelihood.log_q[category] = _log_q(likelihood, category, scale * count)
            if has_uncategorised:  # Otherwise no candidate reads `unchanged`.
                unchanged_log_q = _log_q(likelihood, category, unchanged_scale * count)
        diluted += likelihood.p[category] * likelihood.log_q[category]
        unchanged += likelihood.p[category] * unchanged_log_q
    return _Step(number, scale, diluted, unchanged)


@subroutine
def _log_q(likelihood: _Likelihood, category: int, from_list: float) -> float:
    return np.log(from_list + likelihood.smoothing * likelihood.p[category])


@subroutine
def _best_candidate(
    items: np.ndarray,
    relevance: np.ndarray,
    is_picked: np.ndarray,
    likelihood: _Likelihood,
    weights: _Weights,
    step: _Step,
) -> int:
    """Return the position in `items` of the one that most raises the objective."""
    best, best_value = -1, -np.inf
    for candidate in range(len(items)):
        if is_picked[candidate]:
            continue
        log_likelihood = _log_likelihood_with(likelihood, np.uint32(items[candidate]), step)
        value = weights.relevance * relevance[candidate] + weights.log_likelihood * log_likelihood
        if best < 0 or value > best_value + _TIE_TOLERANCE:
            best, best_value = candidate, value
    return best


@subroutine
def _log_likelihood_with(likelihood: _Likelihood, item: np.uint32, step: _Step) -> float:
    """Return Σ p · log q of the list with the item added."""
    if not _has_category(likelihood, item):
        return step.unchanged
    log_likelihood = step.diluted
    indptr = likelihood.item_categories.indptr
    for entry in range(indptr[item], indptr[item + 1]):
        key = likelihood.gain_keys[entry]
        if likelihood.cached_at_step[key] != step.number:
            likelihood.cached_gains[key] = _gain(likelihood, entry, step.scale)
            likelihood.cached_at_step[key] = step.number
        log_likelihood += likelihood.cached_gains[key]
    return log_likelihood


@subroutine
def _gain(likelihood: _Likelihood, entry: int, scale: float) -> float:
    """Return the rise in p · log q in the category of one entry of `item_categories`."""
    category = likelihood.item_categories.indices[entry]
    if likelihood.p[category] == 0:
        return 0.0
    count = likelihood.counts[category] + likelihood.item_categories.data[entry]
    rise = _log_q(likelihood, category, scale * count) - likelihood.log_q[category]
    return likelihood.p[category] * rise


@subroutine
def _add_to_counts(likelihood: _Likelihood, item: int) -> None:
    item_categories = likelihood.item_categories
    for entry in range(item_categories.indptr[item], item_categories.indptr[item + 1]):
        likelihood.counts[item_categories.indices[entry]] += item_categories.data[entry]
