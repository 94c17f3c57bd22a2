"""What a paper's figure draws for one dataset and segment: its rows, with their estimates."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import polars as pl

from driftcal.config.paper import PaperFigure, Rows
from driftcal.protocols.histories.base import History
from driftcal.reporting.paper.layout import WEIGHT, Row
from driftcal.reporting.paper.study import PaperStudy
from driftcal.reporting.tables.result_tables import ESTIMATE

#: The columns that the plots read.
_COLUMNS: dict[str, Any] = {
    "history": pl.String,
    "length": pl.Float64,
    "reranker": pl.String,
    "segment": pl.String,
    "metric": pl.String,
    **ESTIMATE,
}


class Sweep(NamedTuple):
    """The rows of one line, which differ in nothing but one setting, in the order of its values."""

    rows: list[Row]
    setting: str | None

    @property
    def has_setting(self) -> bool:
        return self.setting in self.rows[0].rerankings[0].settings

    @property
    def starts_at_plain(self) -> bool:
        """A line with no weight of 0 starts at its model alone, unless it is of a chain."""
        rerankings = [row.rerankings[0] for row in self.rows]
        return self.setting == WEIGHT and all(
            reranking.reranker_key.weight and not reranking.after for reranking in rerankings
        )

    @property
    def values(self) -> list[Any]:
        """The setting's value at each point of the line."""
        values = [row.rerankings[0].settings.get(self.setting or "") for row in self.rows]
        return [0, *values] if self.starts_at_plain else values


@dataclass
class Facet:
    study: PaperStudy
    segment: str
    options: PaperFigure

    @cached_property
    def rows(self) -> list[Row]:
        """The figure's rows, less any whose model lacks the history that the figure asks for."""
        return [row for row in self.study.layout.rows(self.options) if self.histories(row)]

    @property
    def panels(self) -> list[str]:
        return self.study.layout.metrics(self.options)

    def histories(self, row: Row) -> list[History]:
        return self.study.layout.histories(row.model, self.options.histories)

    def axis_label(self, metric: str) -> str:
        arrow = "↓" if self.study.experiment.metrics[metric].lower_is_better else "↑"
        usual = f"{self.study.layout.metric_name(metric, with_unit=True)} {arrow}"
        return self.options.labels.get(metric, usual)

    @cached_property
    def sweeps(self) -> list[Sweep]:
        """The figure's lines. A row that lacks the swept setting is a line by itself."""
        setting = self.study.layout.swept_setting(self.options)
        lines = defaultdict(list)
        for row in self.rows:
            lines[row.model, row.reranker, row.name].append(row)

        def order(row: Row) -> tuple[bool, float]:
            """Numbers come first, by size. Other values keep their order."""
            value: Any = row.rerankings[0].settings.get(setting or "")
            return (False, float(value)) if isinstance(value, Real) else (True, 0)

        return [Sweep(sorted(rows, key=order), setting) for rows in lines.values()]

    def estimates(self, row: Row, history: History | None = None) -> pl.DataFrame:
        """Return a row for each metric. Without a history, it is the figure's or else the best."""
        study, options = self.study, self.options
        if history is None and options.histories:
            history = self.histories(row)[0]
        settings = study.settings(row, history, options)
        kind, length = (history.kind, history.length) if history else (None, None)
        metrics = self.panels
        if options.x and options.x in study.experiment.metrics.metrics:
            metrics.append(options.x)
        estimates = study.test_periods(options).estimates(
            [settings], list(dict.fromkeys(metrics)), self.segment
        )
        records = [
            (kind, length, row.reranker, self.segment, metric, *estimate)
            for metric, [estimate] in estimates.items()
        ]
        return pl.DataFrame(records, _COLUMNS, orient="row")

    def by_history(self, row: Row) -> pl.DataFrame:
        return pl.concat([self.estimates(row, history) for history in self.histories(row)])

    def by_segment(self, row: Row, segments: list[str]) -> pl.DataFrame:
        parts = [replace(self, segment=segment).estimates(row) for segment in segments]
        return pl.concat([pl.DataFrame(schema=_COLUMNS), *parts])

    def along(self, sweep: Sweep) -> pl.DataFrame:
        """Return the estimates at each of the sweep's `values`, whose place is the column point."""
        rows = sweep.rows
        if sweep.starts_at_plain:
            rows = self.study.layout.select(Rows(model=[rows[0].model]), self.options) + rows
        return pl.concat(
            self.estimates(row).with_columns(point=point) for point, row in enumerate(rows)
        )
