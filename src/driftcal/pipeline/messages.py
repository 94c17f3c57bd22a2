"""What the terminal shows when a run ends."""

from collections.abc import Iterable
from pathlib import Path

from driftcal.paths import RESULTS, StudyPaths
from driftcal.pipeline.job import ERROR_MARK
from driftcal.pipeline.plan import Plan


def findings(plan: Plan, made: Iterable[object]) -> str:
    """The findings of each study whose tables are among the files that the run stood for."""
    files, parts = set(map(str, made)), []
    for name in (*plan.studies, *plan.names("compare")):
        paths, lines = StudyPaths(name), []
        if str(paths.summary) in files:
            lines += paths.summary.read_text(encoding="utf-8").splitlines()
        places = {
            "Tables": paths.table(""),
            "Figures": paths.figures,
            "Report": paths.report,
            "Recommendations": paths.recommendations,
        }
        folders = {str(Path(file).parent) for file in files}
        lines += [
            f"{what}: {path}" for what, path in places.items() if str(path) in files | folders
        ]
        if lines:
            parts.append("\n  ".join([name, *lines]))
    return "\n" + "\n\n".join([*parts, *plan.skipped]) + "\n"


def failures(since: float) -> str:
    """Each distinct message that a job has logged since that time."""
    found: dict[str, None] = {}
    for pattern in ("*/work/logs/**/*.log", "work/*/logs/*.log"):
        for path in sorted(RESULTS.glob(pattern)):
            if path.stat().st_mtime >= since - 1:
                text = path.read_text(encoding="utf-8", errors="replace")
                if ERROR_MARK in text:
                    found[f"\n{ERROR_MARK}{text.rpartition(ERROR_MARK)[2]}"] = None
    return "".join(found)
