"""Cutting a dataset into windows, and splitting it for a test, in a notebook."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from driftcal import checking
from driftcal.api.classes import named_study
from driftcal.api.data import Data
from driftcal.config import likely_mistakes
from driftcal.config.base import parse
from driftcal.config.studies import Study
from driftcal.config.windows import Windows
from driftcal.errors import DriftcalError
from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.histories.base import ALL, History
from driftcal.protocols.histories.window import Window
from driftcal.protocols.holdout import Holdout
from driftcal.protocols.registry import PROTOCOLS
from driftcal.protocols.samples import cutting, public_tables, timeline
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.tasks.context import Context
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.protocols.tasks.task import Task
from driftcal.readers import data_warnings
from driftcal.readers.data_warnings import warn
from driftcal.serving.availability import unavailable


@dataclass(repr=False)
class Cut:
    """The newest windows of a dataset, or all of it."""

    data: Data
    history: History
    sample: Sample

    @property
    def table(self) -> pl.DataFrame:
        """The rows, with the log's own IDs."""
        return pl.concat(public_tables.rows(self.sample, self.data.log.ids, self.data.log.zone))


@dataclass(repr=False)
class Split:
    """One fold of a study that has one history, one seed, and no models yet."""

    data: Data
    experiment: Experiment
    history: History
    #: By the protocol's name for each.
    samples: dict[str, Sample]
    fold: int = 1
    #: The items that `available` and `exclude` keep out of the lists.
    unavailable: np.ndarray | None = None

    @property
    def k(self) -> int:
        return self.experiment.study.top_k

    @property
    def seed(self) -> int:
        return self.experiment.study.seeds[0]

    @cached_property
    def context(self) -> Context:
        """The context of the test."""
        context = self._context("test")
        context.task.training.unavailable = self.unavailable
        return context

    @property
    def test(self) -> Task:
        return self.context.task

    @cached_property
    def validation(self) -> Task:
        return self._context("validation").task

    def _context(self, split: str) -> Context:
        protocol = self.experiment.protocol
        sample = self.samples[protocol.sample_name(self.history, self.fold, split)]
        with_ids = SampleWithIds(sample, self.data.log.ids, self.data.categories)
        return protocol.context(with_ids, self.history, self.fold, split, self.seed)


def cut(
    data: Data,
    size: str | None = None,
    length: int | None = None,
    *,
    anchor: str = "calendar",
    end: Any = None,
) -> Cut:
    """Return the newest `length` windows of `size` or, with neither, the whole prepared log."""
    if (size is None) != (length is None):
        raise DriftcalError("give both size and length, or neither")
    windows = None
    if size:
        _require_times(data)
        warn(likely_mistakes.of_size(size, "size"))
        windows = parse(Windows, {"size": size, "lengths": [length], "anchor": anchor, "end": end})
    numbered = timeline.build(data.log, data.settings.prepare, windows)
    numbered.rows = pl.concat(timeline.collapsed(numbered.rows, len(data.log.ids.users))).lazy()
    history = Window(length) if windows else ALL
    return Cut(data, history, cutting.newest(numbered, data.log.ids, length))


def split(
    window: Cut, protocol: str | type = "in_window", *, seed: int = 0, top_k: int = 10, **study: Any
) -> Split:
    """Hold out single rows, as `in_window`, `random` or `leave_last_out` does."""
    protocol = PROTOCOLS.name_of(protocol)
    if not issubclass(PROTOCOLS.load(protocol), Holdout):
        raise DriftcalError(f"protocol: {protocol} holds out no single rows. See forward()")
    has_categories = window.data.categories is not None
    experiment = Experiment(_study(protocol, seed, top_k=top_k, **study), has_categories)
    checking.metric_grids(experiment.study, experiment.protocol.unmet)
    sample_name = experiment.protocol.sample_name(window.history, 1, "test")
    return Split(window.data, experiment, window.history, {sample_name: window.sample})


def forward(
    data: Data,
    size: str,
    length: int | None = None,
    *,
    half_life: float | None = None,
    horizon: int = 1,
    repeats: str = "mask",
    anchor: str = "calendar",
    end: Any = None,
    fold: int = 1,
    seed: int = 0,
    top_k: int = 10,
    **study: Any,
) -> Split:
    """Hold out the future, and train on a window of `length`, with a `half_life`, or on all."""
    warn(likely_mistakes.of_size(size, "size"))
    if "folds" in study or "seeds" in study:
        raise DriftcalError("a split is one fold with one seed: give fold and seed")
    study.update(folds=fold, horizon=horizon, repeats=repeats, top_k=top_k)
    window_keys = {"size": size, "anchor": anchor, "end": end}
    experiment, history = forward_experiment(data, window_keys, length, half_life, seed, study)
    split = forward_split(data, experiment, history, fold)
    test = split.samples[experiment.protocol.sample_name(history, fold, "test")]
    with data_warnings.collected() as id_warnings:
        with_ids = SampleWithIds(test, data.log.ids)
        split.unavailable = unavailable(experiment.forward_options, with_ids)
    warn(id_warnings)
    return split


def forward_experiment(
    data: Data,
    window_keys: dict[str, Any],
    length: int | None,
    half_life: float | None,
    seed: int,
    study: dict[str, Any],
) -> tuple[Experiment, History]:
    """Return a checked `forward` study with these keys, and the history that they ask for."""
    if length is not None and half_life is not None:
        raise DriftcalError("give length or half_life, not both")
    _require_times(data)
    if half_life is not None:
        windows = window_keys | {"half_lives": [half_life]}
    else:
        windows = window_keys | {"lengths": [1 if length is None else length]}  # It must name one.
    keys = study | {"windows": windows}
    experiment = checking.resolve(_study("forward", seed, **keys), data.settings)
    history = experiment.histories[0] if length or half_life else ALL
    return experiment, history


def forward_split(data: Data, experiment: Experiment, history: History, fold: int) -> Split:
    """Return that fold of a `forward` study, with the samples for its validation and its test."""
    protocol, steps = experiment.protocol, data.settings.prepare
    numbered = timeline.build(data.log, steps, experiment.study.windowing, has_cutoff=True)
    numbered.require(max(experiment.study.windowing.lengths, default=1), "length")
    # The samples come from the newest period on, so the last two are those of `fold`.
    *_, test, validation = protocol.cut("", numbered, data.log, steps)
    samples = {
        protocol.sample_name(history, fold, "validation"): validation,
        protocol.sample_name(history, fold, "test"): test,
    }
    return Split(data, experiment, history, samples, fold)


def _require_times(data: Data) -> None:
    if not data.settings.has_time:
        raise DriftcalError("windows need times: give interactions a time column")


def _study(protocol: str, seed: int, **keys: Any) -> Study:
    study = parse(Study, {"dataset": "data", "protocol": protocol, **named_study(keys)})
    # This skips the config's check of seeds, since any whole number will do here.
    return study.model_copy(update={"seeds": [seed]})
