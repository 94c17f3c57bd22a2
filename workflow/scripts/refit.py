"""Write each user's list from the recommended setting."""

from driftcal.analysis.verdict import Verdict
from driftcal.compute import sparse
from driftcal.data import parquet
from driftcal.data.log import Log
from driftcal.errors import DriftcalError
from driftcal.experiment import deployment
from driftcal.experiment.fitting import Recipe
from driftcal.jobs.frame import Input, Inputs, OptionalInput, Output
from driftcal.jobs.settings import StudyJob
from driftcal.models.own import allow_threads


def main(
    settings: StudyJob,
    verdict: Input,
    dataset: Inputs,
    categories: OptionalInput,
    samples: Inputs,
    lists: Output,
    threads: int,
) -> None:
    protocol, log = settings.protocol, Log.load(*dataset)
    chosen = Verdict.model_validate_json(verdict.read_bytes()).recommended
    if chosen is None:
        raise DriftcalError(
            f"the study {lists.parent.name} recommends no setting: its summary.txt says why"
        )
    allow_threads(chosen.type, threads)
    made = deployment.lists(
        protocol,
        protocol.history(chosen.history, chosen.length),
        Recipe(chosen.type, chosen.settings, chosen.epochs),
        protocol.reranking(chosen.model, chosen.variant),
        deployment.up_to_date(log, settings.prepare, protocol.study.cut.step),
        log.ids,
        sparse.load(categories),
    )
    parquet.write(lists, [made])
