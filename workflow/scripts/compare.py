"""Join the tables of several studies."""

from driftcal.jobs.arguments import Inputs, Outputs
from driftcal.jobs.settings import ComparisonSettings
from driftcal.reporting.tables import comparison
from driftcal.reporting.tables.export import read_csv
from driftcal.reporting.tables.folder import write_tables
from driftcal.reporting.tables.readable import readable_dataset


def main(settings: ComparisonSettings, tables: Inputs, joined: Outputs) -> None:
    # A table's path is results/<study>/tables/<file>.
    paths = {(path.parent.parent.name, path.name): path for path in tables}
    for_csv = comparison.join(
        settings.experiments, lambda study, name: read_csv(paths[study, f"{name}.csv"])
    )
    for_latex = {
        "dataset": readable_dataset(for_csv["dataset"]),
        "summary": comparison.readable(for_csv["summary"], settings.experiments),
    }
    write_tables(joined, for_csv, for_latex)
