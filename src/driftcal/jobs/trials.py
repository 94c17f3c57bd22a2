"""Setting up the trial of a `fit` job or of one of its parts, with its cache."""

from pathlib import Path

from driftcal.compute import sparse
from driftcal.datasets.log import Ids
from driftcal.evaluation.cache import FitCache
from driftcal.evaluation.trial import Trial
from driftcal.evaluation.trial_cache import InputHashes, TrialCache
from driftcal.jobs.file_hashes import content_hash, table_hashes
from driftcal.jobs.settings import FitSettings
from driftcal.protocols.histories.registry import HISTORIES
from driftcal.protocols.samples.sample import by_name


def cached_trial(
    settings: FitSettings, samples: list[Path], ids: Path, categories: Path | None, cache: FitCache
) -> tuple[Trial, TrialCache]:
    [model] = settings.experiment.models
    trial = Trial(
        experiment=settings.experiment,
        model=model,
        history=HISTORIES.load(settings.history_class)(settings.history_length),
        load_sample=by_name(samples),
        ids=Ids.load(ids),
        categories=sparse.load(categories),
    )
    hashes = InputHashes(
        samples={path.stem: content_hash(path) for path in samples},
        dataset=[content_hash(path) for path in (ids, categories) if path],
        model_code=settings.model_code,
        tuning_code=settings.tuning_code,
        trial_code=settings.trial_code,
        declared_files={file.path: table_hashes(file) for file in settings.user_files},
    )
    trial_cache = TrialCache(trial, cache, hashes)
    trial.caches = trial_cache.period
    return trial, trial_cache
