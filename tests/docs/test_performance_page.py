"""`make bench` can regenerate every measured table of the performance page."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "performance.md").read_text(encoding="utf-8")
# The benchmarks are not installed with driftcal, so their files are read by their paths.
BENCHMARKS = runpy.run_path(ROOT / "benchmarks" / "__main__.py")["BENCHMARKS"]
page_functions = runpy.run_path(ROOT / "benchmarks" / "page.py")
benchmarks_on, with_output = page_functions["benchmarks_on"], page_functions["with_output"]

EXAMPLE = """\
<!-- benchmarks: alone -->

| Log | Seconds |
| --- | --- |
| shop | 1 |

<!-- benchmarks: first second -->

| Name | Seconds |
| --- | --- |
| `first` | 2 |
| `first` | 3 |
| `second` | 4 |

The end.
"""


def test_every_measured_table_names_the_benchmarks_that_make_it():
    measured, _, index = PAGE.partition("## All benchmarks")
    tables, tables_below_a_comment = measured.count("\n\n|"), measured.count("-->\n\n|")
    assert tables == tables_below_a_comment
    assert set(benchmarks_on(measured)) <= set(BENCHMARKS)
    assert [name for name in BENCHMARKS if f"`{name}`" not in index] == []


def test_a_table_is_replaced_by_the_first_one_of_the_output():
    table = "| Log | Minutes |\n| --- | --- |\n| films | 9 |"
    updated = with_output(EXAMPLE, "alone", f"{table}\n\nA remark.\n\n| More |\n| --- |")
    assert updated == EXAMPLE.replace("| Log | Seconds |\n| --- | --- |\n| shop | 1 |", table)


def test_in_a_shared_table_only_the_rows_of_that_benchmark_are_replaced():
    updated = with_output(EXAMPLE, "first", "| Name | Seconds |\n| --- | --- |\n| `first` | 9 |")
    assert updated == EXAMPLE.replace("| `first` | 2 |\n| `first` | 3 |", "| `first` | 9 |")


def test_a_benchmark_without_a_table_on_the_page_leaves_it_alone():
    assert with_output(EXAMPLE, "other", "Skipped: there is no GPU here.") == EXAMPLE
