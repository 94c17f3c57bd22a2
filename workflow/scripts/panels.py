"""Draw a comparison's figures."""

from driftcal.jobs.arguments import Inputs, Outputs
from driftcal.jobs.settings import ComparisonSettings
from driftcal.reporting.figures import style
from driftcal.reporting.figures.comparison import Comparison
from driftcal.reporting.tables.export import read_csv


def main(settings: ComparisonSettings, joined: Inputs, png: Outputs, pdf: Outputs) -> None:
    tables = {path.stem: read_csv(path) for path in joined}
    comparison = Comparison(settings.experiments, tables["metrics"], tables["summary"])
    with style.applied(settings.style):
        for png_path, pdf_path in zip(png, pdf, strict=True):
            style.save(comparison.draw(png_path.stem), [png_path, pdf_path])
