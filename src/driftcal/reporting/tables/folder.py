"""The files in the folder `tables` of a study or a comparison."""

from pathlib import Path

import polars as pl

from driftcal.files import write_json
from driftcal.reporting.latex import write_latex
from driftcal.reporting.tables.export import write_csv
from driftcal.verdict.result import Verdict


def write_tables(
    paths: list[Path],
    for_csv: dict[str, pl.DataFrame],
    for_latex: dict[str, pl.DataFrame],
    verdict: Verdict | None = None,
) -> None:
    """Write to each path the table of its name, in the format of its ending."""
    for path in paths:
        if path.suffix == ".csv":
            write_csv(path, for_csv[path.stem])
        elif path.suffix == ".tex":
            write_latex(path, for_latex[path.stem])
        elif verdict:
            write_json(path, verdict.dump())
