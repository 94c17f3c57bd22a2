"""A table of results for print: the best in bold, the second underlined, and marks of tests."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from driftcal.analysis.export import escaped
from driftcal.analysis.significance import SETTINGS
from driftcal.analysis.statistics import ALPHA
from driftcal.analysis.tables import SETTING
from driftcal.analysis.wording import listed
from driftcal.config.paper import PaperTable
from driftcal.paper.latex import floated
from driftcal.paper.layout import Layout, Row

#: The six columns of a setting.
Key = tuple[Any, ...]

_WORSE, _BETTER = r"\dagger", r"\ast"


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
    def _gaps(self) -> dict[tuple[Key, Key, str], float]:
        """The significant differences, from either side."""
        rows = self.significance.filter(pl.col("p_holm") < ALPHA, family=SETTINGS)
        gaps = {}
        for row in rows.iter_rows(named=True):
            a, b = (tuple(row[f"{name}_{side}"] for name in SETTING) for side in "ab")
            gaps[a, b, row["metric"]], gaps[b, a, row["metric"]] = (
                row["difference"],
                -row["difference"],
            )
        return gaps

    def _column(self, metric: str) -> list[str]:
        """Values that print alike share their place."""
        digits, sign = self.settings.digits, -1 if self._is_lower_better(metric) else 1
        found = {key: self._estimates.get((*key, metric), [None] * 3) for key in self._rows}
        means = {key: mean for key, (mean, _, _) in found.items() if mean is not None}
        places = sorted({round(mean, digits) for mean in means.values()}, reverse=sign > 0)
        styles = dict(zip(places, ("textbf", "underline"), strict=False)) if len(means) > 1 else {}
        best = max(means, key=lambda key: sign * means[key], default=())
        rival, cells = self._key(self._against) if self._against else best, []
        for key, (mean, low, high) in found.items():
            cell = "--" if mean is None else self._number(mean)
            if mean is not None and (style := styles.get(round(mean, digits))):
                cell = rf"\{style}{{{cell}}}"
            if gap := self._gaps.get((key, rival, metric)):
                cell += rf"\rlap{{$^{{{_BETTER if sign * gap > 0 else _WORSE}}}$}}"
            if self.settings.intervals and low is not None:
                cell += rf"\enspace{{\scriptsize[{self._number(low)}, {self._number(high)}]}}"
            cells.append(cell)
        return cells

    def _is_lower_better(self, metric: str) -> bool:
        return self.layout.protocol.metrics[metric].lower_is_better

    def _number(self, value: float) -> str:
        return f"{value:z.{self.settings.digits}f}".replace("-", "$-$")

    def _labels(self) -> dict[str, list[str]]:
        protocol = self.layout.protocol
        columns = {"Method": [escaped(row.name) for row in self._rows.values()]}
        if size := protocol.study.size:
            columns["History"] = [
                escaped(protocol.history(kind, length).label(size)) if kind else "--"
                for _, kind, length, *_ in self._rows
            ]
        return columns

    def _caption(self) -> str:
        protocol, paper = self.layout.protocol, self.layout.paper
        study, names = protocol.study, self.layout.metrics(self.settings)
        seeds = f", as means over {len(study.seeds)} seeds" * (len(study.seeds) > 1)
        lead = f"Test results on {paper.names.get(study.dataset, study.dataset)}{seeds}."
        parts = [escaped(self.settings.caption or lead)]
        if any("@" not in self.layout.metric(name) for name in names):
            parts.append(f"Lists have {study.top_k} items unless a column says otherwise.")
        if study.windows:
            split = "validation" if protocol.has_cutoff else "test"
            criterion = escaped(protocol.metrics.in_sentence(protocol.criterion))
            parts.append(f"Each row is at its best history by {split} {criterion}.")
        parts.append("The best value is in bold and the second underlined.")
        parts += [r"Brackets hold 95\% intervals."] * self.settings.intervals
        tests = self.significance.filter(family=SETTINGS)["tests"].max()
        if tests and any(protocol.metrics[name].per_user for name in names):
            marks = (
                f"${_BETTER}$ and ${_WORSE}$ mark a value significantly better and worse than "
                f"that of {escaped(self._against.name)}"
                if self._against
                else f"${_WORSE}$ marks a value significantly worse than the best"
            )
            corrected = f", Holm-corrected over {tests!s} pairs of settings" * (tests != 1)
            parts.append(f"{marks} (paired $t$-test over users, $p < {ALPHA}${corrected}).")
            if untested := [name for name in names if not protocol.metrics[name].per_user]:
                shown = escaped(listed([self.layout.metric(name) for name in untested]))
                parts.append(f"There is no such test for {shown}.")
        return " ".join(parts)

    def latex(self, name: str) -> str:
        labels, metrics = self._labels(), self.layout.metrics(self.settings)
        header = [
            escaped(self.layout.metric(one))
            + (r"\,$\downarrow$" if self._is_lower_better(one) else r"\,$\uparrow$")
            for one in metrics
        ]
        columns = [*labels.values(), *map(self._column, metrics)]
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
