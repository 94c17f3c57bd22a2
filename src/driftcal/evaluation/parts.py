"""The parts of a trial that become jobs of their own on a large log.

A part writes no result. It only fills a cache, in which the trial's own job then finds the lists
that it would otherwise make itself. So the tables are the same with parts and without.
"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, ClassVar

from driftcal.errors import TooLittleDataError
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.fitting import ModelSpec
from driftcal.models.ablations import Ablation, ablation_groups
from driftcal.models.registry import MODELS

if TYPE_CHECKING:
    from driftcal.evaluation.split_lists import SplitLists
    from driftcal.evaluation.trial import Trial


@dataclass(frozen=True)
class Part:
    """Work on the sample of one period, where 0 is the newest."""

    period: int

    #: The name of its rule.
    rule: ClassVar[str]
    #: It waits for the parts of lower stages, and reads their caches.
    stage: ClassVar[int]
    #: Whether it scores many users. No other work of a part gains from threads.
    scores_users: ClassVar[bool] = False
    #: Whether it fits on several cut-offs, and whether it makes lists at every re-ranker setting.
    #: Each of the two takes more memory.
    fits: ClassVar[bool] = False
    reranks: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return f"period-{self.period}"

    @property
    def fold_and_split(self) -> tuple[int, str]:
        return (self.period, "validation") if self.period else (1, "test")

    def run(self, spec: ModelSpec, lists: "SplitLists") -> None:
        """Compute its share of what `lists` needs."""
        raise NotImplementedError


@dataclass(frozen=True)
class CutoffPart(Part):
    """What the model learns from the rows before one cut-off."""

    periods_back: int
    #: False for the cut-off as the ablation without time has it.
    with_time: bool

    rule, stage = "cutoff", 1

    @property
    def name(self) -> str:
        name = f"{super().name}-back-{self.periods_back}"
        return name if self.with_time else f"{name}-without-time"

    def run(self, spec: ModelSpec, lists: "SplitLists") -> None:
        spec.build().learn_cutoff(lists.context.training, self.periods_back, self.with_time)


@dataclass(frozen=True)
class TrainPart(Part):
    """The rest of the model's fit."""

    rule, stage = "train", 2
    fits = True

    def run(self, spec: ModelSpec, lists: "SplitLists") -> None:
        lists.fit()


@dataclass(frozen=True)
class BlockPart(Part):
    """The lists of one block of users, at every re-ranker setting."""

    number: int

    rule, stage = "block", 3
    scores_users = reranks = True

    @property
    def name(self) -> str:
        return f"{super().name}-block-{self.number + 1}"

    def run(self, spec: ModelSpec, lists: "SplitLists") -> None:
        # The cache may hold all the lists in fewer blocks, from a run on a shorter log.
        if self.number < lists.block_count:
            lists.of_block(self.number)


@dataclass(frozen=True)
class AblationPart(Part):
    """The fits and the lists of one group of ablations."""

    group: Ablation

    rule, stage = "ablation", 3
    scores_users = fits = True

    @property
    def name(self) -> str:
        return f"{super().name}-without-{self.group.words.replace(' ', '-')}"

    def run(self, spec: ModelSpec, lists: "SplitLists") -> None:
        lists.ablated(self.group)


PART_TYPES: list[type[Part]] = [CutoffPart, TrainPart, BlockPart, AblationPart]


def can_split(experiment: Experiment, label: str) -> bool:
    """Return whether the model has parts. They come before tuning, so it must need none."""
    grid = experiment.models[label]
    if grid.type not in MODELS.built_in or experiment.study.protocol != "forward":
        return False
    needs_tuning = len(grid.points) > 1 or bool(experiment.signals_of(label))
    return MODELS.load(grid.type).cutoffs_per_fit > 0 and not needs_tuning


def parts_of(
    experiment: Experiment, label: str, block_count: int, is_prepared: bool
) -> dict[tuple[str, str], Part]:
    """Return the parts of a model that `can_split`, by their rules and names.

    `is_prepared` says whether the dataset has `prepare` steps.
    """
    periods = range(len(experiment.folds) + 1)
    parts: list[Part] = []
    for period, back in _cutoffs(experiment, label, periods, is_prepared):
        parts += [CutoffPart(period, back, with_time) for with_time in (True, False)]
    parts += map(TrainPart, periods)
    lengths, horizon = experiment.study.windowing.lengths, experiment.forward_options.horizon
    if experiment.has_built_in_rerankers(label):
        for period in periods:
            parts += [BlockPart(period, number) for number in range(block_count)]
            groups = ablation_groups(period, lengths, horizon)
            parts += [AblationPart(period, group) for group in groups]
    return {(part.rule, part.name): part for part in parts}


def run_part(part: Part, trial: "Trial") -> None:
    experiment = trial.experiment
    grid = experiment.models[trial.model]
    spec = ModelSpec(grid.type, grid.points[0], may_stop_early=False)
    lists = trial.lists(spec, *part.fold_and_split, experiment.study.seeds[0])
    spec.require_memory(lists.context.training, trial.memory_gb)
    with suppress(TooLittleDataError):  # The trial's own job finds that too, and reports it.
        part.run(spec, lists)


def _cutoffs(
    experiment: Experiment, label: str, periods: range, is_prepared: bool
) -> list[tuple[int, int]]:
    """Return each distinct cut-off as a period, and the number of periods back from it.

    One period back from period 0 is the cut-off of period 1. So with the periods 0 and 1 and four
    cut-offs to a fit, the pairs (0, 0), (1, 0), (1, 1), (1, 2) and (1, 3) cover all. But `prepare`
    filters each period's sample by itself, and every pair then has other rows.
    """
    backs = range(MODELS.load(experiment.models[label].type).cutoffs_per_fit)
    if is_prepared:
        return list(product(periods, backs))
    *newer_periods, oldest_period = periods
    return [*product(newer_periods, [0]), *product([oldest_period], backs)]
