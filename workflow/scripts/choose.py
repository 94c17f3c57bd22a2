"""Apply the verdict's rule in each fold, and write which settings later jobs are to fit again."""

from itertools import product

from driftcal.datasets.log import Log
from driftcal.evaluation import segments
from driftcal.evaluation.study_results import StudyResults
from driftcal.evaluation.trial_result import by_key
from driftcal.files import write_json
from driftcal.jobs.arguments import Input, Inputs, Output
from driftcal.jobs.settings import StudySettings
from driftcal.protocols.base import SPLITS
from driftcal.protocols.histories.base import ALL
from driftcal.protocols.samples.sample import by_name
from driftcal.verdict.fold import folds_of
from driftcal.verdict.replays import replay_plan


def main(
    settings: StudySettings,
    span: Input,
    samples: Inputs,
    dataset: Inputs,
    trial_results: Inputs,
    plan: Output,
) -> None:
    experiment, load_sample = settings.experiment, by_name(samples)
    protocol, splits = experiment.forward, list(product(experiment.folds, SPLITS))
    all_users = segments.members([], len(Log.load(*dataset).ids.users))
    results = StudyResults(
        experiment,
        by_key(trial_results),
        segments=dict.fromkeys(splits, all_users),
        evaluated_users={
            (fold, split): protocol.evaluated_users(
                load_sample(protocol.sample_name(ALL, fold, split))
            )
            for fold, split in splits
        },
    )
    write_json(plan, replay_plan(folds_of(results)).dump())
