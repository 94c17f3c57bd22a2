"""`driftcal init`: look at a log, say what is in it, and write a config that fits."""

import argparse
import re
import shlex
import tempfile
from pathlib import Path

import polars as pl

from driftcal.cli import draft, sizing, survey, suspects
from driftcal.config import doubts
from driftcal.config.base import parse
from driftcal.config.datasets import Dataset, Interactions
from driftcal.config.windows import Cutting, Size
from driftcal.data import interactions, notices, prepare, windows
from driftcal.data.log import Log
from driftcal.data.parquet import collect
from driftcal.errors import DriftcalError
from driftcal.install import ROOT
from driftcal.protocols.forward import Forward


def init(options: argparse.Namespace) -> None:
    output: Path = options.output
    if output.exists():
        raise DriftcalError(f"{output} exists. Move it away, or name another file with --output")
    if options.study:
        text = (ROOT / "studies" / f"{options.study}.yaml").read_text(encoding="utf-8")
    else:
        try:
            text = _drafted(options)
        except DriftcalError as error:
            raise DriftcalError(f"{error}{_as_options(str(error))}") from None
    own_methods = Path("studies", f"{options.study}.py")
    if options.study and (ROOT / own_methods).exists() and not own_methods.exists():
        own_methods.parent.mkdir(exist_ok=True)
        _create(own_methods, (ROOT / own_methods).read_text(encoding="utf-8"))
        print(f"Wrote {own_methods}, which the config imports.")
    _create(output, text)
    named = [] if output == Path("config.yaml") else [str(output)]
    print(f"\nWrote {output}. Next: {shlex.join(['driftcal', 'run', *named])}")


def _create(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise DriftcalError(f"cannot write {path}: {error.strerror}") from None


def _as_options(message: str) -> str:
    """The readers' messages name config keys, and there is no config yet."""
    named = re.search(
        r"(?:[Ss]et |setting |\()(time_format|encoding|separator|columns|quotes|sheet)\b", message
    )
    return f"\nFor driftcal init, that setting is --{named[1].replace('_', '-')}." if named else ""


def _show(name: str, value: str) -> None:
    print(f"{name + ':':<14}{value}")


def _drafted(options: argparse.Namespace) -> str:
    columns = survey.log_columns(options)
    period = options.period and parse(Cutting, {"size": options.period}).step
    suspected = suspects.filters(parse(Interactions, columns.settings), columns.names)
    for column, condition, _ in suspected:
        columns.settings.setdefault("where", {})[column] = condition
    settings = parse(Dataset, {"interactions": columns.settings, "timezone": options.timezone})
    assert settings.interactions is not None
    with tempfile.TemporaryDirectory() as scratch:
        log = interactions.read(settings.interactions, settings.zone, Path(scratch))
        log.events = collect(log.events.drop("part", "line")).lazy()
    repeats = _describe(log, columns)
    for _, _, reason in suspected:
        _show("Left out", f"{reason}. To keep them, edit where in the config")
    categories = None
    with notices.collected() as more:
        if options.categories:
            categories, coverage = survey.category_columns(options, settings.interactions.item, log)
            _show("Categories", coverage)
    for warning in (*log.summary["warnings"], *more, *doubts.of_size(options.period, "--period")):
        _show("Warning", warning)
    if settings.has_time:
        studies = _timed_studies(log, bool(categories), repeats, period)
    else:
        print("\nThe log has no times, so the study is of popularity bias, and not of history.")
        studies = [draft.random(len(log.ids.items))]
    names = survey.name_columns(categories, columns.settings)
    return draft.config(draft.dataset(columns, categories, names, options.timezone), studies)


def _describe(log: Log, columns: survey.Columns) -> float:
    """Show the log's summary, and return its share of repeats."""
    roles = {columns.settings.get(role): role for role in ("user", "item", "time", "rating")}
    names = (name.strip() for name in columns.names)
    _show(
        "Columns", ", ".join(f"{name} ({roles[name]})" if name in roles else name for name in names)
    )
    rows = log.summary["steps"][-1]["rows"]
    dropped = [
        f"{step['step']}: {step['removed']:,}" for step in log.summary["steps"] if step["removed"]
    ]
    _show("Rows", f"{rows:,}" + (f" (left out, by {'; '.join(dropped)})" if dropped else ""))
    if "time" in columns.settings:
        start, end = windows.body(log.events, Size(1, "d"))
        strays = prepare.count(log.events.filter(~pl.col("time").is_between(start, end)))
        beyond = f" (rows with stray dates beyond: {strays:,})" if strays else ""
        _show("Span", f"{windows.day(start, log.zone)} to {windows.day(end, log.zone)}{beyond}")
    _show("Users", f"{len(log.ids.users):,}")
    _show("Items", f"{len(log.ids.items):,}")
    repeats = rows - prepare.count(log.events.select("user", "item").unique())
    _show("Repeats", f"{repeats:,} rows ({repeats / rows:.1%}) repeat a pair of user and item")
    for name, counts in columns.events.items():
        listed = ", ".join(f"{value} ({count:,})" for value, count in sorted(counts.items()))
        is_open = len(counts) > 1 and name not in columns.settings.get("where", {})
        advice = (
            f". All count as positive: --where {shlex.quote(name)}=A,B picks some"
            if is_open
            else ""
        )
        _show("Event types", f"{name}: {listed}{advice}")
    return repeats / rows


def _timed_studies(
    log: Log, has_categories: bool, repeats: float, period: Size | None
) -> list[str]:
    floor = Forward.Options().min_users
    fit = sizing.forward_fit(
        log, sizing.first_times(log, repeats >= draft.MANY_REPEATS), floor, period
    )
    if fit is None and period:
        raise DriftcalError(f"--period {period} needs a log of at least four such periods")
    if fit is None:
        print("\nThe log is too short to test on its future, so the study is in_window.")
        return [draft.in_window(sizing.user_windows(log))]
    until = f" up to {fit.end}" if fit.end else ""
    _show(
        "Test period",
        f"the last {fit.size.phrase(fit.horizon)}{until}, with {fit.users[0]:,} users to evaluate "
        f"({fit.users[1]:,} in the validation period before it)",
    )
    studies = [draft.forward(fit, len(log.ids.items), has_categories, repeats)]
    if min(fit.users) < floor:
        print(
            f"\nToo few users return: a verdict needs {floor} in both periods, and no window size "
            "gives that.\nThe forward study will say so, and an in_window study with "
            "anchor: user is added."
        )
        studies.append(draft.in_window(sizing.user_windows(log)))
    return studies
