"""Which values a table has, and what its rows and columns run over."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from driftcal.config.paper import PaperTable
from driftcal.protocols.histories.base import History
from driftcal.reporting.paper.layout import Row
from driftcal.reporting.paper.study import PaperStudy, shown_studies

#: A value for each of some dimensions, such as those that name one row of a table.
Key = tuple[Hashable, ...]


@dataclass(frozen=True, eq=False)
class Entry:
    """What one value of a table stands for."""

    study: PaperStudy
    #: Its method, from the key `rows`. The table may still put that method in a column.
    row: Row
    #: Without one, the row is at its best history.
    history: History | None
    segment: str
    metric: str

    @property
    def has_user_values(self) -> bool:
        """Whether its metric has a value for each user, without which there is no test."""
        return self.study.experiment.metrics[self.metric].per_user


@dataclass(frozen=True)
class Dimension:
    """Something that the rows or the columns of a table may run over."""

    #: What a heading and a caption call it, and several of it.
    noun: str
    plural: str
    #: They return an entry's value in this dimension, and that value's name in plain text.
    value: Callable[[Entry], Hashable]
    label: Callable[[Entry], str]
    #: Whether its values are rival ways to make lists, of which one can be the best.
    has_rivals: bool = False


def _history_label(entry: Entry) -> str:
    return entry.study.layout.history_name(entry.history) if entry.history else ""


DATASET = Dimension(
    "dataset", "datasets", lambda entry: entry.study, lambda entry: entry.study.title
)
SEGMENT = Dimension(
    "segment",
    "segments",
    value=lambda entry: entry.segment,
    label=lambda entry: entry.study.layout.segment_name(entry.segment),
)
METRIC = Dimension(
    "metric",
    "metrics",
    value=lambda entry: entry.metric,
    label=lambda entry: entry.study.layout.metric_name(entry.metric),
)
HISTORY = Dimension(
    "history", "histories", lambda entry: entry.history, _history_label, has_rivals=True
)
MODEL = Dimension(
    "model",
    "models",
    value=lambda entry: entry.row.model,
    label=lambda entry: entry.study.layout.model_name(entry.row.model),
    has_rivals=True,
)
RERANKER = Dimension(
    "re-ranker",
    "re-rankers",
    value=lambda entry: (entry.row.reranker, entry.row.reranker_name),
    label=lambda entry: entry.row.reranker_name,
    has_rivals=True,
)
METHOD = Dimension(
    "method",
    "methods",
    value=lambda entry: (entry.row.model, entry.row.reranker, entry.row.name),
    label=lambda entry: entry.row.name,
    has_rivals=True,
)
_BY_NAME = {
    "dataset": DATASET,
    "segment": SEGMENT,
    "history": HISTORY,
    "method": METHOD,
    "model": MODEL,
    "reranker": RERANKER,
    "metric": METRIC,
}


def key_of(entry: Entry, dimensions: Sequence[Dimension]) -> Key:
    return tuple(dimension.value(entry) for dimension in dimensions)


class TableGrid:
    """The entries of one table, and the dimensions of its rows and columns, the outermost first."""

    def __init__(self, studies: Sequence[PaperStudy], options: PaperTable) -> None:
        self.studies, self.options = shown_studies(studies, options), options
        self.entries = [entry for study in self.studies for entry in self._entries_of(study)]
        self.rows_by, self.columns_by = self._axes()

    def _entries_of(self, study: PaperStudy) -> Iterator[Entry]:
        options, layout = self.options, study.layout
        segments, metrics = study.segments(options).shown, layout.metrics(options)
        for row in layout.rows(options):
            for history in self._histories(study, row, options.histories):
                for segment in segments:
                    yield from (Entry(study, row, history, segment, metric) for metric in metrics)

    def _histories(self, study: PaperStudy, row: Row, names: list[str]) -> Sequence[History | None]:
        if names or self.options.runs_over_histories:
            return study.layout.histories(row.model, names)
        return [None]

    def _axes(self) -> tuple[list[Dimension], list[Dimension]]:
        """Return the dimensions of the rows and those of the columns.

        By default the rows run over the methods. Any other dimension that the config leaves out
        goes to the columns, in the order dataset, segment, history, method, metric. So with two
        datasets and `rows_by: history`, the columns run over datasets, methods and metrics.
        """
        rows_by = [_BY_NAME[name] for name in self.options.rows_by]
        columns_by = [_BY_NAME[name] for name in self.options.columns_by]
        named = {*rows_by, *columns_by}
        # What the config leaves out, in three groups.
        outer = [dimension for dimension in self._outer_dimensions() if dimension not in named]
        methods = [dimension for dimension in self._method_dimensions() if dimension not in named]
        metrics = [] if METRIC in named else [METRIC]
        if not rows_by:  # The rows then get the methods, unless those are in the columns.
            rows_by = methods or outer or metrics
        left_out = [dimension for dimension in outer + methods if dimension not in rows_by]
        columns_by = left_out + columns_by
        if metrics and METRIC not in rows_by:
            columns_by.append(METRIC)
        # A single method or metric is named once above all columns, and not again for each.
        single = [dimension for dimension in methods + metrics if len(self.values(dimension)) == 1]
        on_top = [dimension for dimension in columns_by if dimension in single]
        return rows_by, on_top + [dimension for dimension in columns_by if dimension not in single]

    def _outer_dimensions(self) -> list[Dimension]:
        """Return those of dataset, segment and history that the table has several of."""
        has_several = {
            DATASET: len(self.studies) > 1,
            SEGMENT: len(self.values(SEGMENT)) > 1,
            HISTORY: self.options.runs_over_histories,
        }
        return [dimension for dimension, is_needed in has_several.items() if is_needed]

    def _method_dimensions(self) -> list[Dimension]:
        if not {"model", "reranker"} & set(self.options.dimensions):
            return [METHOD]
        has_rerankers = not all(entry.row.is_plain for entry in self.entries)
        return [MODEL, RERANKER] if has_rerankers else [MODEL]

    def values(self, dimension: Dimension) -> list[Hashable]:
        """Return the dimension's values, in the order in which the config has them."""
        entries = self.entries
        # A model's methods stay together, even if a later study adds some.
        if dimension is METHOD and not self.options.rows:
            models = self.values(MODEL)
            entries = sorted(entries, key=lambda entry: models.index(entry.row.model))
        return list(dict.fromkeys(map(dimension.value, entries)))

    def lines(self, dimensions: Sequence[Dimension]) -> dict[Key, list[Entry]]:
        """Return the entries of each row, or of each column, in the order of the table."""
        values = [self.values(dimension) for dimension in dimensions]
        lines: dict[Key, list[Entry]] = {}
        for entry in self.entries:
            lines.setdefault(key_of(entry, dimensions), []).append(entry)

        def positions(key: Key) -> list[int]:
            return [in_order.index(value) for in_order, value in zip(values, key, strict=True)]

        return {key: lines[key] for key in sorted(lines, key=positions)}

    # Comparing values.

    @cached_property
    def rivals(self) -> list[Dimension]:
        """What the values are compared across: the methods and histories of the rows, if any."""
        of_rows = [dimension for dimension in self.rows_by if dimension.has_rivals]
        return of_rows or [dimension for dimension in self.columns_by if dimension.has_rivals]

    @cached_property
    def fixed(self) -> list[Dimension]:
        """The dimensions in which values must agree to be compared."""
        dimensions = (*self.rows_by, *self.columns_by)
        return [dimension for dimension in dimensions if dimension not in self.rivals]

    def family(self, entry: Entry) -> list[Entry]:
        """Return all that the entry would be compared with if the table left nothing out.

        Holm's correction runs over these, so that leaving out a row cannot win a mark.
        """
        study, options = entry.study, self.options
        # Under `choose`, the table's own rows may fix settings that `everything` leaves open.
        rows = study.layout.select(study.layout.everything, options) + study.layout.rows(options)
        # No names stand for all histories, if the table runs over those.
        history_names = [] if options.runs_over_histories else options.histories
        entries = [
            replace(entry, row=row, history=history)
            for row in {row.key: row for row in rows}.values()
            for history in self._histories(study, row, history_names)
        ]
        fixed = self.fixed
        if METHOD not in self.rivals and RERANKER not in self.rivals:
            # A table of plain models lacks this dimension, and compares none with a re-ranked one.
            fixed = [*fixed, RERANKER]
        return [other for other in entries if key_of(other, fixed) == key_of(entry, fixed)]

    def reference(self, entry: Entry) -> Entry | None:
        """Return what `against` and `against_history` compare the entry with, if anything."""
        options, layout = self.options, entry.study.layout
        rows = layout.select(options.against, options) if options.against else [entry.row]
        if not rows:
            return None
        names = options.histories
        if options.runs_over_histories:
            assert entry.history
            names = [options.against_history or entry.history.name]
        histories = self._histories(entry.study, rows[0], names)
        return replace(entry, row=rows[0], history=histories[0]) if histories else None
