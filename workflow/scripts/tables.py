"""Describe a study's data, and gather its results into tables, a verdict and a few sentences."""

import polars as pl

from driftcal.compute import threads
from driftcal.datasets import storage
from driftcal.datasets.categories import item_names
from driftcal.evaluation.aged_lists import AgeCache
from driftcal.evaluation.cache import FitCache
from driftcal.evaluation.segments import Grouping
from driftcal.evaluation.study_data import StudyData
from driftcal.evaluation.trial_result import by_key
from driftcal.files import write_text
from driftcal.jobs.arguments import (
    CacheFolder,
    Folders,
    Input,
    Inputs,
    OptionalInput,
    Output,
    Outputs,
)
from driftcal.jobs.part_files import caches_of
from driftcal.jobs.settings import AgeSettings
from driftcal.readers.data_warnings import warnings_in
from driftcal.reporting.findings.study import findings_of
from driftcal.reporting.tables.folder import write_tables
from driftcal.reporting.tables.readable import readable_dataset, readable_summary
from driftcal.verdict.replays import FinishedReplays


def main(
    settings: AgeSettings,
    dataset: Inputs,
    timeline: Inputs,
    span: Input,
    samples: Inputs,
    categories: OptionalInput,
    sources: Inputs,
    user_columns: OptionalInput,
    trial_results: Inputs,
    replay_plan: OptionalInput,
    replays: Inputs,
    ages: Inputs,
    fit_caches: Folders,
    tables: Outputs,
    segments: Output,
    summary: Output,
    cache: CacheFolder,
    model_threads: int,
) -> None:
    threads.allow(model_threads)  # polars stays on one, so that its sums keep their order.
    data = StudyData.load(
        settings.experiment, settings.prepare, dataset, timeline, samples, categories
    )
    data.names = item_names(settings.names, data.log.ids.items)
    if user_columns:
        data.own_groupings = list(map(Grouping.of_column, pl.read_parquet(user_columns)))
    replayed = None
    if replay_plan and (refresh := settings.experiment.forward_options.refresh):
        replayed = FinishedReplays.load(replay_plan, replays, refresh)
    cache.mkdir(parents=True, exist_ok=True)
    fit_cache = FitCache(cache, [*fit_caches, *caches_of(ages)])
    age_cache = AgeCache(fit_cache, settings.model_code, settings.lists_code)
    findings = findings_of(data, by_key(trial_results), warnings_in(sources), replayed, age_cache)
    fit_cache.adopt(caches_of(ages))
    fit_cache.prune()
    for_latex = {
        "dataset": readable_dataset(findings.tables["dataset"]),
        "summary": readable_summary(findings.tables["summary"], settings.experiment),
    }
    write_tables(tables, findings.tables, for_latex, findings.verdict)
    storage.write(segments, findings.segments)
    write_text(summary, findings.text)
