"""A table of results for print: the best in bold, the second underlined, and marks of tests."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from driftcal.config.paper import PaperTable
from driftcal.counting import listed
from driftcal.reporting.latex import escape, float_environment, tabular
from driftcal.reporting.outline import outline_of
from driftcal.reporting.paper.layout import Layout, Row
from driftcal.reporting.tables.significance import SETTINGS
from driftcal.rerankers.rerankings import RerankerKey
from driftcal.stats.series import ALPHA

#: The marks of a significant difference, and the commands for a column's best two values.
_WORSE = r"\dagger"
_BETTER = r"\ast"
_BEST = r"\textbf"
_SECOND = r"\underline"


class SettingKey(NamedTuple):
    """A model with one history and one re-ranker setting, as the study's tables have it."""

    model: str
    history: str | None
    length: float | None
    reranker_key: RerankerKey

    @classmethod
    def of(cls, row: dict[str, Any], side: str = "") -> "SettingKey":
        """Return the key of a table's row. In `significance`, the `side` is _a or _b."""
        reranker_key = RerankerKey(*(row[column + side] for column in RerankerKey._fields))
        return cls(row["model" + side], row["history" + side], row["length" + side], reranker_key)


class PairedTest(NamedTuple):
    """The test of one setting against another."""

    #: Their difference if it is significant, and else 0.
    difference: float
    #: How many pairs Holm's correction ran over.
    pairs: int


@dataclass
class Cell:
    """One value with its marks. The caption is written from the cells."""

    value: str | None = None
    emphasis: str = ""
    mark: str = ""
    interval: str = ""
    #: Its test against the row that the marks compare with.
    test: PairedTest | None = None
    #: Whether it has no such test, although it is not that row.
    is_untested: bool = False

    @property
    def latex(self) -> str:
        if self.value is None:
            return "--"
        text = f"{self.emphasis}{{{self.value}}}" if self.emphasis else self.value
        if self.mark:
            text += rf"\rlap{{$^{{{self.mark}}}$}}"
        if self.interval:
            text += rf"\enspace{{\scriptsize{self.interval}}}"
        return text


@dataclass
class ResultsTable:
    """One table of the key `paper`, made from three of the study's tables."""

    layout: Layout
    options: PaperTable
    summary: pl.DataFrame
    metrics: pl.DataFrame
    significance: pl.DataFrame

    def latex(self, name: str) -> str:
        """Return the table as a float with its caption."""
        labels = self._label_columns()
        header = [*labels, *map(self._heading, self._columns)]
        alignment = "l" * len(labels) + "c" * len(self._columns)
        values = [[cell.latex for cell in column] for column in self._columns.values()]
        lines = list(zip(*labels.values(), *values, strict=True))
        body = [
            r"\small\setlength{\tabcolsep}{5pt}",
            # A table that is wider than its column or its page is scaled down.
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            tabular(alignment, header, self._grouped(lines)) + "}",
        ]
        spans_page = self.options.width == "page"
        return float_environment("table", name, "\n".join(body), self._caption(), spans_page)

    def _label_columns(self) -> dict[str, list[str]]:
        experiment = self.layout.experiment
        columns = {"Method": [escape(row.name) for row in self._rows.values()]}
        if size := experiment.study.window_size:
            columns["History"] = [
                escape(experiment.history(key.history, key.length).label(size))
                if key.history
                else "--"
                for key in self._rows
            ]
        return columns

    def _heading(self, metric: str) -> str:
        is_lower_better = self.layout.experiment.metrics[metric].lower_is_better
        arrow = r"\downarrow" if is_lower_better else r"\uparrow"
        return rf"{escape(self.layout.metric_name(metric))}\,${arrow}$"

    def _grouped(self, lines: list[tuple[str, ...]]) -> list[list[tuple[str, ...]]]:
        """Return the lines in groups. A model that has re-ranked rows is a group by itself."""
        rows = list(self._rows.values())
        groups = [[lines[0]]]
        for above, row, line in zip(rows, rows[1:], lines[1:], strict=False):
            if above.model != row.model and not (above.is_plain and row.is_plain):
                groups.append([])
            groups[-1].append(line)
        return groups

    # What the study's tables say of each row.

    @cached_property
    def _rows(self) -> dict[SettingKey, Row]:
        return {self._at_best_history(row): row for row in self.layout.rows(self.options)}

    @cached_property
    def _against(self) -> Row | None:
        return self.layout.select(self.options.against)[0] if self.options.against else None

    def _at_best_history(self, row: Row) -> SettingKey:
        keys = map(SettingKey.of, self.summary.iter_rows(named=True))
        reranker_key = row.reranking.reranker_key
        return next(
            key for key in keys if key.model == row.model and key.reranker_key == reranker_key
        )

    @cached_property
    def _tests(self) -> dict[tuple[SettingKey, SettingKey, str], PairedTest]:
        """The tests by their two settings, in either order, and their metric."""
        tests = {}
        for row in self.significance.filter(family=SETTINGS).iter_rows(named=True):
            first, second = SettingKey.of(row, "_a"), SettingKey.of(row, "_b")
            difference = row["difference"] if row["p_holm"] < ALPHA else 0
            tests[first, second, row["metric"]] = PairedTest(difference, row["tests"])
            tests[second, first, row["metric"]] = PairedTest(-difference, row["tests"])
        return tests

    # The cells.

    @cached_property
    def _columns(self) -> dict[str, list[Cell]]:
        return {metric: self._column(metric) for metric in self.layout.columns(self.options)}

    def _column(self, metric: str) -> list[Cell]:
        measured = self.metrics.filter(segment="all", metric=metric).drop_nulls("mean")
        estimates = {SettingKey.of(row): row for row in measured.iter_rows(named=True)}
        means = {key: estimates[key]["mean"] for key in self._rows if key in estimates}
        if not means:
            return [Cell() for _ in self._rows]
        sign = -1 if self.layout.experiment.metrics[metric].lower_is_better else 1
        emphases = self._emphases(means, sign)
        if self._against:
            reference = self._at_best_history(self._against)
        else:
            reference = max(means, key=lambda key: sign * means[key])
        cells = []
        for key in self._rows:
            if key not in means:
                cells.append(Cell())
                continue
            test = self._tests.get((key, reference, metric))
            cell = Cell(
                value=self._number(means[key]),
                emphasis=emphases.get(key, ""),
                mark=self._mark(sign * test.difference) if test else "",
                interval=self._interval(estimates[key]),
                test=test,
                is_untested=test is None and key != reference,
            )
            cells.append(cell)
        return cells

    def _emphases(self, means: dict[SettingKey, float], sign: int) -> dict[SettingKey, str]:
        """Return the command for the best and the second. Values that print alike share it."""
        if len(means) < 2:
            return {}
        printed = {key: round(mean, self.options.digits) for key, mean in means.items()}
        best_first = sorted(set(printed.values()), reverse=sign > 0)
        commands = dict(zip(best_first, (_BEST, _SECOND), strict=False))
        return {key: commands.get(value, "") for key, value in printed.items()}

    def _mark(self, significant_gain: float) -> str:
        if significant_gain < 0:
            return _WORSE
        # On their common users a row can beat the column's best, for which there is no mark.
        return _BETTER if significant_gain > 0 and self._against else ""

    def _interval(self, estimate: dict[str, Any]) -> str:
        if not self.options.intervals or estimate["ci_low"] is None:
            return ""
        return f"[{self._number(estimate['ci_low'])}, {self._number(estimate['ci_high'])}]"

    def _number(self, value: float) -> str:
        return f"{value:z.{self.options.digits}f}".replace("-", "$-$")

    # The caption.

    def _caption(self) -> str:
        """Return a caption that explains what the table shows, and nothing that it does not."""
        cells = [cell for column in self._columns.values() for cell in column]
        emphases = {cell.emphasis for cell in cells}
        sentences = [
            self.options.caption or self._first_sentence(),
            *self._about_list_lengths(),
            *self._about_histories(),
        ]
        if _BEST in emphases:
            second = " and the second underlined" if _SECOND in emphases else ""
            sentences.append(f"The best value is in bold{second}.")
        if any(cell.interval for cell in cells):
            sentences.append("Brackets hold 95% intervals.")
        if any(cell.value is None for cell in cells):
            sentences.append("A dash stands for a value that could not be computed.")
        return " ".join([*map(escape, sentences), *self._about_tests()])

    def _first_sentence(self) -> str:
        layout = self.layout
        results = f"Test results on {layout.dataset_name}"
        models = list(dict.fromkeys(row.model for row in self._rows.values()))
        averaged = [layout.model_name(model) for model in models if layout.has_several_seeds(model)]
        if not averaged:
            return f"{results}."
        whose = "" if len(averaged) == len(models) else f" for {listed(averaged)}"
        return f"{results}, as means over {len(layout.experiment.study.seeds)} seeds{whose}."

    def _about_list_lengths(self) -> list[str]:
        """Return the length of the lists in the columns whose heading does not give it."""
        experiment = self.layout.experiment
        headings_by_length = defaultdict(list)
        for metric in self._columns:
            heading = self.layout.metric_name(metric)
            if "@" not in heading:
                headings_by_length[experiment.metrics.k(metric)].append(heading)
        top_k = experiment.study.top_k
        if list(headings_by_length) == [top_k]:
            return [f"Lists have up to {top_k} items unless a column says otherwise."]
        return [
            f"For {listed(headings)}, lists have up to {length} items."
            for length, headings in headings_by_length.items()
        ]

    def _about_histories(self) -> list[str]:
        experiment = self.layout.experiment
        has_choice = [len(experiment.histories_of(row.model)) > 1 for row in self._rows.values()]
        if not any(has_choice):
            return []
        rows = "Each row" if all(has_choice) else "Each row with several histories"
        split = "validation" if experiment.protocol.has_cutoff else "test"
        criterion = self.layout.metric_in_sentence(outline_of(experiment).criterion)
        return [f"{rows} is at its best history by {split} {criterion}."]

    def _about_tests(self) -> list[str]:
        """Return, in LaTeX, what the marks mean and which values had no test."""
        tested_cells: list[Cell] = []
        untested_columns = []
        for metric, column in self._columns.items():
            if any(cell.test for cell in column):
                tested_cells += column
            else:
                untested_columns.append(self.layout.metric_name(metric))
        if not tested_cells:
            return []
        if self._against:
            meaning = (
                f"${_BETTER}$ and ${_WORSE}$ mark a value significantly better and worse than "
                f"that of {escape(self._against.name)}"
            )
        else:
            meaning = f"${_WORSE}$ marks a value significantly worse than the best"
        pairs = {cell.test.pairs for cell in tested_cells if cell.test}
        count = f"up to {max(pairs)}" if len(pairs) > 1 else str(max(pairs))
        corrected = "" if pairs == {1} else f", Holm-corrected over {count} pairs of settings"
        sentences = [f"{meaning} (paired $t$-test over users, $p < {ALPHA}${corrected})."]
        if untested_columns:
            sentences.append(f"There is no such test for {escape(listed(untested_columns))}.")
        if untested := sum(cell.is_untested for cell in tested_cells):
            sentences.append(f"The test was not run for {untested} of the values without a mark.")
        return sentences
