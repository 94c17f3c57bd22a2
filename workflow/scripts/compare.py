"""Join the tables of several studies."""

from driftcal.jobs.runner import Inputs, Outputs
from driftcal.jobs.settings import Comparing
from driftcal.reporting.tables import comparison
from driftcal.reporting.tables.export import read_csv, readable_dataset, write_tables


def main(settings: Comparing, tables: Inputs, joined: Outputs) -> None:
    paths = {(path.parts[-3], path.name): path for path in tables}
    found = comparison.join(
        settings.protocols, lambda study, name: read_csv(paths[study, f"{name}.csv"])
    )
    printed = {
        "dataset": readable_dataset(found["dataset"]),
        "summary": comparison.readable(found["summary"], settings.protocols),
    }
    write_tables(joined, found, printed)
