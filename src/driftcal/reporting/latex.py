"""The pieces that all LaTeX files are made of: escaped text, tabulars and floats."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from driftcal.files import write_text
from driftcal.reporting.tables.readable import format_cell

_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
#: The letters and signs that are usual in the name of a method or a segment, and that pdflatex
#: cannot read as they are.
_MATH_COMMANDS = {
    **dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK_NAMES.split(), strict=True)),
    **{"≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty"},
}
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {sign: rf"\ensuremath{{\{command}}}" for sign, command in _MATH_COMMANDS.items()}
)


def escape(text: str) -> str:
    """Return LaTeX that prints the text as it is."""
    return text.translate(_ESCAPES)


class Span(NamedTuple):
    """A heading in LaTeX, and the number of columns below it."""

    text: str
    columns: int


def tabular(
    alignment: str,
    header: list[str],
    groups: Iterable[Iterable[Iterable[str]]],
    above_header: Sequence[Sequence[Span]] = (),
) -> str:
    """Return a tabular for the booktabs package, from cells that are LaTeX already.

    The rows come in `groups`, between which there is a small gap.
    """
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    for spans in above_header:
        lines += _spanning_row(spans)
    lines += [_row(header), r"\midrule"]
    for number, rows in enumerate(groups):
        if number > 0:
            lines.append(r"\addlinespace")
        lines += map(_row, rows)
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _spanning_row(spans: Sequence[Span]) -> list[str]:
    """Return a row of headings over groups of columns, and the rules below them."""
    rules, first = [], 1
    for text, columns in spans:
        if text:
            rules.append(rf"\cmidrule(lr){{{first}-{first + columns - 1}}}")
        first += columns
    cells = (rf"\multicolumn{{{columns}}}{{c}}{{{text}}}" for text, columns in spans)
    return [_row(cells), " ".join(rules)]


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def write_latex(path: Path, table: pl.DataFrame) -> None:
    """Write a table as a bare tabular, with its numbers aligned on the right."""
    alignment = "".join("r" if dtype.is_numeric() else "l" for dtype in table.dtypes)
    header = [escape(name) for name in table.columns]
    rows = [[escape(format_cell(value)) for value in row] for row in table.iter_rows()]
    write_text(path, tabular(alignment, header, [rows]) + "\n")


def float_environment(
    kind: Literal["table", "figure"], name: str, body: str, caption: str, spans_page: bool
) -> str:
    """Return a float with a label such as tab:<name>. A table has its caption above it."""
    environment = f"{kind}*" if spans_page else kind
    labelled = [rf"\caption{{{caption}}}", rf"\label{{{kind[:3]}:{name}}}"]
    content = [*labelled, body] if kind == "table" else [body, *labelled]
    lines = [rf"\begin{{{environment}}}[t]", r"\centering", *content, rf"\end{{{environment}}}"]
    return "\n".join(lines) + "\n"
