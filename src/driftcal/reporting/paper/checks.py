"""Refusing a key `paper` that names what its studies do not have, before any job starts."""

from collections import Counter
from collections.abc import Iterator

from driftcal.config.paper import Exhibit, Paper, PaperFigure, PaperTable, Rows
from driftcal.config.segments import THIRDS, THIRDS_BY, segment_name
from driftcal.errors import DriftcalError, at, require_known
from driftcal.evaluation.experiment import Experiment
from driftcal.metrics.calibration import CategoryMetric
from driftcal.reporting.paper.layout import HISTORY, SEGMENT, WEIGHT, Layout


def check_paper(paper: Paper, layouts: dict[str, Layout]) -> None:
    """`layouts` has a comparison's studies by name, or else one study under an empty name."""
    known = _Names(layouts)
    labels = known.datasets | known.models | known.rerankers | known.metrics | known.settings
    labels |= known.chained_rerankers | set(filter(None, layouts))
    require_known([name for name in paper.names if not known.is_segment(name)], labels, "label")
    for name, table in paper.tables.items():
        with at(f"tables.{name}"):
            _ExhibitChecks(table, layouts).check_table(table)
    for name, figure in paper.figures.items():
        with at(f"figures.{name}"):
            _ExhibitChecks(figure, layouts).check_figure(figure)


class _Names:
    """All that at least one of the studies has."""

    def __init__(self, layouts: dict[str, Layout]) -> None:
        experiments = [layout.experiment for layout in layouts.values()]
        self.datasets = {experiment.study.dataset for experiment in experiments}
        self.models = {model for experiment in experiments for model in experiment.study.models}
        self.rerankers = {"none"}.union(*(experiment.study.rerankers for experiment in experiments))
        self.metrics = {name for experiment in experiments for name in experiment.metrics.metrics}
        self.histories = {
            history.name for experiment in experiments for _, history in experiment.systems
        }
        self.groupings = {name for experiment in experiments for name in experiment.groupings}
        of_all_chains = [
            link
            for experiment in experiments
            for model in experiment.study.models
            for reranking in experiment.rerankings(model)
            for link in reranking.chain
        ]
        self.chained_rerankers = {reranking.label for reranking in of_all_chains}
        self.settings = {key for reranking in of_all_chains for key in reranking.settings}

    def is_segment(self, name: str) -> bool:
        """The values in a user's file are not known yet, so any name of that form will do."""
        for grouping in self.groupings:
            if grouping in THIRDS_BY:
                if name in [segment_name(grouping, third) for third in THIRDS]:
                    return True
            elif name.startswith(segment_name(grouping, "")):
                return True
        return name == "all"


class _ExhibitChecks:
    """In a comparison, it is mostly enough that one of the studies has what an exhibit names."""

    def __init__(self, exhibit: Exhibit, layouts: dict[str, Layout]) -> None:
        if exhibit.studies and "" in layouts:
            raise DriftcalError("studies has a meaning only in the paper of a comparison")
        require_known(exhibit.studies, layouts, "study")
        self.exhibit = exhibit
        self.layouts = {name: layout for name, layout in layouts.items() if exhibit.selects(name)}
        self.known = _Names(self.layouts)

    def check_table(self, table: PaperTable) -> None:
        self._check_shared_keys()
        if table.against_history:
            require_known([table.against_history], self.known.histories, "history")
        if table.against:
            self._check_selection(table.against)
        for layout in self.layouts.values():
            if table.against and len(layout.select(table.against, table)) > 1:
                raise DriftcalError("against must name one setting")
            counts = Counter((row.model, row.reranker, row.name) for row in layout.rows(table))
            for (_, _, name), count in counts.items():
                if count > 1:
                    raise DriftcalError(f"two rows would be called '{name}'. Give one a name")

    def check_figure(self, figure: PaperFigure) -> None:
        self._check_shared_keys()
        known, x = self.known, figure.x
        require_known(figure.labels, {*figure.panels, *filter(None, [x])}, "axis")
        if figure.along and x not in known.metrics:
            raise DriftcalError("along needs a metric as x")
        if x is None or x == SEGMENT:
            return
        require_known([x], {HISTORY, SEGMENT, WEIGHT, *known.metrics, *known.settings}, "x")
        if x == HISTORY:
            for name, experiment in self._experiments():
                if not experiment.study.windows:
                    raise _lacking(name, "x: history needs a study with windows")
        elif x in known.metrics:
            self._require_in_every_study("x", x)
            if figure.along:
                self._check_swept_setting("along", figure.along)
        else:
            self._check_swept_setting("x", x)

    def _experiments(self) -> Iterator[tuple[str, Experiment]]:
        return ((name, layout.experiment) for name, layout in self.layouts.items())

    def _check_shared_keys(self) -> None:
        exhibit, known = self.exhibit, self.known
        require_known(exhibit.named_metrics, known.metrics, "metric")
        for selection in exhibit.rows:
            self._check_selection(selection)
        if exhibit.choose:
            self._check_choice(exhibit.choose.metric)
        require_known(exhibit.histories, known.histories, "history")
        not_single = [name for name in exhibit.segments if not known.is_segment(name)]
        require_known(not_single, {"all", *known.groupings}, "segment or grouping")

    def _check_selection(self, selection: Rows) -> None:
        require_known(selection.model, self.known.models, "model")
        require_known(selection.reranker, self.known.rerankers, "re-ranker")
        # With the user's name, all matches would be called alike and could not be counted.
        unnamed = selection.model_copy(update={"name": None})
        count = 0
        for layout in self.layouts.values():
            rows = layout.select(unnamed, self.exhibit)
            count = max(count, len({(row.model, row.reranker, row.name) for row in rows}))
        if count == 0:
            is_sampled = any(
                grid.is_sampled and label in selection.reranker
                for _, experiment in self._experiments()
                for label, grid in experiment.study.rerankers.items()
            )
            among = " among those that sample has drawn" if is_sampled else ""
            raise DriftcalError(
                f"the study has no setting like {selection.model_dump(exclude_none=True)}{among}"
            )
        if selection.name and count > 1:
            raise DriftcalError(f"the name '{selection.name}' would stand for {count} settings")

    def _check_choice(self, metric: str) -> None:
        require_known([metric], self.known.metrics, "metric")
        self._require_in_every_study("choose", metric)
        for _, experiment in self._experiments():
            measure = experiment.metrics[metric]
            if experiment.protocol.has_cutoff or not isinstance(measure, CategoryMetric):
                continue
            if measure.options.target in (None, "window"):  # None stands for window here.
                raise DriftcalError(
                    f"choose: under protocol: {experiment.study.protocol}, the target of {metric} "
                    "includes the test items, so a choice by it would see the test. Choose by a "
                    "metric with target: past, as in metrics: {steck: {type: miscalibration, "
                    "target: past}}"
                )

    def _require_in_every_study(self, key: str, metric: str) -> None:
        for name, experiment in self._experiments():
            if metric not in experiment.metrics:
                raise _lacking(name, f"{key}: {metric} needs that metric in every study")

    def _check_swept_setting(self, key: str, setting: str) -> None:
        rows = [row for layout in self.layouts.values() for row in layout.rows(self.exhibit)]
        if not any(setting in row.rerankings[0].settings for row in rows):
            raise DriftcalError(
                f"{key}: {setting} needs rows with a re-ranker that has that setting"
            )


def _lacking(study: str, problem: str) -> DriftcalError:
    """Return the error. In a comparison, it names the study and says how to leave that out."""
    if not study:
        return DriftcalError(problem)
    return DriftcalError(f"{problem}, and {study} has none. List the others under the key studies")
