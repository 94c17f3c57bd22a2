"""The files in a study's folder `paper`."""

from typing import Any

from driftcal.config.paper import Paper, PaperFigure
from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.latex import escape, float_environment
from driftcal.reporting.outline import FigureEntry
from driftcal.reporting.paper.layout import Layout
from driftcal.reporting.paper.methods.paragraph import MethodsParagraph
from driftcal.reporting.paper.table import ResultsTable
from driftcal.reporting.tables.export import TableLoader

#: Of the preview's page, in inches.
_MARGIN = 0.75


def paper_files(
    experiment: Experiment, tables: TableLoader, captions: list[str], manifest: dict[str, Any]
) -> dict[str, str]:
    """Return the text of each file, by its name. `captions` starts with the paper's figures."""
    layout = Layout(experiment)
    paper = layout.paper
    summary, metrics, significance = tables("summary"), tables("metrics"), tables("significance")
    floats = {}
    for name, options in paper.tables.items():
        table = ResultsTable(layout, options, summary, metrics, significance)
        floats[f"table_{name}.tex"] = table.latex(name)
    for (name, figure), caption in zip(paper.figures.items(), captions, strict=False):
        floats[f"figure_{name}.tex"] = _figure(name, figure, caption)
    methods, references = MethodsParagraph(layout, tables, manifest).write()
    return floats | {
        "methods.tex": methods,
        "references.bib": references,
        "preview.tex": _preview(list(floats), paper),
    }


def _figure(name: str, figure: PaperFigure, caption: str) -> str:
    image = rf"\includegraphics[width=\linewidth]{{{FigureEntry('paper', name).name}.pdf}}"
    return float_environment("figure", name, image, escape(caption), figure.width == "page")


def _preview(floats: list[str], paper: Paper) -> str:
    """Return a document that shows the methods and these files at their size in print."""
    column_gap = paper.page_width - 2 * paper.column_width
    has_two_columns = column_gap > 0
    lines = [
        rf"\documentclass[{'twocolumn' if has_two_columns else 'onecolumn'}]{{article}}",
        rf"\usepackage[paperwidth={paper.page_width + 2 * _MARGIN:g}in,margin={_MARGIN}in]"
        "{geometry}",
        r"\usepackage{booktabs,graphicx}",
        r"\setlength{\belowcaptionskip}{4pt}",
        r"\graphicspath{{../figures/}}",
    ]
    if has_two_columns:
        lines.append(rf"\setlength{{\columnsep}}{{{column_gap:.2f}in}}")
    lines += [
        r"\begin{document}",
        r"\section*{Methods}",
        r"\input{methods.tex}",
        *(rf"\input{{{name}}}" for name in floats),
        r"\bibliographystyle{plain}",
        r"\bibliography{references}",
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"
