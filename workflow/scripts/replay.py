"""Replay the test and validation periods with lists that are refreshed at one interval."""

from driftcal.compute import threads
from driftcal.evaluation.study_data import StudyData
from driftcal.jobs.arguments import Input, Inputs, OptionalInput, Output
from driftcal.jobs.settings import StudySettings
from driftcal.serving.replay import replay_all
from driftcal.serving.replay_plan import ReplayPlan


def main(
    settings: StudySettings,
    plan: Input,
    dataset: Inputs,
    timeline: Inputs,
    samples: Inputs,
    categories: OptionalInput,
    every: str,
    period: str,
    results: Output,
    model_threads: int,
) -> None:
    threads.allow(model_threads)
    data = StudyData.load(
        settings.experiment, settings.prepare, dataset, timeline, samples, categories
    )
    only_period = int(period) if period else None
    replay_all(ReplayPlan.read(plan), data, every, only_period).save(results)
