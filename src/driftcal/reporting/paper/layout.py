"""Which settings a table or a figure shows, and what they are called there."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from driftcal.components import Registry
from driftcal.config.paper import Exhibit, Paper, PaperFigure, PaperTable, Rows
from driftcal.errors import DriftcalError, suggest
from driftcal.evaluation.experiment import MODELS_AND_LISTS, Experiment
from driftcal.models.loading import build
from driftcal.rerankers.registry import RERANKERS
from driftcal.rerankers.variants import PLAIN, Reranking, spelled

HISTORY, WEIGHT = "history", "weight"
_FIXED_FILES = ("methods.tex", "references.bib", "preview.tex")


class Row(NamedTuple):
    model: str
    reranking: Reranking
    name: str

    @property
    def is_plain(self) -> bool:
        return self.reranking.variant == PLAIN

    def matches(self, row: dict[str, Any]) -> bool:
        """Whether a row of a table is this setting, at any history."""
        keys = {"model": self.model, **self.reranking.variant._asdict()}
        return all(row[key] == value for key, value in keys.items())


@dataclass
class Layout:
    experiment: Experiment

    @property
    def paper(self) -> Paper:
        return self.experiment.study.paper or Paper()

    @property
    def files(self) -> list[str]:
        """Within the study's folder `paper`."""
        tables = (f"table_{name}.tex" for name in self.paper.tables)
        return [*tables, *(f"figure_{name}.tex" for name in self.paper.figures), *_FIXED_FILES]

    def _title(self, label: str, kind: str, registry: Registry) -> str:
        """A label that the user chose is kept, and one that repeats the type gives way to it."""
        if label in self.paper.names:
            return self.paper.names[label]
        if label.lower() != kind.rpartition(":")[2].lower():
            return label.replace("_", " ")
        is_built_in = kind in registry.built_in
        return (registry.load(kind).title or label) if is_built_in else kind.rpartition(":")[2]

    def model(self, label: str) -> str:
        return self._title(label, self.experiment.study.models[label].type, MODELS_AND_LISTS)

    def reranker(self, reranking: Reranking) -> str:
        """The last of a chain goes by its type, unless it is given a name."""
        is_named = reranking.label in self.paper.names or not reranking.after
        label = reranking.label if is_named else reranking.bare_type
        return self._title(label, reranking.type, RERANKERS)

    def metric(self, name: str, with_unit: bool = False) -> str:
        metrics, (plain, at, k) = self.experiment.metrics, name.partition("@")
        if given := self.paper.names.get(name):
            return given
        if given := self.paper.names.get(plain):
            return given + at + k
        return metrics.axis_label(name) if with_unit else metrics.label(name)

    def metric_in_sentence(self, name: str) -> str:
        """Like `metric`, but a common noun that the user has not renamed starts in lower case."""
        is_renamed = {name, name.partition("@")[0]} & set(self.paper.names)
        return self.metric(name) if is_renamed else self.experiment.metrics.in_sentence(name)

    def has_several_seeds(self, model: str) -> bool:
        """Whether its results are means over seeds. With a cut-off, seeds change no split."""
        study, grid = self.experiment.study, self.experiment.study.models[model]
        if len(study.seeds) == 1 or not self.experiment.protocol.has_cutoff:
            return len(study.seeds) > 1
        return not grid.is_outside_lists and any(
            build(grid.type, point).stochastic for point in grid.points
        )

    def setting(self, model: str, reranking: Reranking, without: str = "") -> str:
        """It names the re-rankers' settings that vary, but for `without` in the last one."""
        parts = [self.model(model)]
        for link in reranking.chain if reranking.variant != PLAIN else []:
            varied = ", ".join(
                f"{key.replace('_', ' ')} {spelled(value)}"
                for key, value in link.varied.items()
                if not (key == without and link is reranking)
            )
            parts.append(self.reranker(link) + (f" ({varied})" if varied else ""))
        return " + ".join(parts)

    def rows(self, exhibit: Exhibit) -> list[Row]:
        study = self.experiment.study
        everything = [Rows(model=list(study.models), reranker=["none", *study.rerankers])]
        found = [row for rows in exhibit.rows or everything for row in self.picked(rows)]
        return list({(row.model, row.reranking.variant): row for row in found}.values())

    def picked(self, rows: Rows) -> list[Row]:
        study, wanted = self.experiment.study, rows.model_extra or {}
        _require(rows.model, study.models, "model")
        _require(rows.reranker, ["none", *study.rerankers], "re-ranker")
        found = [
            Row(model, one, rows.name or self.setting(model, one))
            for model in rows.model
            for label in rows.reranker
            for one in self.experiment.rerankings(model)
            if one.label == label
            and all(_is_among(one.settings.get(key), wanted[key]) for key in wanted)
        ]
        if not found:
            raise DriftcalError(
                f"the study has no setting like {rows.model_dump(exclude_none=True)}"
            )
        if rows.name and len(found) > 1:
            raise DriftcalError(f"the name '{rows.name}' would stand for {len(found)} settings")
        return found

    def metrics(self, table: PaperTable) -> list[str]:
        suite = self.experiment.metrics
        usual = ("ndcg", "recall", "miscalibration", "evenness", *suite.study.metrics)
        return list(dict.fromkeys(table.metrics or [name for name in usual if name in suite]))

    def inches(self, exhibit: Exhibit) -> float:
        return self.paper.column_width if exhibit.width == "column" else self.paper.page_width

    def check(self) -> None:
        study, names = self.experiment.study, list(self.experiment.metrics.metrics)
        links = (one.chain for model in study.models for one in self.experiment.rerankings(model))
        labels = {study.dataset, *study.models, *study.rerankers, *names}
        _require(
            self.paper.names, labels | {one.label for chain in links for one in chain}, "label"
        )
        for table in self.paper.tables.values():
            _require(table.metrics, names, "metric")
            self.rows(table)
            if table.against and len(self.picked(table.against)) > 1:
                raise DriftcalError("against must name one setting")
        for figure in self.paper.figures.values():
            _require(figure.panels, names, "metric")
            _require(filter(None, [figure.x]), [HISTORY, WEIGHT, *names], "x")
            self._check_axis(figure, self.rows(figure))

    def _check_axis(self, figure: PaperFigure, rows: list[Row]) -> None:
        if figure.x == HISTORY and not self.experiment.study.windows:
            raise DriftcalError("x: history needs a study with windows")
        if figure.x == WEIGHT and all(row.reranking.variant.weight is None for row in rows):
            raise DriftcalError("x: weight needs rows with a re-ranker that has a weight")


def check(experiment: Experiment) -> None:
    if experiment.study.paper:
        Layout(experiment).check()


def _is_among(value: Any, wanted: Any) -> bool:
    return bool(value == wanted or (isinstance(wanted, list) and value in wanted))


def _require(names: Any, valid: Any, noun: str) -> None:
    for name in names:
        if name not in valid:
            raise DriftcalError(f"no {noun} '{name}'. {suggest(name, valid)}")
