"""Putting measured tables into docs/performance.md.

On that page, a comment such as `<!-- benchmarks: panel -->` stands above each measured table. If it
names several benchmarks, they share the table, and each row starts with the name of its own.
"""

import re

_TABLE = r"(?:^\|.*\n)+"
_MARKED_TABLE = rf"<!-- benchmarks: (?P<names>.+) -->\n\n(?P<table>{_TABLE})"
#: The row of titles, and the row of dashes below it.
_HEADER_LINES = 2


def benchmarks_on(page: str) -> list[str]:
    """Return the names of the benchmarks that have a table on the page, or rows of one."""
    tables = re.finditer(_MARKED_TABLE, page, re.MULTILINE)
    return [name for table in tables for name in table["names"].split()]


def with_output(page: str, name: str, output: str) -> str:
    """Return the page with the first table of a benchmark's output in place of its old one."""
    for old in re.finditer(_MARKED_TABLE, page, re.MULTILINE):
        names = old["names"].split()
        if name in names:
            table = re.findall(_TABLE, output + "\n", re.MULTILINE)[0]
            if len(names) > 1:
                lines = table.splitlines(keepends=True)[:_HEADER_LINES]
                for other in names:
                    lines += _rows_of(other, table if other == name else old["table"])
                table = "".join(lines)
            return page[: old.start("table")] + table + page[old.end("table") :]
    return page


def _rows_of(name: str, table: str) -> list[str]:
    return [row for row in table.splitlines(keepends=True) if row.startswith(f"| `{name}` |")]
