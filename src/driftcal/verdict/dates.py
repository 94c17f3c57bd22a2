"""The times of the rows that a verdict rests on."""

from typing import NamedTuple

from driftcal.protocols.samples.time_spans import TimeSpan, covering
from driftcal.verdict.fold import Fold
from driftcal.verdict.result import Dates, PeriodDates


class VerdictTimes(NamedTuple):
    """The spans of all rows that the study used, of validation and of the test."""

    used: TimeSpan | None
    validation: TimeSpan | None
    test: TimeSpan | None
    zone: str

    def dates(self) -> Dates:
        """Return the days on which the spans begin and end."""
        used = self._days(self.used)
        return Dates(
            first=used.start,
            last=used.end,
            validation=self._days(self.validation),
            test=self._days(self.test),
        )

    def _days(self, span: TimeSpan | None) -> PeriodDates:
        if span is None:
            return PeriodDates(start=None, end=None)
        first, last = span.in_zone(self.zone)
        return PeriodDates(start=first.date().isoformat(), end=last.date().isoformat())


def verdict_times(
    folds: list[Fold],
    used: TimeSpan | None,
    period_spans: dict[tuple[int, str], TimeSpan | None],
    zone: str,
) -> VerdictTimes:
    """Return the times behind the newest fold's choice. `period_spans` is by fold and split."""
    newest = folds[0]
    # Without a choice nothing was pooled, and the verdict speaks of the newest period alone.
    evidence = newest.evidence.periods if newest.choice else [newest.validation]
    validation = covering(
        period_spans[fold.number, "validation"] for fold in folds if fold.validation in evidence
    )
    return VerdictTimes(used, validation, period_spans[newest.number, "test"], zone)
