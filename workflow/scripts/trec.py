"""Write a study's test lists as TREC runs, with their qrels."""

from driftcal.data.log import Ids
from driftcal.data.sample import by_name
from driftcal.experiment import trec
from driftcal.experiment.trec_names import trec_names
from driftcal.jobs.frame import Input, Inputs, Outputs
from driftcal.jobs.settings import StudyJob


def main(settings: StudyJob, lists: Inputs, samples: Inputs, ids: Input, files: Outputs) -> None:
    named = dict(zip(trec_names(settings.protocol), files, strict=True))
    trec.write(settings.protocol, named, lists, by_name(samples), Ids.load(ids))
