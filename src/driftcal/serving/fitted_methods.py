"""A recommender's model and re-rankers: how they are fitted, restored and asked for lists."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from driftcal.compute.arrays import Arrays, group_of, nested
from driftcal.compute.threads import one_blas_thread
from driftcal.errors import DriftcalError
from driftcal.install import is_built_in
from driftcal.models.base import Model
from driftcal.models.blocks import Block
from driftcal.models.loading import with_copied_matrices
from driftcal.models.scoring import Scorer
from driftcal.protocols.tasks.context import BlindContext
from driftcal.protocols.tasks.request import NewRows
from driftcal.protocols.tasks.training import Training
from driftcal.readers.data_warnings import add_warning
from driftcal.rerankers.lists import all_lists, block_lists, continued, listed_scores
from driftcal.rerankers.rerankings import Reranking
from driftcal.serving.lists import ScoredLists
from driftcal.serving.served_log import ServedLog

#: A request is made for at most so many users, which bounds the memory of a large batch.
_USERS_PER_REQUEST = 4096
#: A custom model that is fitted again at loading should give so many users the same plain lists.
_CHECKED_USERS = 20
#: The name under which those lists are saved.
_FIRST_LISTS = "first_lists"


class FittedMethods:
    """The model and the chain of re-rankers. A custom one is named by its import path."""

    def __init__(self, log: ServedLog, model: Model, training: Training, arrays: Arrays) -> None:
        """`model` is fitted on `training`. `fit` and `from_arrays` call this."""
        self.log, self.model = log, model
        #: All that the fit has learned, in groups such as model and reranker0.
        self.arrays = arrays
        self.reranking = log.setting.build_reranking()
        links = self.reranking.chain
        for number, link in enumerate(links):
            if link.reranker.learns_in_sweep:
                link.reranker.from_arrays(group_of(arrays, f"reranker{number}"))
        self._note_fitted(training)

        self._global_rerankers = log.setting.global_rerankers
        self._reads_recent = any(link.reranker.reads_recent for link in links)
        self._has_custom_reranker = not all(is_built_in(type(link.reranker)) for link in links)
        self._reads_all = any(link.reranker.reads_all or link.after for link in links)
        self._custom_update = _custom_update(model)
        #: For a custom re-ranker, until the next update.
        self._context_of_all: BlindContext | None = None
        #: What built-in re-rankers cache of the items' categories, and the number of those items.
        self._cache: dict[Any, Any] = {}
        self._cached_items = len(log.catalogue)

    @classmethod
    def fit(cls, log: ServedLog, fit_model: Callable[[Training], Model]) -> "FittedMethods":
        context = log.context_of_all()
        training = context.task.training
        model = fit_model(training)
        arrays = _fit_rerankers(log.setting.build_reranking(), Scorer(model, context.task), context)
        learned = model.to_arrays()
        if learned:
            arrays |= nested({"model": _checked_arrays(learned, model)})
            # It serves as it will after loading, and the fit's working arrays are freed.
            model = _restored(log, training, arrays)
        elif not is_built_in(type(model.unwrapped)):
            arrays[_FIRST_LISTS] = _first_lists(model, context)
        return cls(log, model, training, arrays)

    @classmethod
    def from_arrays(cls, log: ServedLog, arrays: Arrays) -> "FittedMethods":
        """Return what `fit` gave on the same log. A model that saved nothing is fitted again."""
        context = log.context_of_all()
        training = context.task.training
        if group_of(arrays, "model"):
            return cls(log, _restored(log, training, arrays), training, arrays)
        with one_blas_thread():
            model = log.setting.spec.fit(training)
            saved = arrays.get(_FIRST_LISTS)
            if saved is not None and not np.array_equal(saved, _first_lists(model, context)):
                add_warning(
                    f"{log.setting.model.type} was fitted again at loading, and gives other lists "
                    "than when it was saved. Its code may have changed, or it may draw random "
                    "numbers that do not come from training.seed."
                )
        return cls(log, model, training, arrays)

    def _note_fitted(self, training: Training) -> None:
        """Note which users and items the model has seen."""
        self._is_user_fitted = ~training.is_absent
        self._fitted_item_count = training.matrix.shape[1]

    def require_per_user_reranking(self, action: str) -> None:
        """Raise an error that says what cannot be done, if a re-ranker needs all users at once."""
        if self._global_rerankers:
            raise DriftcalError(
                f"the re-ranker {self._global_rerankers[0]} makes all users' lists together, so "
                f"this recommender has only the lists that were shipped, and cannot {action}. Fit "
                "it again, or ship a re-ranker that can serve one user, such as balanced"
            )

    def take_in(self, rows: NewRows | None) -> None:
        """Follow the log, which has taken in these rows, or only dislikes."""
        self._context_of_all = None
        if rows is None:
            return
        if len(rows.item):
            self.model.take_in(rows)
        if self._cached_items != len(self.log.catalogue):
            self._cache, self._cached_items = {}, len(self.log.catalogue)
        if self._custom_update:
            training = self.log.context_of_all().task.training
            self._custom_update(with_copied_matrices(training))
            self._note_fitted(training)

    def lists(self, users: np.ndarray, k: int, unavailable: np.ndarray) -> ScoredLists:
        """Return the lists of these known users. Their first `top_k` places do not depend on k."""
        if self._global_rerankers:
            saved = group_of(self.arrays, "all_lists")
            return ScoredLists(saved["items"][users], saved["scores"][users])
        lists = ScoredLists.empty(len(users), k)
        for start in range(0, len(users), _USERS_PER_REQUEST):
            requested = users[start : start + _USERS_PER_REQUEST]
            context, request = self.log.request_for(
                requested, self._is_user_fitted, self._fitted_item_count
            )
            request.unavailable = unavailable
            scorer = Scorer(self.model.for_request(request), context.task)
            for block in scorer.blocks(reads_all=self._reads_all):
                items = self._reranked(block, context, requested, k)
                lists.fill(start + block.users, ScoredLists(items, block.at(items)))
        return lists

    def _reranked(
        self, block: Block, context: BlindContext, requested: np.ndarray, k: int
    ) -> np.ndarray:
        """Return at least `k` items for each user of a block of the `requested` users."""
        if self._has_custom_reranker:  # It may read any user's rows, as it could in the study.
            if self._context_of_all is None:
                self._context_of_all = self.log.context_of_all()
            context = self._context_of_all
            block = replace(block, users=requested[block.users])
        else:
            context = replace(context, _cached=self._cache)
            if self._reads_recent:
                context.task.recent = self.log.totals.recent_users(1)
        # Beyond a re-ranker's shortlist, the list goes on in the model's order.
        candidates = self.reranking.settings.get("candidates")
        depth = min(k, candidates) if isinstance(candidates, int) else k
        items = block_lists(block, self.reranking, replace(context, min_depth=depth))
        return items if items.shape[1] >= k else continued(items, block.lists(k))


def _fit_rerankers(reranking: Reranking, scorer: Scorer, context: BlindContext) -> Arrays:
    """Return what the re-rankers learn from all users or, if one cannot serve a user, all lists."""
    rerankers = [link.reranker for link in reranking.chain]
    arrays: dict[str, Arrays] = {}
    if not all(reranker.reranks_per_user for reranker in rerankers):
        lists = all_lists(scorer, [reranking], context)
        arrays["all_lists"] = {"items": lists[0], "scores": listed_scores(scorer, lists)[0]}
    elif any(reranker.learns_in_sweep for reranker in rerankers):
        # The sweeps run for no user's list, only so that they fit the prices.
        all_lists(replace(scorer, wanted=np.empty(0, int)), [reranking], context)
    for number, reranker in enumerate(rerankers):
        if reranker.learns_in_sweep:
            arrays[f"reranker{number}"] = reranker.to_arrays()
    return nested(arrays)


def _first_lists(model: Model, context: BlindContext) -> np.ndarray:
    users = np.arange(min(_CHECKED_USERS, context.shape[0]))
    return Scorer(model, context.task).lists(context.k, users)


def _restored(log: ServedLog, training: Training, arrays: Arrays) -> Model:
    model, learned = log.setting.spec.build(), group_of(arrays, "model")
    if not is_built_in(type(model.unwrapped)):  # Its own update may change what it is given.
        learned = {name: array.copy() for name, array in learned.items()}
    model.from_arrays(learned, training)
    return model


def _checked_arrays(arrays: object, model: Model) -> Arrays:
    """Refuse what could be saved only as a pickle."""
    if isinstance(arrays, dict) and all(
        isinstance(name, str) and isinstance(array, np.ndarray) and not array.dtype.hasobject
        for name, array in arrays.items()
    ):
        return arrays
    raise DriftcalError(
        f"{type(model.unwrapped).__name__}.to_arrays must return a dict of NumPy arrays by name, "
        "and none may hold Python objects"
    )


def _custom_update(model: Model) -> Callable[[Training], Any] | None:
    """Return the `update` of a custom class. One with other arguments has another purpose."""
    update = getattr(model.unwrapped, "update", None)
    if not callable(update):
        return None
    try:
        inspect.signature(update).bind("training")
    except TypeError:
        return None
    return update
