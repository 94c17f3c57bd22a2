"""A signal that is another model of the study: where that model ranks each candidate."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.arrays import Arrays
from driftcal.compute.top_k import NO_ITEM
from driftcal.config.events import event_codes
from driftcal.errors import TooLittleDataError
from driftcal.models.blend.candidates import MAX_CANDIDATES, Candidates
from driftcal.models.blend.signals.base import Features, Signal
from driftcal.models.events import training_events
from driftcal.models.loading import build
from driftcal.models.scoring import Scorer
from driftcal.models.signal_model import TOP_ITEMS, SignalModel
from driftcal.protocols.histories.weighting import weighted_training
from driftcal.protocols.samples.rows import SortedRows
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.tasks.metadata import Metadata
from driftcal.protocols.tasks.past import Past
from driftcal.protocols.tasks.task import BlindTask
from driftcal.protocols.tasks.training import Training
from driftcal.seeds import derive

#: Each model proposes so many candidates, which leaves most places to `blend`'s own signals.
_PROPOSED = MAX_CANDIDATES // 6


@dataclass
class OtherModel(Signal):
    """It holds only the model's top items, so it stays as it is when new rows are taken in."""

    name: str
    #: Users by ranks: the items, and their scores scaled from 1 for the first to 0 for the last.
    items: np.ndarray
    relevance: np.ndarray

    @classmethod
    def fit(
        cls, model: SignalModel, past: Past, metadata: Metadata, masked: csr_array
    ) -> "OtherModel":
        """Fit the model on the rows before a cut-off. With too few, it lists nothing."""
        shape = masked.shape[0], TOP_ITEMS
        signal = cls(model.name, np.full(shape, NO_ITEM, np.int32), np.zeros(shape, np.float32))
        training = _training(model, past, metadata)
        if training.matrix.nnz == 0:
            return signal
        fitted = build(model.type, model.settings)
        try:
            fitted.fit(training)
        except TooLittleDataError:
            return signal
        seen = masked.astype(np.float64)
        for block in Scorer(fitted, BlindTask(training, seen, history=training.matrix)).blocks():
            items, scores = block.top(TOP_ITEMS)
            signal.items[block.users] = items
            signal.relevance[block.users] = _from_1_to_0(scores, items != NO_ITEM)
        return signal

    def to_arrays(self) -> Arrays:
        return {"items": self.items, "relevance": self.relevance}

    def of_users(self, users: np.ndarray) -> "OtherModel":
        """Return the signal of these users alone. -1 stands for a user who came after the fit."""
        items = np.where(users[:, None] >= 0, self.items[users], NO_ITEM)
        return replace(self, items=items, relevance=self.relevance[users])

    def add_candidates(self, candidates: Candidates) -> None:
        candidates.add(self.items[candidates.users, :_PROPOSED])

    def features(self, candidates: Candidates) -> Features:
        rank = _ranks(candidates.items, self.items[candidates.users])
        is_listed = rank > 0
        relevance = np.take_along_axis(self.relevance[candidates.users], rank - 1, axis=1)
        return {
            "is among its top items": is_listed.astype(np.float32),
            "log of its inverse rank": is_listed * np.log(TOP_ITEMS / rank.clip(min=1)),
            "its score": is_listed * relevance,
        }


def _training(model: SignalModel, past: Past, metadata: Metadata) -> Training:
    """Return what the study would give the model at this cut-off, under its history."""
    users, items = np.arange(len(metadata.users)), np.arange(len(metadata.items))
    no_rows = Sample(users, items, past.user[:0], past.item[:0])
    sample = no_rows.with_rows(SortedRows(past.user, past.item, past.time, past.event), past.window)
    events = training_events(model.type, model.settings)
    codes = event_codes(events, past.event_names, "a model's events")
    return replace(
        weighted_training(sample.of_events(codes), model.build_history()),
        seed=derive("signal", model.type),  # As in its own network, no seed changes `blend`.
        epochs=model.epochs,
        past=lambda: past,
        metadata=metadata,
    )


def _from_1_to_0(scores: np.ndarray, is_item: np.ndarray) -> np.ndarray:
    """Return each row of falling scores scaled to its own range. Equal scores all get 0."""
    halves = np.where(is_item, scores, 0) / 2  # So that a difference cannot overflow.
    last_place = (is_item.sum(axis=1, keepdims=True) - 1).clip(min=0)
    above_last = is_item * (halves - np.take_along_axis(halves, last_place, axis=1))
    span = above_last[:, :1]
    return above_last / np.where(span > 0, span, 1)


def _ranks(candidates: np.ndarray, top_items: np.ndarray) -> np.ndarray:
    """Return each candidate's rank among its user's top items, from 1, or 0 if it is not there."""
    rows, places = np.nonzero(top_items != NO_ITEM)
    shape = len(candidates), max(candidates.max(), top_items.max(), 0) + 1
    rank_by_item = csr_array((places + 1, (rows, top_items[rows, places])), shape)
    ranks = rank_by_item[np.arange(len(candidates))[:, None], candidates.clip(min=0)]
    return np.where(candidates == NO_ITEM, 0, ranks.toarray())
