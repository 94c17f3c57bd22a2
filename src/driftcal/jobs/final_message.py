"""What the terminal shows when a run ends."""

import os
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftcal.counting import counted
from driftcal.files import read_json
from driftcal.jobs import interruption, leftovers
from driftcal.jobs.runner import logged_error
from driftcal.paths import RESULTS
from driftcal.reporting.summary_text import BEFORE_TARGET, for_terminal

_LISTS = "recommendations.parquet"
#: The outputs that the message points to, each under the words that it uses for them.
_PLACES = {
    "Tables": "tables",
    "Figures": "figures",
    "Report": "report.html",
    "LaTeX for a paper": "paper",
    "Recommendations": _LISTS,
    "Saved recommender, fallback list and scorecard": "deploy",
}


#: The findings that are not shown yet. With nothing to do, Snakemake does not call `onsuccess`.
pending: list[Callable[[], str]] = []


def unshown() -> str:
    """Return the findings that are pending, so that they are shown only once."""
    texts = []
    while pending:
        make_text = pending.pop()
        texts.append(make_text())
    return "".join(texts)


def is_up_to_date(workflow: Any) -> bool:
    """Return whether the run has finished. It has not after a command that only looks, as --dag."""
    return bool(workflow.scheduler and not any(workflow.dag.needrun_jobs()))


@dataclass
class Invocation:
    """How the user started the run, so that paths and commands work from where they are."""

    configfiles: list[Path]
    #: The entries of --config.
    overrides: list[str]
    #: The folder of --directory, if one was given.
    directory: Path | None

    def shown(self, path: Path) -> Path:
        return self.directory / path if self.directory else path

    def command(self, target: str) -> str:
        """Return the command that makes another target with the same config."""
        # The working directory is now that of --directory, so only a whole path is sure to work.
        spelled = os.path.abspath if self.directory else os.path.relpath
        files = [str(spelled(path)) for path in self.configfiles]
        words = [*files, target] if len(files) < 2 else [target, "--configfile", *files]
        if self.directory:
            words += ["--directory", str(self.directory)]
        if self.overrides:
            words += ["--config", *self.overrides]
        return shlex.join(["driftcal", "run", *words])

    def with_own_command(self, line: str) -> str:
        """Return a line of the verdict, in which a step's command is the one for this config."""
        step, _, target = line.partition(BEFORE_TARGET)
        return f"{step}: {self.command(target)}" if target.isalpha() else line


def findings(
    jobs: Iterable[Any],
    public: dict[str, list[str]],
    stale_lists: list[str],
    invocation: Invocation,
) -> list[str]:
    """Return a paragraph for each study that the run's targets cover, and one on left-over files.

    `public` has the current files of each study, and `stale_lists` names the studies whose lists
    to ship are out of date.
    """
    made = {Path(path) for job in jobs for path in job.output}
    made |= {path.parent for path in made}
    paragraphs = []
    for name in public:
        if lines := _study_lines(RESULTS / name, made, name in stale_lists, invocation):
            paragraphs.append("\n  ".join([name, *lines]))
    if paragraphs and (left := leftovers.find(public)):
        paragraphs.append(
            f"Warning: {counted(len(left), 'file')} {'are' if len(left) > 1 else 'is'} left over "
            f"from an earlier config, such as {invocation.shown(left[0])}. The target clean "
            f"removes such files: {invocation.command('clean')}"
        )
    return paragraphs


def _study_lines(
    root: Path, made: set[Path], has_stale_lists: bool, invocation: Invocation
) -> list[str]:
    """Return one study's findings and where its outputs are, as far as the run has `made` them."""
    lines = []
    summary = root / "summary.txt"
    if summary in made:
        for line in for_terminal(summary.read_text(encoding="utf-8")):
            lines.append(invocation.with_own_command(line))
        if has_stale_lists:
            lines.append(
                f"Warning: {invocation.shown(root / _LISTS)} is older than this verdict, or than "
                "a file or setting that it rests on. The target recommend replaces it: "
                + invocation.command("recommend")
            )
    captions = root / "work" / "captions.json"
    if captions in made:
        lines += read_json(captions)["warnings"]
    deploy_summary = root / "deploy" / "summary.txt"
    if deploy_summary in made:
        lines += deploy_summary.read_text(encoding="utf-8").splitlines()
    # The report of a verdict has its tables and figures, and the terminal is to stay short.
    has_verdict_report = {root / "report.html", root / "tables" / "verdict.json"} <= made
    for words, place in _PLACES.items():
        is_in_report = has_verdict_report and place in ("tables", "figures")
        if root / place in made and not is_in_report:
            lines.append(f"{words}: {invocation.shown(root / place)}")
    return lines


def failure(unfinished: list[Any], since: float, invocation: Invocation) -> str:
    """Return why a run that started at that time failed, and which files it has not replaced."""
    earlier = _not_replaced(unfinished, since)
    places = ", ".join(str(invocation.shown(place)) for place in earlier)
    kept = f"These files are still from an earlier run: {places}." if earlier else ""
    if interruption.pressed.is_set():
        return f"{interruption.MESSAGE} {kept}".rstrip()
    logs = sorted(Path(path) for job in unfinished for path in job.log)
    recent = (path for path in logs if path.is_file() and path.stat().st_mtime >= since - 1)
    messages = dict.fromkeys(logged_error(path).rstrip() for path in recent)
    return "".join(f"\n{line}" for line in (*messages, kept) if line)


def _not_replaced(unfinished: list[Any], since: float) -> list[Path]:
    outputs = [Path(path) for job in unfinished for path in job.output]
    # On a cluster, a job may have done its work though another of its group failed.
    old = [path for path in outputs if path.is_file() and path.stat().st_mtime < since]
    # results/s/tables/best.csv is named by its folder, results/s/tables.
    places = {Path(*path.parts[:3]) for path in old}
    return sorted(place for place in places if place.name in _PLACES.values())


def refusal(message: str, folder: Path = Path()) -> str:
    """Return why a run could not start, with a note if earlier results lie in place."""
    results = folder / RESULTS
    if any(results.glob("*/summary.txt")):
        return f"{message}\nNothing was run, so the files in {results} are from an earlier run."
    return message
