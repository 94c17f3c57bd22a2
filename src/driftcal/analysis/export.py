"""Tables as CSV and LaTeX, with text kept as text."""

from pathlib import Path
from typing import Any

import polars as pl

from driftcal.analysis.wording import history_label, metric_name, setting_label
from driftcal.config.windows import Size
from driftcal.files import write_text
from driftcal.protocols.task import History

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
)
_SHOWN = (
    "ndcg",
    "recall",
    "precision",
    "miscalibration",
    "hamming",
    "evenness",
    "coverage",
    "novelty",
)


def write_csv(path: Path, table: pl.DataFrame) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(r"^[=+\-@\t\r]") & text.cast(pl.Float64, strict=False).is_null()
    table = table.with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())
    if "length" in table.columns:
        table = table.with_columns(pl.col("length").cast(pl.String).str.strip_suffix(".0"))
    write_text(path, table.write_csv())


def read_csv(path: Path) -> pl.DataFrame:
    texts = ("study", "dataset", "model", "history", "reranker", "profile", "indistinguishable")
    numbers = ("length", "weight", "mean", "ci_low", "ci_high", "valid_ndcg", "gini", *_SHOWN)
    types: dict[str, Any] = dict.fromkeys(texts, pl.String) | dict.fromkeys(numbers, pl.Float64)
    columns = pl.read_csv(path.read_bytes(), n_rows=0, infer_schema=False).columns
    known = {name: types[name] for name in columns if name in types}
    return pl.read_csv(path.read_bytes(), schema_overrides=known, infer_schema_length=None)


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if abs(value) < 1 else f"{value:,.3f}"
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)


def write_latex(path: Path, table: pl.DataFrame) -> None:
    """A tabular for the booktabs package."""

    def line(cells: Any) -> str:
        return " & ".join(cell(value).translate(_LATEX) for value in cells) + r" \\"

    alignment = "".join("r" if kind.is_numeric() else "l" for kind in table.dtypes)
    lines = [
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", line(table.columns), r"\midrule"),
        *map(line, table.iter_rows()),
        *(r"\bottomrule", r"\end{tabular}"),
    ]
    write_text(path, "\n".join(lines) + "\n")


def readable_dataset(table: pl.DataFrame) -> pl.DataFrame:
    sparsity = pl.format("{}%", (100 * pl.col("sparsity")).round(2))
    shown = table.select(
        "dataset", "users", "items", "categories", "interactions", sparsity=sparsity
    )
    return shown.rename(str.capitalize)


def readable_summary(summary: pl.DataFrame, size: Size | None, k: object) -> pl.DataFrame:
    rows = summary.to_dicts()
    columns: dict[str, Any] = {"Model": [setting_label(row) for row in rows]}
    if size:
        columns["History"] = [
            row["history"] and history_label(History(row["history"], row["length"]), size)
            for row in rows
        ]
    columns |= {metric_name(name, k): summary[name] for name in _SHOWN if name in summary.columns}
    return pl.DataFrame(columns)
