"""What the terminal shows when a run ends."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from driftcal.files import read_json
from driftcal.jobs import leftovers
from driftcal.jobs.frame import logged_error
from driftcal.paths import RESULTS

_PLACES = {
    "Tables": "tables",
    "Figures": "figures",
    "Report": "report.html",
    "LaTeX for a paper": "paper",
    "Recommendations": "recommendations.parquet",
    "Fallback list, prices and most-shown items": "deploy",
}


#: The findings of each workflow that has not shown them: with nothing to do, no hook runs.
pending: list[Callable[[], str]] = []


def unshown() -> str:
    return "".join(pending.pop()() for _ in range(len(pending)))


def findings(jobs: Iterable[Any], public: dict[str, list[str]], skipped: list[str]) -> str:
    """For each study that the run stood for. `public` has the current files of each."""
    made = {Path(path) for job in jobs for path in job.output}
    made |= {path.parent for path in made}
    parts = []
    for name, current in public.items():
        root, lines = RESULTS / name, []
        summary, shipped = root / "summary.txt", root / _PLACES["Recommendations"]
        if summary in made:
            lines += summary.read_text(encoding="utf-8").splitlines()
            if (
                shipped.exists()
                and shipped.stat().st_mtime < summary.stat().st_mtime
                and shipped not in made
            ):
                lines.append(
                    f"Warning: {shipped} is older than this verdict. Run the target recommend."
                )
        if (drawn := root / "work" / "captions.json") in made:
            lines += read_json(drawn)["warnings"]
        if (made_lists := root / "deploy" / "summary.txt") in made:
            lines += made_lists.read_text(encoding="utf-8").splitlines()
        lines += [f"{what}: {root / file}" for what, file in _PLACES.items() if root / file in made]
        if lines and (left := leftovers.find(name, current)):
            lines.append(
                f"Warning: {len(left):,} files are left over from an earlier config, such as "
                f"{left[0]}. The target clean removes them: driftcal run clean"
            )
        if lines:
            parts.append("\n  ".join([name, *lines]))
    return "".join(f"\n{part}\n" for part in (*parts, *skipped))


def failures(jobs: Iterable[Any], since: float) -> str:
    """Each distinct message that these jobs have logged since that time."""
    logs = sorted(Path(path) for job in jobs for path in job.log)
    recent = (path for path in logs if path.is_file() and path.stat().st_mtime >= since - 1)
    return "".join(
        f"\n{message}" for message in dict.fromkeys(map(logged_error, recent)) if message
    )
