"""Setting a table in LaTeX, and listing its values with all their digits for a CSV file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import polars as pl

from driftcal.config.paper import PaperTable
from driftcal.reporting.latex import Span, escape, float_environment, tabular
from driftcal.reporting.paper.study import PaperStudy
from driftcal.reporting.paper.table.caption import Caption
from driftcal.reporting.paper.table.cells import Cell, cells_of
from driftcal.reporting.paper.table.grid import (
    METHOD,
    METRIC,
    Dimension,
    Entry,
    Key,
    TableGrid,
    key_of,
)
from driftcal.reporting.tables.result_tables import ESTIMATE
from driftcal.rerankers.rerankings import spelled

#: It stands between the choices of several folds, and between several studies' names for a history.
_SEPARATOR = " / "
_VALUE_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("dataset", "method", "history", "setting", "segment", "metric"), pl.String),
    **ESTIMATE,
    "difference": pl.Float64,
    "p_holm": pl.Float64,
}


class ResultsTable:
    """One table of the key `paper`, for one study or for those of a comparison."""

    def __init__(self, studies: Sequence[PaperStudy], options: PaperTable) -> None:
        self.options = options
        self.grid = TableGrid(studies, options)
        self.cells = cells_of(self.grid)
        self.rows = list(self.grid.lines(self.grid.rows_by).values())
        self.columns = self.grid.lines(self.grid.columns_by)

    def values(self) -> pl.DataFrame:
        """Return a row for each cell, with what was chosen for it and with its test."""
        rows = []
        for entry in self.grid.entries:
            cell = self.cells[entry]
            labels = entry.study.title, entry.row.name, _histories(cell), _chosen_settings(cell)
            test = (cell.test.difference, cell.test.p_holm) if cell.test else (None, None)
            rows.append((*labels, entry.segment, entry.metric, *cell.estimate, *test))
        return pl.DataFrame(rows, _VALUE_COLUMNS, orient="row")

    def latex(self, name: str) -> str:
        """Return the table as a float with its caption."""
        choices = self._choice_columns()
        labels = self._label_columns() | choices
        values = [self._line(entries) for entries in self.rows]
        lines = [[*row, *cells] for *row, cells in zip(*labels.values(), values, strict=True)]
        *outer_headings, headings = self._headings()
        above = [[Span("", len(labels)), *spans] for spans in outer_headings]
        header = [*labels, *(span.text for span in headings)]
        alignment = "l" * len(labels) + "c" * len(self.columns)
        body = [
            r"\small\setlength{\tabcolsep}{5pt}",
            # A table that is wider than its column or its page is scaled down.
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            tabular(alignment, header, self._grouped(lines), above) + "}",
        ]
        lists_folds = any(_SEPARATOR in text for column in choices.values() for text in column)
        caption = Caption(self.grid, list(self.cells.values()), lists_folds).latex()
        spans_page = self.options.width == "page"
        return float_environment("table", name, "\n".join(body), caption, spans_page)

    # The headings and the labels.

    def _headings(self) -> list[list[Span]]:
        """Return a line of headings for each dimension of the columns, the outermost first."""
        lines = []
        for depth, dimension in enumerate(self.grid.columns_by, 1):
            entries_by_span: dict[Key, list[Entry]] = defaultdict(list)
            for key, entries in self.columns.items():
                entries_by_span[key[:depth]] += entries
            widths = Counter(key[:depth] for key in self.columns)
            lines.append(
                [Span(_label(dimension, entries_by_span[key]), widths[key]) for key in widths]
            )
        return lines or [[Span("Value", 1)]]

    def _label_columns(self) -> dict[str, list[str]]:
        """Return a column for each dimension of the rows. An outer one names each value once."""
        columns = {}
        for depth, dimension in enumerate(self.grid.rows_by, 1):
            keys = [key_of(entries[0], self.grid.rows_by[:depth]) for entries in self.rows]
            columns[dimension.noun.capitalize()] = [
                "" if key == key_above else _label(dimension, entries)
                for entries, key, key_above in zip(self.rows, keys, [None, *keys], strict=False)
            ]
        return columns or {"": [""] * len(self.rows)}

    def _choice_columns(self) -> dict[str, list[str]]:
        """Return the chosen history and settings, where all values of a row share them."""
        options = self.options
        describers: dict[str, Callable[[Cell], str | None]] = {}
        has_windows = any(study.experiment.study.windows for study in self.grid.studies)
        if has_windows and not (options.histories or options.runs_over_histories):
            describers["History"] = _histories
        if options.choose:
            describers["Setting"] = _chosen_settings
        methods_by_row = [{(entry.study, entry.row.key) for entry in row} for row in self.rows]
        if any(len(methods) > 1 for methods in methods_by_row):
            return {}
        columns = {}
        for heading, describe in describers.items():
            by_row = [[describe(self.cells[entry]) or "" for entry in row] for row in self.rows]
            if any(len(set(texts)) > 1 for texts in by_row):
                continue
            column = [escape(texts[0]) for texts in by_row]
            if any(column):
                columns[heading] = column
        return columns

    # The body.

    def _line(self, entries: list[Entry]) -> list[str]:
        """Return a row's values. A cell stays empty where no such combination was run."""
        by_column = {key_of(entry, self.grid.columns_by): self.cells[entry] for entry in entries}
        return [self._cell(by_column[key]) if key in by_column else "" for key in self.columns]

    def _cell(self, cell: Cell) -> str:
        mean, low, high, _ = cell.estimate
        if mean is None:
            return "--"
        text = self._number(mean)
        if cell.emphasis:
            text = f"{cell.emphasis}{{{text}}}"
        if cell.mark:
            text += rf"\rlap{{$^{{{cell.mark}}}$}}"
        if self.options.intervals and low is not None and high is not None:
            text += rf"\enspace{{\scriptsize[{self._number(low)}, {self._number(high)}]}}"
        return text

    def _number(self, value: float) -> str:
        return f"{value:z.{self.options.digits}f}".replace("-", "$-$")

    def _grouped(self, lines: list[list[str]]) -> list[list[list[str]]]:
        """Return the lines in groups, between which the table has a gap."""
        groups: list[list[list[str]]] = []
        for number, line in enumerate(lines):
            if number == 0 or self._starts_group(self.rows[number - 1][0], self.rows[number][0]):
                groups.append([])
            groups[-1].append(line)
        return groups

    def _starts_group(self, above: Entry, entry: Entry) -> bool:
        outermost, *inner = self.grid.rows_by
        if inner:
            return outermost.value(above) != outermost.value(entry)
        # A model that has re-ranked rows is a group by itself.
        are_plain = above.row.is_plain and entry.row.is_plain
        return outermost is METHOD and above.row.model != entry.row.model and not are_plain


def _label(dimension: Dimension, entries: list[Entry]) -> str:
    """Return the name of the entries' common value in LaTeX. Their studies may differ on it."""
    label = escape(_SEPARATOR.join(dict.fromkeys(map(dimension.label, entries))))
    if dimension is not METRIC:
        return label
    metric = entries[0].study.experiment.metrics[entries[0].metric]
    return label + (r"\,$\downarrow$" if metric.lower_is_better else r"\,$\uparrow$")


def _by_fold(texts: Iterable[str]) -> str:
    """Return the one text of all folds, or else that of each."""
    by_fold = list(texts)
    return by_fold[0] if len(set(by_fold)) == 1 else _SEPARATOR.join(by_fold)


def _histories(cell: Cell) -> str:
    layout = cell.entry.study.layout
    return _by_fold(
        layout.history_name(setting.history) if setting else "--" for setting in cell.settings
    )


def _chosen_settings(cell: Cell) -> str | None:
    """Return the values that validation chose, such as 'weight 0.5 / 0.3', if it had a choice."""
    layout, rerankings = cell.entry.study.layout, cell.entry.row.rerankings
    by_key = {reranking.reranker_key: reranking for reranking in rerankings}
    # A chain is the re-rankers that run one after another. Each fold has chosen one chain.
    chains = [by_key[setting.reranker_key].chain if setting else None for setting in cell.settings]
    parts = []
    for place, link in enumerate(rerankings[0].chain):
        for key, value in link.varied.items():  # The parameters with several values in the grid.
            if any(other.chain[place].varied[key] != value for other in rerankings):
                values = (spelled(chain[place].varied[key]) if chain else "--" for chain in chains)
                parts.append(f"{layout.setting_name(key)} {_by_fold(values)}")
    return ", ".join(parts) or None
