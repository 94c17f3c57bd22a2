"""The lists of all of a model's re-ranker settings, from few passes over its scores."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from driftcal.compute.top_k import NO_ITEM
from driftcal.models.blocks import Block
from driftcal.models.scoring import LARGE_CELLS, Scorer
from driftcal.protocols.tasks.context import BlindContext
from driftcal.rerankers.base import Sweep, checked_lists
from driftcal.rerankers.chains import ShortlistScorer, shortlist_block, shortlist_length
from driftcal.rerankers.rerankings import RerankerKey, Reranking

log = logging.getLogger(__name__)


def all_lists(scorer: Scorer, rerankings: list[Reranking], context: BlindContext) -> np.ndarray:
    """Return settings by the scorer's wanted users by `context.depth`.

    The first k items are the same at any depth.
    """
    if context.depth == context.k:
        return _lists(scorer, rerankings, context)
    lists = _lists(scorer, rerankings, replace(context, k=context.depth))
    # Some settings would start a list of k with other items, so they make that list too.
    redone = [index for index, reranking in enumerate(rerankings) if reranking.depends_on_length]
    if redone:
        heads = _lists(
            scorer, [rerankings[index] for index in redone], replace(context, min_depth=0)
        )
        for index, head in zip(redone, heads, strict=True):
            lists[index] = continued(head, lists[index])
    return lists


def block_lists(block: Block, reranking: Reranking, context: BlindContext) -> np.ndarray:
    """Return what `all_lists` gives for one block, where each link of the chain serves one user."""
    lists = _block_lists(block, reranking, replace(context, k=context.depth))
    if context.depth == context.k or not reranking.depends_on_length:
        return lists
    return continued(_block_lists(block, reranking, replace(context, min_depth=0)), lists)


def _block_lists(block: Block, reranking: Reranking, context: BlindContext) -> np.ndarray:
    """Return the block's users by `context.k`."""
    if reranking.after:
        longer = replace(context, min_depth=shortlist_length([reranking], context.depth))
        block = shortlist_block(block, block_lists(block, reranking.after, longer))
    return checked_lists(reranking.reranker, block, context)


def listed_scores(scorer: Scorer, lists: np.ndarray) -> np.ndarray:
    """Return the model's score for each item of `lists`, which is settings by users by places."""
    scores, start = np.empty(lists.shape), 0
    for block in scorer.blocks(scorer.wanted):
        rows = slice(start, start + len(block.users))
        for index in range(len(lists)):
            scores[index, rows] = block.at(lists[index, rows])
        start = rows.stop
    return scores


def needs_every_user(rerankings: list[Reranking]) -> bool:
    """Return whether all users are scored for these settings, whoever's lists are wanted."""
    return any(reranking.after or _takes_everyone(reranking) for reranking in rerankings)


def _takes_everyone(reranking: Reranking) -> bool:
    # A re-ranker that reads all scores may also compare users, and one of the user's must not
    # learn who is evaluated.
    return reranking.reranker.reads_all or not reranking.is_built_in


def run_sweeps(
    scorer: Scorer, rerankings: list[Reranking], context: BlindContext
) -> Iterator[Sweep]:
    """Yield a sweep for each re-ranker of the settings, in order, that is ready to `finish`."""
    # Every re-ranker is reached from here, so this is where the answers are taken away.
    scorer = replace(scorer, task=scorer.task.blind())
    context = context.blind()
    for _, same_input in groupby(rerankings, _input_key):
        group = list(same_input)
        yield from _one_pass(_input_scorer(scorer, group, context), group, context)


def _lists(scorer: Scorer, rerankings: list[Reranking], context: BlindContext) -> np.ndarray:
    """Return settings by the wanted users by `context.k`."""
    wanted = slice(None) if scorer.wanted is None else scorer.wanted
    sweeps = run_sweeps(scorer, rerankings, context)
    return np.concatenate([sweep.finish()[:, wanted] for sweep in sweeps])


def _input_key(reranking: Reranking) -> tuple[str, RerankerKey] | None:
    """Return a key that is equal for settings that re-rank the same scores."""
    if reranking.after is None:
        return None
    return reranking.label, reranking.after.reranker_key


def _input_scorer(scorer: Scorer, rerankings: list[Reranking], context: BlindContext) -> Scorer:
    """Return the model's scorer or, in a chain, one for the lists of the re-ranker before."""
    first = rerankings[0].after
    if first is None:
        return scorer
    length = shortlist_length(rerankings, context.depth)
    everyone = replace(scorer, wanted=None)
    [shortlists] = all_lists(everyone, [first], replace(context, min_depth=length))
    return ShortlistScorer(scorer.model, scorer.task, shortlists, wanted=scorer.wanted)


def _one_pass(scorer: Scorer, rerankings: list[Reranking], context: BlindContext) -> list[Sweep]:
    """Score the users once, and return a sweep for each re-ranker that has had every block."""
    sweeps = []
    for _, same_label in groupby(rerankings, lambda reranking: reranking.label):
        rerankers = [reranking.reranker for reranking in same_label]
        sweeps.append(rerankers[0].sweep(rerankers, context))
    for sweep in sweeps:
        sweep.prepare(replace(scorer, wanted=None))

    reads_all = any(reranking.reranker.reads_all for reranking in rerankings)
    users = None if any(map(_takes_everyone, rerankings)) else scorer.wanted
    for block in scorer.blocks(users, LARGE_CELLS, reads_all):
        for sweep in sweeps:
            sweep.add_block(block)
        log.debug("scored %d of %d users", block.users[-1] + 1, scorer.shape[0])
    return sweeps


def continued(heads: np.ndarray, longer: np.ndarray) -> np.ndarray:
    """Return each head, and then the other items of the longer list. A short head stays short."""
    is_short = (heads < 0).any(axis=1, keepdims=True)
    rest = np.where(is_short, NO_ITEM, longer)
    for items_at_place in heads.T:
        rest[rest == items_at_place[:, None]] = NO_ITEM
    gaps_last = np.argsort(rest < 0, axis=1, kind="stable")
    rest = np.take_along_axis(rest, gaps_last, axis=1)
    return np.hstack([heads, rest])[:, : longer.shape[1]]
