"""What a trial keeps for its next run, and all that each of those things depends on."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from driftcal.compute.array_cache import ArrayCache
from driftcal.config.grids import ModelGrid
from driftcal.evaluation import period_keys
from driftcal.evaluation.cache import FitCache, PeriodCaches
from driftcal.evaluation.fitting import ModelSpec
from driftcal.evaluation.trial import Trial
from driftcal.install import is_built_in
from driftcal.models.registry import MODELS
from driftcal.protocols.base import SPLITS
from driftcal.protocols.tasks.metadata import SampleWithIds

#: The keys of a study on which the score of a grid point does not depend.
_KEYS_AFTER_TUNING = {"folds", "models", "rerankers", "metrics", "calibration", "seeds"}
_KEYS_AFTER_TUNING |= {"cutoffs", "save_lists", "save_scores", "diagnostic_users"}


class InputHashes(NamedTuple):
    """The hashes of what a trial's results depend on, besides the config."""

    #: By the name of each sample.
    samples: dict[str, str]
    #: Those of the dataset's IDs and categories.
    dataset: list[str]
    #: That of the model's own code.
    model_code: str
    #: That of all the code that tuning runs, which leaves out the re-rankers.
    tuning_code: str
    #: That of all the code that a trial runs.
    trial_code: str
    #: By its path in the config, those of each file or folder under a method's `files`.
    declared_files: dict[str, dict[str, str]]


@dataclass
class TrialCache:
    """It has an entry for each fold's grid points, for each finished fold, and for each period.

    Only a model that seeds cannot change has entries for its periods. Those, and its grid points,
    go by `period_keys`. So they are found again when the log has grown.
    """

    trial: Trial
    cache: FitCache
    hashes: InputHashes
    _period_keys: dict[str, list[Any]] = field(default_factory=dict)

    def grid_points(self, fold: int) -> Path:
        """Return the folder for the fold's finished grid points."""
        study, name = self.trial.experiment.study, self.trial.sample_name(fold, "validation")
        if self._is_same_for_any_seed:
            return self.cache.entry(self.hashes.tuning_code, self._period_key(name))
        config = study.model_dump(mode="json", exclude=_KEYS_AFTER_TUNING), study.seeds[0]
        rows = fold, self.hashes.dataset, self.hashes.samples[name]
        return self.cache.entry(self.hashes.tuning_code, config, self._model_key, rows)

    def finished_fold(self, fold: int) -> Path:
        """Return the folder for the fold's finished files."""
        config = self.trial.experiment.study.model_dump(mode="json", exclude={"folds"})
        samples = [self.hashes.samples[self.trial.sample_name(fold, split)] for split in SPLITS]
        rows = fold, self.hashes.dataset, samples
        points = self.trial.grid_points(fold)  # They hold any other models that are signals.
        files = self.hashes.declared_files
        return self.cache.entry(
            self.hashes.trial_code, config, self._model_key, files, rows, points
        )

    def hold_periods(self, fold: int) -> None:
        """Keep the entries of the fold's periods for the next run, even if this one needs none."""
        for split in SPLITS:
            self.period(self.trial.sample_name(fold, split))

    def period(self, sample_name: str) -> PeriodCaches:
        if not self._is_same_for_any_seed:
            return PeriodCaches()
        experiment, key = self.trial.experiment, self._period_key(sample_name)
        # The entry goes by the whole config, and each file in it only by what that depends on. So
        # a changed config gets a new entry, finds the files that still hold in the old one, and
        # links them. The old entry is then pruned, with the files that nothing needs any more.
        config = experiment.study.model_dump(
            mode="json", exclude={"folds": True, "windows": {"end"}}
        )
        entry = self.cache.entry(self.hashes.trial_code, config, key)
        of_model = of_lists = ArrayCache()
        if self._has_built_in_model:
            of_model = self.cache.arrays(entry, self.hashes.model_code)
        # A re-ranker of the user's may draw on the seed, which differs once the log has grown.
        if experiment.has_built_in_rerankers(self.trial.model):
            of_lists = self.cache.arrays(entry, self.hashes.trial_code, key)
        return PeriodCaches(of_model, of_lists)

    @cached_property
    def _is_same_for_any_seed(self) -> bool:
        protocol, grid = self.trial.experiment.protocol, self._grid
        if not (protocol.has_cutoff and is_built_in(type(protocol))):
            return False
        return not any(ModelSpec(grid.type, point).build().stochastic for point in grid.points)

    @property
    def _grid(self) -> ModelGrid:
        return self.trial.experiment.models[self.trial.model]

    @property
    def _has_built_in_model(self) -> bool:
        return self._grid.type in MODELS.built_in

    @property
    def _model_key(self) -> list[Any]:
        files = [self.hashes.declared_files[path] for path in self._grid.files]
        return [self._grid.type, files, repr(self.trial.history)]

    def _period_key(self, sample_name: str) -> list[Any]:
        if sample_name not in self._period_keys:
            trial = self.trial
            with_ids = SampleWithIds(trial.load_sample(sample_name), trial.ids, trial.categories)
            may_run_own_code = not self._has_built_in_model or bool(trial.fill_in_signals)
            self._period_keys[sample_name] = [
                self._model_key,
                period_keys.of_config(trial.experiment),
                period_keys.of_sample(with_ids, counts_all_categories=may_run_own_code),
            ]
        return self._period_keys[sample_name]
