"""Write a study's test lists as TREC runs, with their qrels."""

from driftcal.datasets.log import Ids
from driftcal.evaluation import trec_export
from driftcal.evaluation.trec_names import trec_names
from driftcal.jobs.arguments import Input, Inputs, Outputs
from driftcal.jobs.settings import StudySettings
from driftcal.protocols.samples.sample import by_name


def main(
    settings: StudySettings, lists: Inputs, samples: Inputs, ids: Input, files: Outputs
) -> None:
    named = dict(zip(trec_names(settings.experiment), files, strict=True))
    trec_export.write(settings.experiment, named, lists, by_name(samples), Ids.load(ids))
