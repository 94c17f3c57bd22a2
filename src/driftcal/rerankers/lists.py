"""The lists of all of a model's re-ranker settings, from few passes over its scores."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from driftcal.compute.top_k import NO_ITEM
from driftcal.models.scoring import LARGE_CELLS, Scorer
from driftcal.protocols.tasks.context import BlindContext
from driftcal.rerankers.base import Sweep
from driftcal.rerankers.chains import SHORTLIST, Reordered
from driftcal.rerankers.registry import RERANKERS
from driftcal.rerankers.variants import Reranking

log = logging.getLogger(__name__)

_BUILT_IN = {"none", *RERANKERS.built_in}


def swept(scorer: Scorer, settings: list[Reranking], context: BlindContext) -> Iterator[Sweep]:
    """Sweeps that have seen every user's scores. Their settings are those given, in order."""
    # Every re-ranker is reached from here, so this is where the answers are taken away.
    scorer, context = replace(scorer, task=scorer.task.blind()), context.blind()
    for group in _runs(settings, lambda one: one.after and (one.label, one.after.variant)):
        yield from _one_pass(_source(scorer, group, context), group, context)


def _runs(settings: list[Reranking], key: Callable[[Reranking], Any]) -> list[list[Reranking]]:
    return [list(group) for _, group in groupby(settings, key)]


def _source(scorer: Scorer, group: list[Reranking], context: BlindContext) -> Scorer:
    """The model's scores or, in a chain, what the re-ranker before has made of them."""
    if not (first := group[0].after):
        return scorer
    asked = (one.settings.get("candidates") for one in group)
    length = max(SHORTLIST, context.depth, *(one for one in asked if isinstance(one, int)))
    [shortlists] = all_lists(
        replace(scorer, wanted=None), [first], replace(context, deepest=length)
    )
    return Reordered(scorer.model, scorer.task, shortlists)


def _one_pass(scorer: Scorer, settings: list[Reranking], context: BlindContext) -> list[Sweep]:
    groups = [[one.reranker for one in group] for group in _runs(settings, lambda one: one.label)]
    sweeps = [group[0].sweep(group, context) for group in groups]
    for sweep in sweeps:
        sweep.prepare(replace(scorer, wanted=None))
    reads_all = any(one.reranker.reads_all for one in settings)
    # A re-ranker that reads all scores may also compare users, and one of the user's must not
    # learn who is evaluated.
    needs_everyone = reads_all or any(setting.type not in _BUILT_IN for setting in settings)
    for block in scorer.blocks(None if needs_everyone else scorer.wanted, LARGE_CELLS, reads_all):
        for sweep in sweeps:
            sweep.take(block)
        log.debug("scored %d of %d users", block.users[-1] + 1, scorer.shape[0])
    return sweeps


def all_lists(scorer: Scorer, settings: list[Reranking], context: BlindContext) -> np.ndarray:
    """Settings by users by `context.depth`. The first k items are the same at any depth."""

    def made(chosen: list[Reranking], k: int) -> np.ndarray:
        sweeps = swept(scorer, chosen, replace(context, k=k) if k != context.k else context)
        return np.concatenate([sweep.finish() for sweep in sweeps])

    lists = made(settings, context.depth)
    sized = [place for place, one in enumerate(settings) if one.depends_on_length]
    if sized and context.depth > context.k:
        heads = replace(context, deepest=0)
        for place, head in zip(
            sized, all_lists(scorer, [settings[place] for place in sized], heads), strict=True
        ):
            lists[place] = _continued(head, lists[place])
    return lists


def _continued(heads: np.ndarray, longer: np.ndarray) -> np.ndarray:
    """Each head, and then the other items of the longer list. A head that is short stays so."""
    rest = np.where((heads < 0).any(axis=1, keepdims=True), NO_ITEM, longer)
    for taken in heads.T:
        rest[rest == taken[:, None]] = NO_ITEM
    rest = np.take_along_axis(rest, np.argsort(rest < 0, axis=1, kind="stable"), axis=1)
    return np.hstack([heads, rest])[:, : longer.shape[1]]


def listed_scores(scorer: Scorer, lists: np.ndarray) -> np.ndarray:
    """The model's score for each place of settings by users by places."""
    scores = np.empty(lists.shape)
    for block in scorer.blocks():
        for setting, chosen in enumerate(lists):
            scores[setting, block.users] = block.at(chosen[block.users])
    return scores
