"""The pieces of LaTeX that tables and figures share."""

from driftcal.config.paper import Exhibit


def floated(kind: str, name: str, exhibit: Exhibit, caption: str, body: list[str]) -> str:
    """A table or a figure over one column or the page. A table has its caption above it."""
    environment = kind + "*" * (exhibit.width == "page")
    labelled = [rf"\caption{{{caption}}}", rf"\label{{{kind[:3]}:{name}}}"]
    lines = [*labelled, *body] if kind == "table" else [*body, *labelled]
    return "\n".join(
        [rf"\begin{{{environment}}}[t]", r"\centering", *lines, rf"\end{{{environment}}}", ""]
    )


def preview(files: list[str], column: float, page: float) -> str:
    """A document that shows the others at their size in print."""
    is_split = page > 2 * column
    gap = rf"\setlength{{\columnsep}}{{{page - 2 * column:.2f}in}}"
    lines = [
        rf"\documentclass[{'twocolumn' if is_split else 'onecolumn'}]{{article}}",
        rf"\usepackage[paperwidth={page + 1.5:g}in,margin=0.75in]{{geometry}}",
        r"\usepackage{booktabs,graphicx}",
        r"\setlength{\belowcaptionskip}{4pt}",
        r"\graphicspath{{../figures/}}",
        *[gap] * is_split,
        r"\begin{document}",
        r"\section*{Methods}",
        r"\input{methods.tex}",
        *(rf"\input{{{name}}}" for name in files),
        r"\bibliographystyle{plain}",
        r"\bibliography{references}",
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"
