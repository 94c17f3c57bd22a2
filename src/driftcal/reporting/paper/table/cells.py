"""A table's values, with the best in bold, the second underlined, and the marks of tests."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from driftcal.evaluation.split_results import Setting
from driftcal.reporting.paper.table.grid import Entry, TableGrid
from driftcal.reporting.tables.significance import tested_pairs
from driftcal.stats.intervals import Estimate
from driftcal.stats.paired import holm
from driftcal.stats.series import ALPHA

#: The marks of a significant difference, and the commands for the best two values.
WORSE = r"\dagger"
BETTER = r"\ast"
BEST = r"\textbf"
SECOND = r"\underline"


class PairedTest(NamedTuple):
    """The test of one entry less another."""

    difference: float
    p_holm: float
    #: How many pairs Holm's correction ran over.
    pairs: int


@dataclass
class Cell:
    """One value with its marks. The caption is written from the cells."""

    entry: Entry
    #: The setting that it stands for in each fold, the newest first.
    settings: list[Setting | None]
    estimate: Estimate
    emphasis: str = ""
    mark: str = ""
    #: Its test against the entry that the marks compare with.
    test: PairedTest | None = None
    #: Whether it has a value and no such test, although it is not that entry.
    is_untested: bool = False


def cells_of(grid: TableGrid) -> dict[Entry, Cell]:
    """Return the cell of each of the grid's entries."""
    cells: dict[Entry, Cell] = {}
    for rivals in grid.lines(grid.fixed).values():
        cells |= {cell.entry: cell for cell in _Rivals(grid, rivals).cells()}
    return cells


def _identity(entry: Entry) -> Hashable:
    return entry.row.key, entry.history


class _Rivals:
    """Entries that are compared with each other. They share a study, a segment and a metric."""

    def __init__(self, grid: TableGrid, entries: list[Entry]) -> None:
        self.grid, self.options, self.entries = grid, grid.options, entries
        first = entries[0]
        self.study, self.segment, self.metric = first.study, first.segment, first.metric
        self.periods = self.study.test_periods(grid.options)
        self.sign = self.study.experiment.metrics.sign(self.metric)

    def cells(self) -> list[Cell]:
        settings = list(map(self._settings, self.entries))
        estimates = self.periods.estimates(settings, [self.metric], self.segment)[self.metric]
        cells = list(map(Cell, self.entries, settings, estimates))
        means = {cell.entry: mean for cell in cells if (mean := cell.estimate.mean) is not None}
        measured = [cell for cell in cells if cell.entry in means]
        if measured:
            self._emphasise(measured, means)
            self._mark(measured, best=max(means, key=lambda entry: self.sign * means[entry]))
        return cells

    def _settings(self, entry: Entry) -> list[Setting | None]:
        return self.study.settings(entry.row, entry.history, self.options)

    def _emphasise(self, cells: list[Cell], means: dict[Entry, float]) -> None:
        """Set the best and the second apart. Values that print alike share their place."""
        if len(cells) < 2:
            return
        printed = [round(means[cell.entry], self.options.digits) for cell in cells]
        best_first = sorted(set(printed), reverse=self.sign > 0)
        commands = dict(zip(best_first, (BEST, SECOND), strict=False))
        for cell, value in zip(cells, printed, strict=True):
            cell.emphasis = commands.get(value, "")

    def _mark(self, cells: list[Cell], best: Entry) -> None:
        tests = self._tests()
        for cell in cells:
            reference = self.grid.reference(cell.entry) if self.options.has_reference else best
            if reference and _identity(reference) == _identity(cell.entry):
                continue
            if reference:
                cell.test = tests.get((_identity(cell.entry), _identity(reference)))
            cell.is_untested = cell.test is None
            if cell.test and cell.test.p_holm < ALPHA:
                if self.sign * cell.test.difference < 0:
                    cell.mark = WORSE
                # On their common users an entry can beat the best, for which there is no mark.
                elif self.options.has_reference:
                    cell.mark = BETTER

    def _tests(self) -> dict[tuple[Hashable, Hashable], PairedTest]:
        """Return the family's tests by the identities of their two entries, in either order."""
        if not self.entries[0].has_user_values:
            return {}
        entries = {_identity(entry): entry for entry in self.grid.family(self.entries[0])}
        references = {}
        if self.options.has_reference:
            found = map(self.grid.reference, entries.values())
            references = {_identity(reference): reference for reference in found if reference}
        entries |= references
        settings = {identity: self._settings(entry) for identity, entry in entries.items()}
        family = [identity for identity in entries if self.periods.is_complete(settings[identity])]
        all_tests = self.periods.tests(
            [settings[identity] for identity in family], self.metric, self.segment
        )
        # A family that is too large for all pairs tests only those with one of these.
        is_reference = [
            entries[identity].row.is_plain or identity in references for identity in family
        ]
        firsts, seconds = tested_pairs(all_tests, np.array(is_reference))
        tested = all_tests.select(firsts, seconds)
        tests = {}
        for first, second, difference, p_holm in zip(
            firsts, seconds, tested.mean.tolist(), holm(tested.p).tolist(), strict=True
        ):
            tests[family[first], family[second]] = PairedTest(difference, p_holm, len(firsts))
            tests[family[second], family[first]] = PairedTest(-difference, p_holm, len(firsts))
        return tests
