"""All the files of a study's folder `paper`."""

from typing import Any

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.outline import Figure
from driftcal.reporting import latex
from driftcal.reporting.paper.layout import Layout
from driftcal.reporting.paper.methods.paragraph import Methods
from driftcal.reporting.paper.table import Table
from driftcal.reporting.tables.export import TableLoader, escaped


def texts(
    experiment: Experiment,
    read: TableLoader,
    captions: list[str],
    manifest: dict[str, Any],
) -> dict[str, str]:
    """By file name. `read` gives one of the study's tables, and `captions` follow its figures."""
    layout, made = Layout(experiment), {}
    paper, tables = layout.paper, [read(name) for name in ("summary", "metrics", "significance")]
    for name, table in paper.tables.items():
        made[f"table_{name}.tex"] = Table(layout, table, *tables).latex(name)
    for (name, figure), caption in zip(paper.figures.items(), captions, strict=False):
        image = rf"\includegraphics[width=\linewidth]{{{Figure('paper', name).name}.pdf}}"
        made[f"figure_{name}.tex"] = latex.floated(
            "figure", name, figure, escaped(caption), [image]
        )
    made["preview.tex"] = latex.preview(list(made), paper.column_width, paper.page_width)
    methods = Methods(layout, read, manifest)
    made["methods.tex"], made["references.bib"] = methods.texts()
    return made
