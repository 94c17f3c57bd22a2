"""Write each user's list from the recommended setting, or from the one that is to be shipped."""

from driftcal.analysis.export import write_csv
from driftcal.analysis.shipment import chosen_setting, shipment_text
from driftcal.compute import sparse
from driftcal.data import parquet
from driftcal.data.categories import item_names
from driftcal.data.log import Log
from driftcal.experiment import deployment
from driftcal.experiment.outcome import by_key
from driftcal.files import write_text
from driftcal.jobs.frame import Input, Inputs, OptionalInput, Output, Outputs
from driftcal.jobs.settings import StudyJob
from driftcal.models.own import allow_threads
from driftcal.tasks.catalogue import Catalogue


def main(
    settings: StudyJob,
    verdict: Input,
    outcomes: Inputs,
    dataset: Inputs,
    categories: OptionalInput,
    samples: Inputs,
    lists: Output,
    tables: Outputs,
    summary: Output,
    threads: int,
) -> None:
    protocol, log = settings.protocol, Log.load(*dataset)
    model, chosen = chosen_setting(protocol, verdict, by_key(outcomes))
    allow_threads(chosen.recipe.type, threads)
    sample = deployment.up_to_date(log, settings.prepare, protocol.study.cut.step)
    catalogue = Catalogue(sample, log.ids, sparse.load(categories))
    made = deployment.tables(protocol, chosen, catalogue, item_names(settings.names, log.ids.items))
    parquet.write(lists, [made["recommendations"]])
    for path in tables:
        write_csv(path, made[path.stem])
    write_text(summary, shipment_text(protocol, model, chosen, made, log.ids.items))
