"""Ship the setting that was last shipped again, fitted on the newest rows."""

from driftcal.compute import sparse
from driftcal.config.base import parse
from driftcal.datasets.categories import item_names
from driftcal.datasets.log import Log
from driftcal.files import write_text
from driftcal.jobs.arguments import Inputs, OptionalInput, Output, Outputs
from driftcal.jobs.settings import RetrainSettings
from driftcal.readers.data_warnings import warnings_in
from driftcal.reporting.shipping import ShippedFiles, ship
from driftcal.serving.shipment import ShippedChoice
from driftcal.serving.whole_log import WholeDataset


def main(
    settings: RetrainSettings,
    dataset: Inputs,
    categories: OptionalInput,
    sources: Inputs,
    tables: Outputs,
    model: Outputs,
    shipment: Output,
    scorecard: Output,
    summary: Output,
    marker: Output,
    threads: int,
) -> None:
    log = Log.load(*dataset)
    ship(
        parse(ShippedChoice, settings.choice),
        WholeDataset(log, sparse.load(categories), settings.prepare, settings.interactions),
        settings.experiment,
        item_names(settings.names, log.ids.items),
        ShippedFiles(tables, model, shipment, scorecard, summary),
        threads,
        is_retrained=True,
        source_warnings=warnings_in(sources),  # No study prints them.
    )
    write_text(marker, "")
