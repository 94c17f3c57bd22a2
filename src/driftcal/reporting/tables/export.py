"""Tables as CSV and LaTeX, with text kept as text."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from driftcal.evaluation.experiment import Experiment
from driftcal.files import write_json, write_text
from driftcal.reporting.tables.result_tables import SETTING
from driftcal.reporting.wording import setting_label
from driftcal.verdict.result import Verdict

#: A function that returns the finished table of a given name.
TableLoader = Callable[[str], pl.DataFrame]

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
)


def write_tables(
    paths: list[Path],
    tables: dict[str, pl.DataFrame],
    printed: dict[str, pl.DataFrame],
    verdict: Verdict | None = None,
) -> None:
    """Each path's name says which table it gets."""
    for path in paths:
        if path.suffix == ".csv":
            write_csv(path, tables[path.stem])
        elif path.suffix == ".tex":
            write_latex(path, printed[path.stem])
        elif verdict:
            write_json(path, verdict.dump())


def is_formula(text: pl.Expr) -> pl.Expr:
    """Whether a spreadsheet would run the text as a formula. A number such as -5 is not one."""
    return text.str.contains(r"^[=+\-@\t\r]") & text.cast(pl.Float64, strict=False).is_null()


def write_csv(path: Path, table: pl.DataFrame) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = pl.col(pl.String)
    table = table.with_columns(
        pl.when(is_formula(text)).then("'" + text).otherwise(text).name.keep()
    )
    lengths = pl.col("^length(_[ab])?$")
    table = table.with_columns(lengths.cast(pl.String).str.strip_suffix(".0"))
    write_text(path, table.write_csv())


def read_csv(path: Path) -> pl.DataFrame:
    """A column that is empty throughout is taken for numbers, unless it is known to be text."""
    texts = ("study", "dataset", "indistinguishable", "compared_with", "family")
    types: dict[str, Any] = dict.fromkeys(texts, pl.String)
    types |= {name + side: kind for name, kind in SETTING.items() for side in ("", "_a", "_b")}
    content = path.read_bytes()
    columns = pl.read_csv(content, n_rows=0, infer_schema=False).columns
    known = {name: types[name] for name in columns if name in types}
    table = pl.read_csv(content, schema_overrides=known, infer_schema_length=None)
    empty = [one.name for one in table if one.name not in known and one.null_count() == len(one)]
    return table.cast(dict.fromkeys(empty, pl.Float64))


def read_text_csv(path: Path | None) -> pl.DataFrame:
    """Every cell as the text that it was before `write_csv`, so that IDs stay as they are."""
    assert path
    table = pl.read_csv(path.read_bytes(), infer_schema=False)
    return table.with_columns(pl.all().str.replace(r"^'([=+\-@\t\r])", "$1"))


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if abs(value) < 1 else f"{value:,.3f}"
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)


def escaped(text: str) -> str:
    """For LaTeX."""
    return text.translate(_LATEX)


def write_latex(path: Path, table: pl.DataFrame) -> None:
    """A tabular for the booktabs package."""

    def line(cells: Any) -> str:
        return " & ".join(escaped(cell(value)) for value in cells) + r" \\"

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


def readable_summary(
    summary: pl.DataFrame, experiment: Experiment, k: object = None
) -> pl.DataFrame:
    rows, metrics = summary.to_dicts(), experiment.metrics
    columns: dict[str, Any] = {"Model": [setting_label(row, experiment) for row in rows]}
    if size := experiment.study.window_size:
        columns["History"] = [
            row["history"] and experiment.history(row["history"], row["length"]).label(size)
            for row in rows
        ]
    shown = [name for name in metrics.plain if metrics[name].summary_place is not None]
    shown.sort(key=lambda name: metrics[name].summary_place or 0)
    return pl.DataFrame(columns | {metrics.label(name, k): summary[name] for name in shown})
