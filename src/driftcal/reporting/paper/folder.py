"""The files in the folder `paper` of a study or a comparison."""

from collections.abc import Sequence

from driftcal.config.datasets import Dataset
from driftcal.config.paper import Paper, PaperFigure
from driftcal.reporting.latex import escape, float_environment
from driftcal.reporting.outline import FigureEntry
from driftcal.reporting.paper.bibliography import Bibliography
from driftcal.reporting.paper.methods.paragraph import MethodsParagraph, joined
from driftcal.reporting.paper.study import PaperStudy
from driftcal.reporting.paper.table.writer import ResultsTable
from driftcal.reporting.tables.export import csv_text

#: Of the preview's page, in inches.
_MARGIN = 0.75


def paper_files(
    studies: Sequence[PaperStudy],
    datasets: Sequence[Dataset],
    captions: list[str],
    versions: dict[str, str],
) -> dict[str, str]:
    """Return the text of each file, by its name.

    `datasets` has that of each study, and `captions` starts with those of the paper's figures.
    """
    paper = studies[0].layout.paper
    floats, values = {}, {}
    for name, options in paper.tables.items():
        table = ResultsTable(studies, options)
        floats[f"table_{name}.tex"] = table.latex(name)
        values[f"table_{name}.csv"] = csv_text(table.values())
    for (name, figure), caption in zip(paper.figures.items(), captions, strict=False):
        floats[f"figure_{name}.tex"] = _figure(name, figure, caption)
    bibliography, parts_by_study = Bibliography(), []
    for study, dataset in zip(studies, datasets, strict=True):
        paragraph = MethodsParagraph(study.layout, study.files.table, bibliography)
        parts_by_study.append(paragraph.parts(dataset, versions))
    return {
        **floats,
        **values,
        "methods.tex": joined([study.title for study in studies], parts_by_study),
        "references.bib": bibliography.bibtex(),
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
