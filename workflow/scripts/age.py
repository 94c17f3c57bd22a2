"""Make the recommended setting's lists at one age on a large log, for the `tables` job to find."""

from pathlib import Path

from driftcal.compute.threads import allow
from driftcal.evaluation.aged_lists import AgeCache, AgedLists
from driftcal.evaluation.study_data import StudyData
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.jobs import part_files
from driftcal.jobs.arguments import CacheFolder, Folders, Input, Inputs, OptionalInput, Output
from driftcal.jobs.settings import AgeSettings
from driftcal.serving.replay_plan import ReplayPlan


def main(
    settings: AgeSettings,
    plan: Input,
    dataset: Inputs,
    timeline: Inputs,
    samples: Inputs,
    categories: OptionalInput,
    fit_caches: Folders,
    downstream_cache: Path,
    split: str,
    age: int,
    marker: Output,
    cache: CacheFolder,
    model_threads: int,
) -> None:
    allow(model_threads)
    data = StudyData.load(
        settings.experiment, settings.prepare, dataset, timeline, samples, categories
    )
    with part_files.filling(cache, marker, [*fit_caches, downstream_cache]) as fit_cache:
        aged = AgedLists(data, AgeCache(fit_cache, settings.model_code, settings.lists_code))
        # There may be no recommended setting, or one whose lists the tables must make themselves.
        if chosen := ReplayPlan.read(plan).recommended:
            setting = TunedSetting(chosen.build_history(), chosen.spec, chosen.build_reranking())
            if aged.can_cache(setting):
                aged.lists(setting, age, split)
