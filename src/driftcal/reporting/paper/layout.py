"""Which settings a paper's table or figure shows, and what they are called there.

Snakemake imports this module to plan a run, so it imports neither polars nor matplotlib.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from driftcal.components import Registry
from driftcal.config.paper import Exhibit, Paper, PaperFigure, Rows
from driftcal.evaluation.experiment import MODELS_AND_LISTS, Experiment
from driftcal.models.loading import build
from driftcal.protocols.histories.base import History
from driftcal.rerankers.registry import RERANKERS
from driftcal.rerankers.rerankings import PLAIN, Reranking, spelled

#: What a figure's `x` may be, besides a metric or a re-ranker's setting.
HISTORY = "history"
SEGMENT = "segment"
#: The setting that a line follows by default. At 0 it usually leaves the model's lists as they are.
WEIGHT = "weight"
#: The columns of a table that names none. The study's further metrics follow them.
_USUAL_COLUMNS = ("ndcg", "recall", "miscalibration", "evenness")


class Row(NamedTuple):
    """A model with a re-ranker, under its name in the paper."""

    model: str
    #: One setting of the re-ranker or, under `choose`, those that validation chooses among.
    rerankings: list[Reranking]
    #: Its whole name, such as 'EASE + TWRA (weight 0.3)', and the re-ranker's part of that.
    name: str
    reranker_name: str

    @property
    def reranker(self) -> str:
        """The re-ranker's label, which is none for a plain model."""
        return self.rerankings[0].label

    @property
    def is_plain(self) -> bool:
        return self.rerankings[0].reranker_key == PLAIN

    @property
    def key(self) -> tuple[Any, ...]:
        """What it stands for within its study, whatever its name."""
        return self.model, *(reranking.reranker_key for reranking in self.rerankings)


@dataclass
class Layout:
    """The key `paper`, applied to one study's models, re-rankers and metrics."""

    experiment: Experiment

    @property
    def paper(self) -> Paper:
        return self.experiment.study.paper or Paper()

    @property
    def files(self) -> list[str]:
        """The names of the files in the folder `paper`."""
        tables = [f"table_{name}.{kind}" for name in self.paper.tables for kind in ("tex", "csv")]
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

    def setting_name(self, setting: str) -> str:
        """Return the name of one of a re-ranker's settings, such as 'half life'."""
        return self.paper.names.get(setting, setting.replace("_", " "))

    def segment_name(self, segment: str) -> str:
        return self.paper.names.get(segment, "All users" if segment == "all" else segment)

    def history_name(self, history: History) -> str:
        return history.label(self.experiment.study.window_size)

    def _chain_name(self, rerankings: list[Reranking], without: str | None) -> str:
        """Return a name such as 'TWRA (weight 0.3)', with the varied settings that all share.

        The setting `without` of the last re-ranker is left out.
        """
        parts = []
        for links in zip(*(reranking.chain for reranking in rerankings), strict=True):
            first = links[0]
            shared = ", ".join(
                f"{self.setting_name(key)} {spelled(value)}"
                for key, value in first.varied.items()
                if all(link.varied[key] == value for link in links)
                and not (key == without and first is rerankings[0])
            )
            name = self.reranker_name(first)
            parts.append(f"{name} ({shared})" if shared else name)
        return " + ".join(parts)

    # What a table or a figure shows. What a study of a comparison lacks is left out for it.

    def rows(self, exhibit: Exhibit) -> list[Row]:
        """Return the rows of a table or a figure, in the order of the config and each once."""
        selections = exhibit.rows or [self.everything]
        rows = {row.key: row for selection in selections for row in self.select(selection, exhibit)}
        return list(rows.values())

    @property
    def everything(self) -> Rows:
        """The entry of `rows` that stands for all of the study's settings."""
        study = self.experiment.study
        return Rows(model=list(study.models), reranker=["none", *study.rerankers])

    def select(self, selection: Rows, exhibit: Exhibit) -> list[Row]:
        """Return the rows that one entry of `rows` or `against` stands for.

        Where a figure's lines follow a setting, the rows of one line have the same name.
        """
        swept = self.swept_setting(exhibit) if isinstance(exhibit, PaperFigure) else None
        rows = []
        for model in selection.model:
            for label in selection.reranker:
                matches = self._matches(model, label, selection)
                for rerankings in _groups(matches, exhibit, swept):
                    rows.append(self._row(model, rerankings, selection.name, swept))
        return rows

    def _matches(self, model: str, label: str, selection: Rows) -> list[Reranking]:
        if model not in self.experiment.study.models:
            return []
        return [
            reranking
            for reranking in self.experiment.rerankings(model)
            if reranking.label == label and _has_settings(reranking, selection)
        ]

    def _row(
        self, model: str, rerankings: list[Reranking], own_name: str | None, swept: str | None
    ) -> Row:
        name, reranker_name = self.model_name(model), "No re-ranker"
        if rerankings[0].reranker_key != PLAIN:
            reranker_name = self._chain_name(rerankings, without=swept)
            name = f"{name} + {reranker_name}"
        return Row(model, rerankings, own_name or name, own_name or reranker_name)

    def swept_setting(self, figure: PaperFigure) -> str | None:
        """Return the re-ranker's setting that a figure's lines follow, if they follow one."""
        if figure.x in (None, HISTORY, SEGMENT):
            return None
        if figure.x not in self.experiment.metrics.metrics:
            return figure.x
        return figure.along or (None if figure.choose else WEIGHT)

    def histories(self, model: str, names: list[str]) -> list[History]:
        """Return the model's histories of these names, or all of them for no names.

        A model that has no choice of history, such as `blend`, always gets its own.
        """
        histories = self.experiment.histories_of(model)
        if not names or len(histories) == 1:
            return histories
        by_name = {history.name: history for history in histories}
        return [by_name[name] for name in dict.fromkeys(names) if name in by_name]

    def named_segments(self, exhibit: Exhibit) -> list[str]:
        """Return the key `segments` or its default. A name may stand for a whole grouping."""
        default = self.experiment.groupings if exhibit.runs_over_segments else ["all"]
        return exhibit.segments or default

    def metrics(self, exhibit: Exhibit) -> list[str]:
        """Return the metrics of a table or the panels of a figure, each once."""
        metrics = exhibit.named_metrics or (*_USUAL_COLUMNS, *self.experiment.study.metrics)
        return [name for name in dict.fromkeys(metrics) if name in self.experiment.metrics]

    def pools_folds(self, exhibit: Exhibit) -> bool:
        return exhibit.folds == "all" and len(self.experiment.folds) > 1

    @property
    def reported_folds(self) -> set[str]:
        """Which folds the tables and figures are about: newest, all, or both."""
        exhibits = self.paper.exhibits
        return {"all" if self.pools_folds(exhibit) else "newest" for exhibit in exhibits}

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


def _groups(matches: list[Reranking], exhibit: Exhibit, swept: str | None) -> list[list[Reranking]]:
    """Return the settings of each row. Under `choose`, only a swept setting keeps rows apart."""
    if not exhibit.choose:
        return [[reranking] for reranking in matches]
    by_value = defaultdict(list)
    for reranking in matches:
        by_value[repr(reranking.settings.get(swept or ""))].append(reranking)
    return list(by_value.values())


def titles(layouts: dict[str, Layout]) -> dict[str, str]:
    """Return what to call each study: its dataset's name, or its own if studies share a dataset."""
    datasets = [layout.experiment.study.dataset for layout in layouts.values()]
    are_distinct = len(set(datasets)) == len(datasets)
    return {
        name: layout.dataset_name if are_distinct else layout.paper.names.get(name, name)
        for name, layout in layouts.items()
    }
