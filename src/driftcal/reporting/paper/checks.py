"""Refusing a key `paper` that names what its studies do not have, before any job starts."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from driftcal.config.paper import Exhibit, Paper, PaperFigure, PaperTable, Rows
from driftcal.config.segments import THIRDS, THIRDS_BY, segment_name
from driftcal.errors import DriftcalError, at, suggest
from driftcal.reporting.paper.layout import HISTORY, SEGMENT, Layout


class PaperChecks:
    """In a comparison, it is enough that one of the studies has what the paper names."""

    def __init__(self, layouts: Sequence[Layout]) -> None:
        self.layouts = layouts
        experiments = [layout.experiment for layout in layouts]
        self.datasets = {experiment.study.dataset for experiment in experiments}
        self.models = {model for experiment in experiments for model in experiment.study.models}
        self.rerankers = {"none"}.union(*(experiment.study.rerankers for experiment in experiments))
        self.metrics = {name for experiment in experiments for name in experiment.metrics.metrics}
        self.histories = {
            history.name for experiment in experiments for _, history in experiment.systems
        }
        self.groupings = {name for experiment in experiments for name in experiment.groupings}
        self.links = [
            link
            for experiment in experiments
            for model in experiment.study.models
            for reranking in experiment.rerankings(model)
            for link in reranking.chain
        ]
        self.settings = {key for link in self.links for key in link.settings} - {"after"}

    def check(self, paper: Paper, study_names: Iterable[str] = ()) -> None:
        labels = {*self.datasets, *study_names, *self.models, *self.metrics, *self.settings}
        labels |= {link.label for link in self.links} | self.rerankers
        _require([name for name in paper.names if not self._is_segment(name)], labels, "label")
        for name, table in paper.tables.items():
            with at(f"tables.{name}"):
                self._check_table(table)
        for name, figure in paper.figures.items():
            with at(f"figures.{name}"):
                self._check_figure(figure)

    def _is_segment(self, name: str) -> bool:
        """The values in a user's file are not known yet, so any name of that form will do."""
        for grouping in self.groupings:
            if grouping in THIRDS_BY:
                if name in [segment_name(grouping, third) for third in THIRDS]:
                    return True
            elif name.startswith(segment_name(grouping, "")):
                return True
        return name == "all"

    def _check_exhibit(self, exhibit: Exhibit) -> None:
        for selection in exhibit.rows:
            self._check_selection(selection, exhibit)
        if exhibit.choose:
            for layout in self.layouts:  # Each study chooses for itself, so each needs the metric.
                _require([exhibit.choose.metric], layout.experiment.metrics.metrics, "metric")
        _require(exhibit.histories, self.histories, "history")
        not_single = [name for name in exhibit.segments if not self._is_segment(name)]
        _require(not_single, {"all", *self.groupings}, "segment or grouping")

    def _check_selection(self, selection: Rows, exhibit: Exhibit) -> None:
        _require(selection.model, self.models, "model")
        _require(selection.reranker, self.rerankers, "re-ranker")
        unnamed = selection.model_copy(update={"name": None})
        count = max(
            len({(row.model, row.reranker, row.name) for row in layout.select(unnamed, exhibit)})
            for layout in self.layouts
        )
        if count == 0:
            raise DriftcalError(
                f"the study has no setting like {selection.model_dump(exclude_none=True)}"
            )
        if selection.name and count > 1:
            raise DriftcalError(f"the name '{selection.name}' would stand for {count} settings")

    def _check_table(self, table: PaperTable) -> None:
        self._check_exhibit(table)
        _require(table.metrics, self.metrics, "metric")
        if table.against_history:
            _require([table.against_history], self.histories, "history")
        if table.against:
            self._check_selection(table.against, table)
        for layout in self.layouts:
            if table.against and len(layout.select(table.against, table)) > 1:
                raise DriftcalError("against must name one setting")
            counts = Counter((row.model, row.reranker, row.name) for row in layout.rows(table))
            for (_, _, name), count in counts.items():
                if count > 1:
                    raise DriftcalError(f"two rows would be called '{name}'. Give one a name")

    def _check_figure(self, figure: PaperFigure) -> None:
        self._check_exhibit(figure)
        _require(figure.panels, self.metrics, "metric")
        _require(figure.labels, {*figure.panels, *filter(None, [figure.x])}, "axis")
        is_against_metric = figure.x in self.metrics
        if figure.along and not is_against_metric:
            raise DriftcalError("along needs a metric as x")
        if figure.x == HISTORY:
            if not all(layout.experiment.study.windows for layout in self.layouts):
                raise DriftcalError("x: history needs a study with windows")
        elif figure.x and is_against_metric:
            for layout in self.layouts:
                _require([figure.x], layout.experiment.metrics.metrics, "x")
            if figure.along:
                self._check_swept_setting(figure, "along", figure.along)
        elif figure.x and figure.x != SEGMENT:
            _require([figure.x], {HISTORY, SEGMENT, "weight", *self.metrics, *self.settings}, "x")
            self._check_swept_setting(figure, "x", figure.x)

    def _check_swept_setting(self, figure: PaperFigure, key: str, setting: str) -> None:
        rows = [row for layout in self.layouts for row in layout.rows(figure)]
        if not any(setting in row.rerankings[0].settings for row in rows):
            raise DriftcalError(
                f"{key}: {setting} needs rows with a re-ranker that has that setting"
            )


def _require(names: Iterable[str], valid: Collection[str], noun: str) -> None:
    for name in names:
        if name not in valid:
            raise DriftcalError(f"no {noun} '{name}'. {suggest(name, valid)}")
