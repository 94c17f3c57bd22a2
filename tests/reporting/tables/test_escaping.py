"""Text in a table is never taken for a formula or a command."""

import polars as pl

from driftcal.reporting.latex import write_latex
from driftcal.reporting.tables.export import write_csv


def test_text_stays_text_in_csv_and_latex(tmp_path):
    table = pl.DataFrame({"a_b": ["=1+1", "-0.5", r"$x$ & \input"]})
    write_csv(tmp_path / "t.csv", table)
    write_latex(tmp_path / "t.tex", table)
    assert (tmp_path / "t.csv").read_text().splitlines()[1:3] == ["'=1+1", "-0.5"]
    assert r"\$x\$ \& \textbackslash{}input \\" in (tmp_path / "t.tex").read_text()
    assert r"a\_b" in (tmp_path / "t.tex").read_text()
