"""Which of a study's long jobs are split into several, so that cores or nodes can share them."""

from dataclasses import dataclass
from functools import cached_property

from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.parts import BlockPart, Part, can_split, parts_of
from driftcal.jobs.code_hashes import is_driftcal
from driftcal.jobs.planned_dataset import PlannedDataset
from driftcal.limits import MEGABYTE
from driftcal.rerankers.lists import needs_every_user

#: Each block of users loads the sample and fits the re-rankers again, so more would be wasteful.
_MOST_BLOCKS = 16


@dataclass
class Splitting:
    """Jobs are split by the size of the log's files, which is known before any job has run."""

    experiment: Experiment
    dataset: PlannedDataset
    #: The key `limits.split_mb`.
    split_mb: float

    @property
    def is_large(self) -> bool:
        return self.experiment.protocol.has_cutoff and self.dataset.size > self.split_mb * MEGABYTE

    @cached_property
    def parts(self) -> dict[str, dict[tuple[str, str], Part]]:
        """By the label of each model that is split, its parts by their rules and names."""
        is_prepared = bool(self.dataset.given.prepare)
        return {
            model: parts_of(self.experiment, model, self.block_count(model), is_prepared)
            for model in self.experiment.models
            if self._splits(model)
        }

    def has_blocks(self, model: str) -> bool:
        """Return whether parts make the model's lists and ablations, so that no fit is left."""
        return any(isinstance(part, BlockPart) for part in self.parts.get(model, {}).values())

    def block_count(self, model: str) -> int:
        """Return the number of blocks of users that the model's lists are made in.

        There is only one if a re-ranker would have to score every user for each block.
        """
        if not self._splits(model) or needs_every_user(self.experiment.rerankings(model)):
            return 1
        return min(int(self.dataset.size / MEGABYTE / self.split_mb), _MOST_BLOCKS)

    @property
    def ages(self) -> list[int]:
        """The ages of lists that have jobs of their own."""
        retraining = self.experiment.forward_options.retraining if self.is_large else None
        return list(retraining.ages) if retraining else []

    @property
    def makes_all_ages(self) -> bool:
        """Whether the jobs of `ages` leave no fit to the tables, whatever the verdict is.

        That is so if `AgedLists.can_cache` holds for every setting of the study.
        """
        experiment = self.experiment
        has_signals = any(experiment.signals_of(model) for model in experiment.models)
        is_built_in = all(map(is_driftcal, experiment.method_modules)) and not has_signals
        return bool(self.ages) and is_built_in

    @property
    def replayed_periods(self) -> list[int]:
        """The periods that are replayed in jobs of their own. If none, one job takes them all."""
        return list(range(len(self.experiment.folds) + 1)) if self.is_large else []

    def _splits(self, model: str) -> bool:
        return self.is_large and can_split(self.experiment, model)
