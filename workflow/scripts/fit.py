"""Tune and evaluate one model on one history, in every fold."""

from driftcal.compute import sparse
from driftcal.compute.threads import allow
from driftcal.datasets.log import Ids
from driftcal.evaluation.cache import FitCache
from driftcal.evaluation.folds import InputHashes, run_folds
from driftcal.evaluation.records import FoldFiles
from driftcal.evaluation.trial import Trial
from driftcal.evaluation.trial_result import by_key
from driftcal.evaluation.tuned_signals import TunedSignals
from driftcal.jobs.arguments import CacheFolder, Input, Inputs, OptionalInput, Outputs
from driftcal.jobs.file_hashes import content_hash, table_hashes
from driftcal.jobs.settings import FitSettings
from driftcal.models.registry import MODELS
from driftcal.protocols.histories.registry import HISTORIES
from driftcal.protocols.samples.sample import by_name


def main(
    settings: FitSettings,
    samples: Inputs,
    ids: Input,
    categories: OptionalInput,
    signal_results: Inputs,
    trial_results: Outputs,
    lists: Outputs,
    user_metrics: Outputs,
    cache: CacheFolder,
    threads: int,
    memory_gb: float,
) -> None:
    [(model, grid)] = settings.experiment.models.items()
    allow(threads, in_blas=grid.type not in MODELS.built_in)
    cache.mkdir(parents=True, exist_ok=True)
    trial = Trial(
        experiment=settings.experiment,
        model=model,
        history=HISTORIES.load(settings.history_class)(settings.history_length),
        load_sample=by_name(samples),
        ids=Ids.load(ids),
        categories=sparse.load(categories),
        memory_gb=memory_gb,
    )
    if settings.signal_models:
        trial.fill_in_signals = TunedSignals(settings.signal_models, by_key(signal_results)).fill_in
    hashes = InputHashes(
        samples={path.stem: content_hash(path) for path in samples},
        dataset=[content_hash(path) for path in (ids, categories) if path],
        tuning_code=settings.tuning_code,
        all_code=settings.code,
        declared_files={file.path: table_hashes(file) for file in settings.user_files},
    )
    outputs = list(map(FoldFiles, trial_results, lists, user_metrics))
    run_folds(trial, outputs, FitCache(cache), hashes, threads)
