"""Which settings a paper's table or figure shows, and what they are called there.

Snakemake imports this module to plan a run, so it imports neither polars nor matplotlib.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from driftcal.components import Registry
from driftcal.config.paper import Exhibit, Paper, PaperFigure, PaperTable, Rows
from driftcal.errors import DriftcalError, suggest
from driftcal.evaluation.experiment import MODELS_AND_LISTS, Experiment
from driftcal.models.loading import build
from driftcal.rerankers.registry import RERANKERS
from driftcal.rerankers.rerankings import PLAIN, Reranking, spelled

#: What a figure's `x` may be, besides a metric.
HISTORY = "history"
WEIGHT = "weight"
#: The columns of a table that names none. The study's further metrics follow them.
_USUAL_COLUMNS = ("ndcg", "recall", "miscalibration", "evenness")


class Row(NamedTuple):
    """A model with one re-ranker setting, under its name in the paper."""

    model: str
    reranking: Reranking
    name: str

    @property
    def is_plain(self) -> bool:
        return self.reranking.reranker_key == PLAIN


@dataclass
class Layout:
    """A study's key `paper`, applied to its models, re-rankers and metrics."""

    experiment: Experiment

    @property
    def paper(self) -> Paper:
        return self.experiment.study.paper or Paper()

    @property
    def files(self) -> list[str]:
        """The names of the files in the study's folder `paper`."""
        tables = [f"table_{name}.tex" for name in self.paper.tables]
        figures = [f"figure_{name}.tex" for name in self.paper.figures]
        return [*tables, *figures, "methods.tex", "references.bib", "preview.tex"]

    # Names.

    @property
    def dataset_name(self) -> str:
        label = self.experiment.study.dataset
        return self.paper.names.get(label, label)

    def model_name(self, label: str) -> str:
        return self._method_name(label, self.experiment.study.models[label].type, MODELS_AND_LISTS)

    def reranker_name(self, reranking: Reranking) -> str:
        """Return its name. The last of a chain goes by its type, unless `names` has its label."""
        is_named = reranking.label in self.paper.names or not reranking.after
        label = reranking.label if is_named else reranking.bare_type
        return self._method_name(label, reranking.type, RERANKERS)

    def _method_name(self, label: str, method_type: str, registry: Registry) -> str:
        """Return the user's label, or the method's title where the label only repeats its type."""
        if label in self.paper.names:
            return self.paper.names[label]
        class_name = method_type.rpartition(":")[2]
        if label.lower() != class_name.lower():
            return label.replace("_", " ")
        if method_type in registry.built_in:
            return registry.load(method_type).title or label
        return class_name

    def metric_name(self, metric: str, with_unit: bool = False) -> str:
        if users_name := self.paper.names.get(metric):
            return users_name
        without_cutoff, at_sign, cutoff = metric.partition("@")
        if users_name := self.paper.names.get(without_cutoff):
            return users_name + at_sign + cutoff
        suite = self.experiment.metrics
        return suite.axis_label(metric) if with_unit else suite.label(metric)

    def metric_in_sentence(self, metric: str) -> str:
        """Return its name, in lower case if that is a common noun and not one from `names`."""
        if metric in self.paper.names or metric.partition("@")[0] in self.paper.names:
            return self.metric_name(metric)
        return self.experiment.metrics.in_sentence(metric)

    def setting_name(self, model: str, reranking: Reranking, without: str = "") -> str:
        """Return a name such as 'EASE + TWRA (weight 0.3)', with the settings that vary.

        The setting `without` of the last re-ranker is left out.
        """
        parts = [self.model_name(model)]
        if reranking.reranker_key == PLAIN:
            return parts[0]
        for link in reranking.chain:
            varied = ", ".join(
                f"{key.replace('_', ' ')} {spelled(value)}"
                for key, value in link.varied.items()
                if not (key == without and link is reranking)
            )
            name = self.reranker_name(link)
            parts.append(f"{name} ({varied})" if varied else name)
        return " + ".join(parts)

    # What a table or a figure shows.

    def rows(self, exhibit: Exhibit) -> list[Row]:
        """Return the rows of a table or a figure, in the order of the config and each once."""
        study = self.experiment.study
        everything = Rows(model=list(study.models), reranker=["none", *study.rerankers])
        rows = {}
        for selection in exhibit.rows or [everything]:
            for row in self.select(selection):
                rows[row.model, row.reranking.reranker_key] = row
        return list(rows.values())

    def select(self, selection: Rows) -> list[Row]:
        """Return the rows that one entry of `rows` or `against` stands for."""
        study = self.experiment.study
        _require(selection.model, study.models, "model")
        _require(selection.reranker, ["none", *study.rerankers], "re-ranker")
        rows = [
            Row(model, reranking, selection.name or self.setting_name(model, reranking))
            for model in selection.model
            for label in selection.reranker
            for reranking in self.experiment.rerankings(model)
            if reranking.label == label and _has_settings(reranking, selection)
        ]
        if not rows:
            raise DriftcalError(
                f"the study has no setting like {selection.model_dump(exclude_none=True)}"
            )
        if selection.name and len(rows) > 1:
            raise DriftcalError(f"the name '{selection.name}' would stand for {len(rows)} settings")
        return rows

    def columns(self, table: PaperTable) -> list[str]:
        """Return the metrics of a table, each once."""
        usual = (*_USUAL_COLUMNS, *self.experiment.study.metrics)
        metrics = table.metrics or [name for name in usual if name in self.experiment.metrics]
        return list(dict.fromkeys(metrics))

    def width_in_inches(self, exhibit: Exhibit) -> float:
        return self.paper.column_width if exhibit.width == "column" else self.paper.page_width

    def has_several_seeds(self, model: str) -> bool:
        """Return whether the model's results are means over seeds."""
        study = self.experiment.study
        if len(study.seeds) == 1:
            return False
        if not self.experiment.protocol.has_cutoff:
            return True
        # With a cut-off, seeds change no split, so they matter only to a stochastic model.
        grid = study.models[model]
        return not grid.is_outside_lists and any(
            build(grid.type, point).stochastic for point in grid.points
        )


def _has_settings(reranking: Reranking, selection: Rows) -> bool:
    """Return whether each setting that the selection names has its value, or one of its values."""
    for key, wanted in (selection.model_extra or {}).items():
        value = reranking.settings.get(key)
        if value != wanted and not (isinstance(wanted, list) and value in wanted):
            return False
    return True


def check(experiment: Experiment) -> None:
    """Raise an error if the key `paper` names something that the study does not have."""
    paper = experiment.study.paper
    if not paper:
        return
    layout = Layout(experiment)
    _require(paper.names, _labels(experiment), "label")
    for table in paper.tables.values():
        _check_table(layout, table)
    for figure in paper.figures.values():
        _check_figure(layout, figure)


def _labels(experiment: Experiment) -> set[str]:
    """Return all that `names` may rename."""
    study = experiment.study
    labels = {study.dataset, *study.models, *study.rerankers, *experiment.metrics.metrics}
    for model in study.models:
        for reranking in experiment.rerankings(model):
            labels.update(link.label for link in reranking.chain)
    return labels


def _check_table(layout: Layout, table: PaperTable) -> None:
    _require(table.metrics, list(layout.experiment.metrics.metrics), "metric")
    layout.rows(table)  # It raises an error for a row that matches no setting.
    if table.against and len(layout.select(table.against)) > 1:
        raise DriftcalError("against must name one setting")


def _check_figure(layout: Layout, figure: PaperFigure) -> None:
    metrics = list(layout.experiment.metrics.metrics)
    _require(figure.panels, metrics, "metric")
    if figure.x:
        _require([figure.x], [HISTORY, WEIGHT, *metrics], "x")
    rows = layout.rows(figure)
    if figure.x == HISTORY and not layout.experiment.study.windows:
        raise DriftcalError("x: history needs a study with windows")
    if figure.x == WEIGHT and all(row.reranking.reranker_key.weight is None for row in rows):
        raise DriftcalError("x: weight needs rows with a re-ranker that has a weight")


def _require(names: Iterable[str], valid: Collection[str], noun: str) -> None:
    for name in names:
        if name not in valid:
            raise DriftcalError(f"no {noun} '{name}'. {suggest(name, valid)}")
