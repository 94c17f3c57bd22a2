"""Measure the lists that another system made, in every fold."""

from driftcal.compute import sparse
from driftcal.datasets.log import Ids
from driftcal.evaluation.outside_lists import OutsideLists
from driftcal.evaluation.records import FoldFiles, Recorder
from driftcal.evaluation.trial_result import TrialResultFile
from driftcal.jobs.arguments import Input, Inputs, OptionalInput, Outputs
from driftcal.jobs.settings import StudySettings
from driftcal.protocols.base import SPLITS
from driftcal.protocols.histories.outside import OUTSIDE
from driftcal.protocols.samples.sample import by_name
from driftcal.protocols.tasks.metadata import SampleWithIds


def main(
    settings: StudySettings,
    samples: Inputs,
    ids: Input,
    categories: OptionalInput,
    trial_results: Outputs,
    lists: Outputs,
    user_metrics: Outputs,
) -> None:
    experiment = settings.experiment
    [(label, grid)] = settings.study.models.items()
    outside = OutsideLists(**grid.points[0])
    load_sample, known_ids, item_categories = (
        by_name(samples),
        Ids.load(ids),
        sparse.load(categories),
    )
    recorder = Recorder(experiment, label, OUTSIDE, known_ids)
    outputs = map(FoldFiles, trial_results, lists, user_metrics)
    for fold, files in zip(experiment.folds, outputs, strict=True):
        results = []
        for split in SPLITS:
            sample = load_sample(experiment.protocol.sample_name(OUTSIDE, fold, split))
            with_ids = SampleWithIds(sample, known_ids, item_categories)
            if result := outside.evaluate(experiment, with_ids, fold, split):
                results.append(result)
        TrialResultFile(files.trial_result).save(recorder.record(fold, results, files))
