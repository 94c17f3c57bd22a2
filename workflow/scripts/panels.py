"""Draw a comparison's figures."""

from driftcal.jobs.arguments import Inputs, Outputs
from driftcal.jobs.settings import ComparisonSettings
from driftcal.reporting.figures import comparison as panels, style
from driftcal.reporting.tables.export import read_csv


def main(settings: ComparisonSettings, joined: Inputs, png: Outputs, pdf: Outputs) -> None:
    tables = {path.stem: read_csv(path) for path in joined}
    with style.applied(settings.style):
        for paths in zip(png, pdf, strict=True):
            style.save(
                panels.draw(
                    paths[0].stem, settings.experiments, tables["metrics"], tables["summary"]
                ),
                paths,
            )
