"""Opening a finished study, whose verdict and tables show well in a notebook and in a terminal."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from driftcal.counting import counted, listed
from driftcal.errors import DriftcalError, suggest
from driftcal.files import read_json
from driftcal.reporting.summary_text import INDENT, WARNING
from driftcal.reporting.tables.export import read_csv, read_text_csv

#: The columns that are text even if they look like numbers, or are empty.
_TEXT_COLUMNS = ("user", "item", "name", "note")


class Verdict(Mapping[str, Any]):
    """The keys of verdict.json, which are attributes too. It prints as summary.txt."""

    def __init__(self, entries: dict[str, Any], summary: str) -> None:
        self._entries = entries
        self._summary = summary

    def __getitem__(self, key: str) -> Any:
        return self._entries[key]

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key not in self._entries:
            raise AttributeError(f"the verdict has no key '{key}'")
        return self._entries[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return self._summary

    def _repr_html_(self) -> str:
        return _as_block(_summary_html(self._summary))


class Tables(dict[str, pl.DataFrame]):
    """The CSV files of a study's folder `tables`, by their names without the ending."""

    def __missing__(self, name: str) -> pl.DataFrame:
        raise KeyError(f"there is no table '{name}'. {suggest(str(name), self)}")

    def __repr__(self) -> str:
        lines = [f"{name}: {counted(len(table), 'row')}" for name, table in self.items()]
        return "\n".join(lines) or "There are no tables."

    def _repr_html_(self) -> str:
        rows = [[name, f"{len(table):,}", ", ".join(table.columns)] for name, table in self.items()]
        return _as_block(_table_html([["table", "rows", "columns"], *rows]))


@dataclass(repr=False, eq=False)
class FinishedStudy:
    """A study's results as they were when it was opened. A later run does not change them."""

    path: Path
    #: The text of summary.txt. A comparison has none.
    summary: str
    #: Only a `forward` study has one.
    verdict: Verdict | None
    tables: Tables

    @classmethod
    def read(cls, folder: Path) -> "FinishedStudy":
        """Return whatever the folder holds, which is nothing before the study has its tables."""
        summary_file, verdict_file = folder / "summary.txt", folder / "tables" / "verdict.json"
        summary, verdict, tables = "", None, Tables()
        try:
            if summary_file.is_file():
                summary = summary_file.read_text(encoding="utf-8").rstrip("\n")
            if verdict_file.is_file():
                verdict = Verdict(read_json(verdict_file), summary)
            for file in sorted((folder / "tables").glob("*.csv")):
                tables[file.stem] = _read_table(file)
        except (OSError, ValueError, pl.exceptions.PolarsError) as error:
            raise DriftcalError(
                f"cannot read the results in {folder}: {error}. A run makes a damaged file anew"
            ) from None
        return cls(folder.absolute(), summary, verdict, tables)

    def __repr__(self) -> str:
        return "\n".join([*self.summary.splitlines(), *self._contents()])

    def _repr_html_(self) -> str:
        contents = "<br>".join(map(escape, self._contents()))
        heading = f"<h3>{escape(self.path.name)}</h3>"
        return _as_block(f"{heading}{_summary_html(self.summary)}<p><small>{contents}</small></p>")

    def _contents(self) -> list[str]:
        return [f"Tables: {', '.join(self.tables) or 'none yet'}", f"Folder: {self.path}"]


def open_study(path: str | Path) -> FinishedStudy:
    """Return the results in a study's folder, such as results/decide."""
    folder = Path(path).expanduser()
    if (folder / "tables" / "metrics.csv").is_file():
        return FinishedStudy.read(folder)
    patterns = ("*/tables/metrics.csv", "results/*/tables/metrics.csv")
    near = folder if folder.is_dir() else folder.parent
    studies = sorted(str(file.parents[1]) for pattern in patterns for file in near.glob(pattern))
    advice = "Give a folder such as results/decide, once its study has run"
    if studies:
        advice = f"Studies have finished in {listed(studies)}"
    raise DriftcalError(f"{folder} is not the folder of a finished study. {advice}")


def _read_table(file: Path) -> pl.DataFrame:
    """Return the table with its text as it was, before the file escaped it for spreadsheets."""
    table, as_text = read_csv(file), read_text_csv(file)
    text_columns = [
        name for name, dtype in table.schema.items() if dtype == pl.String or name in _TEXT_COLUMNS
    ]
    return table.with_columns(as_text[name] for name in text_columns)


def _summary_html(summary: str) -> str:
    """Return a paragraph for each sentence, and a table for the lines that are set in columns."""
    blocks: list[str] = []
    for is_table, lines in groupby(summary.splitlines(), lambda line: line.startswith(INDENT)):
        if is_table:
            rows = [re.split(" {2,}", line.removeprefix(INDENT)) for line in lines]
            blocks.append(_table_html(rows))
            continue
        for line in filter(None, lines):
            stands_out = not blocks or line.startswith(WARNING)
            text = f"<strong>{escape(line)}</strong>" if stands_out else escape(line)
            blocks.append(f"<p>{text}</p>")
    return "".join(blocks)


def _table_html(rows: list[list[str]]) -> str:
    """Return a table whose first row is its header."""

    def row_html(tag: str, cells: list[str]) -> str:
        tagged = (f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{''.join(tagged)}</tr>"

    header, *body = rows
    body_html = "".join(row_html("td", cells) for cells in body)
    return f"<table><thead>{row_html('th', header)}</thead><tbody>{body_html}</tbody></table>"


def _as_block(content: str) -> str:
    """These classes keep Jupyter from reading the text between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'
