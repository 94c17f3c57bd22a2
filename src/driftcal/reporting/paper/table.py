"""A table of results for print: the best in bold, the second underlined, and marks of tests."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from driftcal.config.paper import PaperTable
from driftcal.reporting.outline import outline_of
from driftcal.reporting.latex import floated
from driftcal.reporting.paper.layout import Layout, Row
from driftcal.reporting.tables.export import escaped
from driftcal.reporting.tables.result_tables import SETTING
from driftcal.reporting.tables.significance import SETTINGS
from driftcal.reporting.wording import listed
from driftcal.stats.statistics import ALPHA

#: The six columns of a setting.
Key = tuple[Any, ...]

_WORSE, _BETTER = r"\dagger", r"\ast"
_BEST, _SECOND = r"\textbf", r"\underline"


class Test(NamedTuple):
    """Of one setting against another."""

    #: Their difference if it is significant, and else 0.
    gap: float
    #: How many pairs Holm's correction ran over.
    pairs: int


@dataclass
class Cell:
    """One value with its marks. The caption is written from the cells."""

    value: str | None = None
    style: str = ""
    mark: str = ""
    interval: str = ""
    #: As in its `Test` against the row that the marks compare with, or 0 without one.
    pairs: int = 0
    #: Whether it has no such test, although it is not that row.
    is_untested: bool = False

    @property
    def latex(self) -> str:
        if self.value is None:
            return "--"
        text = f"{self.style}{{{self.value}}}" if self.style else self.value
        if self.mark:
            text += rf"\rlap{{$^{{{self.mark}}}$}}"
        if self.interval:
            text += rf"\enspace{{\scriptsize{self.interval}}}"
        return text


@dataclass
class Table:
    layout: Layout
    settings: PaperTable
    summary: pl.DataFrame
    metrics: pl.DataFrame
    significance: pl.DataFrame

    def _key(self, row: Row) -> Key:
        """At its best history."""
        found = self.summary.select(*SETTING).iter_rows(named=True)
        return next(tuple(one.values()) for one in found if row.matches(one))

    @cached_property
    def _rows(self) -> dict[Key, Row]:
        return {self._key(row): row for row in self.layout.rows(self.settings)}

    @cached_property
    def _against(self) -> Row | None:
        return self.layout.picked(self.settings.against)[0] if self.settings.against else None

    @cached_property
    def _estimates(self) -> dict[Key, Any]:
        rows = self.metrics.filter(segment="all")
        values = rows.select("mean", "ci_low", "ci_high").iter_rows()
        return dict(zip(rows.select(*SETTING, "metric").iter_rows(), values, strict=True))

    @cached_property
    def _tests(self) -> dict[tuple[Key, Key, str], Test]:
        """By the two settings, from either side, and the metric."""
        tests = {}
        for row in self.significance.filter(family=SETTINGS).iter_rows(named=True):
            a, b = (tuple(row[f"{name}_{side}"] for name in SETTING) for side in "ab")
            gap = row["difference"] if row["p_holm"] < ALPHA else 0
            tests[a, b, row["metric"]] = Test(gap, row["tests"])
            tests[b, a, row["metric"]] = Test(-gap, row["tests"])
        return tests

    @cached_property
    def _columns(self) -> dict[str, list[Cell]]:
        return {metric: self._column(metric) for metric in self.layout.metrics(self.settings)}

    def _column(self, metric: str) -> list[Cell]:
        """Values that print alike share their place."""
        digits, sign = self.settings.digits, -1 if self._is_lower_better(metric) else 1
        found = {key: self._estimates.get((*key, metric), [None] * 3) for key in self._rows}
        means = {key: mean for key, (mean, _, _) in found.items() if mean is not None}
        places = sorted({round(mean, digits) for mean in means.values()}, reverse=sign > 0)
        styles = dict(zip(places, (_BEST, _SECOND), strict=False)) if len(means) > 1 else {}
        best = max(means, key=lambda key: sign * means[key], default=())
        rival, cells = self._key(self._against) if self._against else best, []
        for key, (mean, low, high) in found.items():
            if mean is None:
                cells.append(Cell())
                continue
            cell = Cell(self._number(mean), styles.get(round(mean, digits), ""))
            if test := self._tests.get((key, rival, metric)):
                cell.pairs = test.pairs
                if sign * test.gap < 0:
                    cell.mark = _WORSE
                # On their common users a row can beat the best, for which there is no mark.
                elif test.gap and self._against:
                    cell.mark = _BETTER
            cell.is_untested = key != rival and not test
            if self.settings.intervals and low is not None:
                cell.interval = f"[{self._number(low)}, {self._number(high)}]"
            cells.append(cell)
        return cells

    def _is_lower_better(self, metric: str) -> bool:
        return self.layout.experiment.metrics[metric].lower_is_better

    def _number(self, value: float) -> str:
        return f"{value:z.{self.settings.digits}f}".replace("-", "$-$")

    def _labels(self) -> dict[str, list[str]]:
        experiment = self.layout.experiment
        columns = {"Method": [escaped(row.name) for row in self._rows.values()]}
        if size := experiment.study.window_size:
            columns["History"] = [
                escaped(experiment.history(kind, length).label(size)) if kind else "--"
                for _, kind, length, *_ in self._rows
            ]
        return columns

    def _caption(self) -> str:
        """It explains what the table shows, and nothing that it does not."""
        cells = [cell for column in self._columns.values() for cell in column]
        styles = {cell.style for cell in cells}
        parts = [self.settings.caption or self._lead(), *self._lengths(), *self._histories()]
        if _BEST in styles:
            second = " and the second underlined" if _SECOND in styles else ""
            parts.append(f"The best value is in bold{second}.")
        if any(cell.interval for cell in cells):
            parts.append("Brackets hold 95% intervals.")
        if any(cell.value is None for cell in cells):
            parts.append("A dash stands for a value that could not be computed.")
        return " ".join([*map(escaped, parts), *self._marks()])

    def _lead(self) -> str:
        layout, study = self.layout, self.layout.experiment.study
        lead = f"Test results on {layout.paper.names.get(study.dataset, study.dataset)}"
        models = list(dict.fromkeys(row.model for row in self._rows.values()))
        repeated = [layout.model(model) for model in models if layout.has_several_seeds(model)]
        if not repeated:
            return f"{lead}."
        whose = "" if len(repeated) == len(models) else f" for {listed(repeated)}"
        return f"{lead}, as means over {len(study.seeds)} seeds{whose}."

    def _lengths(self) -> list[str]:
        """The length of the lists in the columns whose heading does not give it."""
        suite, by_length = self.layout.experiment.metrics, defaultdict(list)
        for metric in self._columns:
            if "@" not in (heading := self.layout.metric(metric)):
                by_length[suite.k(metric)].append(heading)
        if list(by_length) == [suite.study.top_k]:
            return [f"Lists have up to {suite.study.top_k} items unless a column says otherwise."]
        return [
            f"For {listed(names)}, lists have up to {k} items." for k, names in by_length.items()
        ]

    def _histories(self) -> list[str]:
        experiment = self.layout.experiment
        has_choice = [len(experiment.histories_of(row.model)) > 1 for row in self._rows.values()]
        if not any(has_choice):
            return []
        rows = "Each row" if all(has_choice) else "Each row with several histories"
        split = "validation" if experiment.protocol.has_cutoff else "test"
        criterion = self.layout.metric_in_sentence(outline_of(experiment).criterion)
        return [f"{rows} is at its best history by {split} {criterion}."]

    def _marks(self) -> list[str]:
        """In LaTeX, what the marks mean and which values had no test."""
        tested = {
            metric: cells
            for metric, cells in self._columns.items()
            if any(cell.pairs for cell in cells)
        }
        if not tested:
            return []
        cells = [cell for column in tested.values() for cell in column]
        pairs = {cell.pairs for cell in cells if cell.pairs}
        marks = (
            f"${_BETTER}$ and ${_WORSE}$ mark a value significantly better and worse than "
            f"that of {escaped(self._against.name)}"
            if self._against
            else f"${_WORSE}$ marks a value significantly worse than the best"
        )
        count = f"up to {max(pairs)}" if len(pairs) > 1 else str(max(pairs))
        corrected = "" if pairs == {1} else f", Holm-corrected over {count} pairs of settings"
        parts = [f"{marks} (paired $t$-test over users, $p < {ALPHA}${corrected})."]
        if untested := [self.layout.metric(name) for name in self._columns if name not in tested]:
            parts.append(f"There is no such test for {escaped(listed(untested))}.")
        if skipped := sum(cell.is_untested for cell in cells):
            parts.append(f"The test was not run for {skipped} of the values without a mark.")
        return parts

    def latex(self, name: str) -> str:
        labels, metrics = self._labels(), list(self._columns)
        header = [
            escaped(self.layout.metric(one))
            + (r"\,$\downarrow$" if self._is_lower_better(one) else r"\,$\uparrow$")
            for one in metrics
        ]
        values = ([cell.latex for cell in column] for column in self._columns.values())
        columns = [*labels.values(), *values]
        rows, lines = list(self._rows.values()), []
        for place, cells in enumerate(zip(*columns, strict=True)):
            if place and _starts_a_group(rows[place - 1], rows[place]):
                lines.append(r"\addlinespace")
            lines.append(" & ".join(cells) + r" \\")
        body = [
            r"\small\setlength{\tabcolsep}{5pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * len(labels)}{'c' * len(metrics)}}}",
            *(r"\toprule", " & ".join([*labels, *header]) + r" \\", r"\midrule"),
            *lines,
            *(r"\bottomrule", r"\end{tabular}}"),
        ]
        return floated("table", name, self.settings, self._caption(), body)


def _starts_a_group(above: Row, row: Row) -> bool:
    return above.model != row.model and not (above.is_plain and row.is_plain)
