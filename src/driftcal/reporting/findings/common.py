"""A study's findings, and the part of them that is the same under every protocol."""

from dataclasses import dataclass, field

import polars as pl

from driftcal.evaluation.split_results import SplitResults
from driftcal.evaluation.study_data import StudyData
from driftcal.evaluation.study_results import StudyResults
from driftcal.reporting.outline import outline_of
from driftcal.reporting.sentences import missing_results, own_segments
from driftcal.reporting.summary_text import INDENT, WARNING
from driftcal.reporting.tables import result_tables, significance
from driftcal.verdict.result import Verdict


@dataclass
class Findings:
    #: By the name of their files.
    tables: dict[str, pl.DataFrame]
    warnings: list[str]
    sentences: list[str] = field(default_factory=list)
    verdict: Verdict | None = None
    #: Each user's segments, with a table for each period.
    segments: list[pl.DataFrame] = field(default_factory=list)
    #: The rows of a small table, which follows the first sentence.
    headline: list[list[str]] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The text of summary.txt."""
        first_sentence, *other_sentences = self.sentences
        warnings = [WARNING + warning for warning in self.warnings]
        lines = [first_sentence, *_aligned(self.headline), *other_sentences, *warnings]
        if self.verdict and self.verdict.short:
            lines = [*self.verdict.short.lines, "", *lines]
        return "".join(f"{line}\n" for line in lines)


def _aligned(rows: list[list[str]]) -> list[str]:
    """Return an indented line for each row, with the cells in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        lines.append(INDENT + "  ".join(cells).rstrip())
    return lines


def common_findings(
    results: StudyResults,
    data: StudyData,
    test: SplitResults,
    metrics: pl.DataFrame,
    best: pl.DataFrame,
) -> Findings:
    """Return the tables that every study has, and the warnings about results that are missing."""
    summary = result_tables.summary(metrics, best, outline_of(results.experiment).criterion)
    tables = {
        "metrics": metrics,
        "best": best,
        "summary": summary,
        "tuning": result_tables.tuning(results),
        "significance": significance.table(test, summary),
    }
    warnings = [*missing_results.warnings(results, test), *own_segments.warnings(data, test)]
    return Findings(tables, warnings)
