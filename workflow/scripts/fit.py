"""Tune and evaluate one model on one history, in every fold."""

from driftcal.compute.threads import allow
from driftcal.evaluation.cache import FitCache
from driftcal.evaluation.folds import run_folds
from driftcal.evaluation.records import FoldFiles
from driftcal.evaluation.trial_result import by_key
from driftcal.evaluation.tuned_signals import TunedSignals
from driftcal.jobs.arguments import CacheFolder, Input, Inputs, OptionalInput, Outputs
from driftcal.jobs.part_files import caches_of
from driftcal.jobs.settings import FitSettings
from driftcal.jobs.trials import cached_trial
from driftcal.models.registry import MODELS


def main(
    settings: FitSettings,
    samples: Inputs,
    ids: Input,
    categories: OptionalInput,
    signal_results: Inputs,
    parts: Inputs,
    blocks: int,
    trial_results: Outputs,
    lists: Outputs,
    user_metrics: Outputs,
    cache: CacheFolder,
    threads: int,
    memory_gb: float,
) -> None:
    [grid] = settings.experiment.models.values()
    # A built-in model keeps BLAS on one thread, so that its sums keep their order.
    allow(threads, in_blas=grid.type not in MODELS.built_in)
    cache.mkdir(parents=True, exist_ok=True)
    fit_cache = FitCache(cache, caches_of(parts))
    trial, trial_cache = cached_trial(settings, samples, ids, categories, fit_cache)
    trial.memory_gb, trial.block_count = memory_gb, blocks
    if settings.signal_models:
        trial.fill_in_signals = TunedSignals(settings.signal_models, by_key(signal_results)).fill_in
    run_folds(trial, list(map(FoldFiles, trial_results, lists, user_metrics)), trial_cache, threads)
    fit_cache.adopt(caches_of(parts))
    fit_cache.prune()
