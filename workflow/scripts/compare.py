"""Join the tables of several studies."""

from driftcal.jobs.arguments import Inputs, Outputs
from driftcal.jobs.settings import ComparisonSettings
from driftcal.reporting.tables import comparison
from driftcal.reporting.tables.export import read_csv, readable_dataset, write_tables


def main(settings: ComparisonSettings, tables: Inputs, joined: Outputs) -> None:
    paths = {(path.parts[-3], path.name): path for path in tables}
    found = comparison.join(
        settings.experiments, lambda study, name: read_csv(paths[study, f"{name}.csv"])
    )
    printed = {
        "dataset": readable_dataset(found["dataset"]),
        "summary": comparison.readable(found["summary"], settings.experiments),
    }
    write_tables(joined, found, printed)
