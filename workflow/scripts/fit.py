"""Tune and evaluate one model at one history."""

from driftcal.compute import sparse
from driftcal.datasets.log import Ids
from driftcal.evaluation.cache import Cache
from driftcal.evaluation.folds import run_folds
from driftcal.evaluation.outside_lists import OutsideTrial
from driftcal.evaluation.trial import Trial
from driftcal.jobs.file_hashes import content_hash, file_hashes
from driftcal.jobs.runner import CacheFolder, Input, Inputs, OptionalInput, Outputs
from driftcal.jobs.settings import Fitting
from driftcal.models.own import allow_threads
from driftcal.protocols.histories.registry import HISTORIES
from driftcal.protocols.samples.sample import by_name


def main(
    settings: Fitting,
    samples: Inputs,
    ids: Input,
    categories: OptionalInput,
    trial_results: Outputs,
    lists: Outputs,
    user_metrics: Outputs,
    cache: CacheFolder,
    threads: int,
    memory_gb: float,
) -> None:
    [(model, grid)], (kind, length) = settings.study.models.items(), settings.history
    cache.mkdir(parents=True, exist_ok=True)
    allow_threads(grid.type, threads)
    data = by_name(samples), Ids.load(ids), sparse.load(categories)
    history = HISTORIES.load(kind)(length)
    trial = (Trial if history.can_be_deployed else OutsideTrial)(
        settings.protocol, model, history, *data, memory_gb
    )
    content = {path.stem: content_hash(str(path)) for path in (*samples, ids, categories) if path}
    content["raw"] = str(list(map(file_hashes, settings.raw)))
    outputs = list(zip(trial_results, lists, user_metrics, strict=True))
    run_folds(trial, outputs, Cache(cache), content, (settings.tuning_code, settings.code), threads)
