"""`driftcal init`: look at a log, say what is in it, and write a config that fits."""

import argparse
import shlex
import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from driftcal.cli import dataset_settings as survey, draft, non_purchases, option_errors as hints, window_choice as sizing
from driftcal.config import likely_mistakes
from driftcal.config.base import parse
from driftcal.config.datasets import Dataset, Interactions
from driftcal.config.windows import Cutting, Size
from driftcal.datasets import interactions, prepare
from driftcal.datasets.log import Log
from driftcal.datasets.parquet import collect
from driftcal.errors import DriftcalError
from driftcal.install import ROOT
from driftcal.protocols.forward import Forward
from driftcal.protocols.samples import windows
from driftcal.readers import notices


def init(options: argparse.Namespace) -> None:
    output: Path = options.output
    if output.exists():
        raise DriftcalError(f"{output} exists. Move it away, or name another file with --output")
    named = [] if output == Path("config.yaml") else [str(output)]
    command = shlex.join(["driftcal", "run", *named])
    if options.study:
        text = (ROOT / "studies" / f"{options.study}.yaml").read_text(encoding="utf-8")
    else:
        text = _drafted(options, command)
    own_methods = Path("studies", f"{options.study}.py")
    if options.study and (ROOT / own_methods).exists() and not own_methods.exists():
        own_methods.parent.mkdir(exist_ok=True)
        _create(own_methods, (ROOT / own_methods).read_text(encoding="utf-8"))
        print(f"Wrote {own_methods}, which the config imports.")
    _create(output, text)
    print(f"\nWrote {output}. Next: {command}")


def _create(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise DriftcalError(f"cannot write {path}: {error.strerror}") from None


def _show(name: str, value: str) -> None:
    print(f"{name + ':':<14}{value}")


def _read_log(options: argparse.Namespace) -> tuple[Log, survey.Columns, list[str]]:
    """The log, its settings, and the reason for each filter that was added to them."""
    columns = survey.log_columns(options)
    suspected = non_purchases.filters(parse(Interactions, columns.settings), columns.names)
    for column, condition, _ in suspected:
        columns.settings.setdefault("where", {})[column] = condition
    settings = parse(Dataset, {"interactions": columns.settings, "timezone": options.timezone})
    assert settings.interactions is not None
    with tempfile.TemporaryDirectory() as scratch:
        log = interactions.read(settings.interactions, settings.zone, Path(scratch))
        log.events = collect(log.events.drop("part", "line")).lazy()
    return log, columns, [reason for _, _, reason in suspected]


def _read_categories(options: argparse.Namespace, log_item: str, log: Log) -> dict[str, Any]:
    """Show what the categories cover, and return their settings."""
    with hints.for_categories(options):
        categories, coverage = survey.category_columns(options, log_item, log)
    encoding = hints.shared_encoding(options)
    _show("Categories", f"{coverage}. {encoding}" if encoding else coverage)
    return categories


def _drafted(options: argparse.Namespace, command: str) -> str:
    period = options.period and parse(Cutting, {"size": options.period}).duration
    with hints.for_log():
        log, columns, reasons = _read_log(options)
    repeats = _describe(log, columns)
    for reason in reasons:
        _show("Left out", f"{reason}. To keep them, edit where in the config")
    categories = None
    with notices.collected() as more:
        if options.categories:
            categories = _read_categories(options, columns.settings["item"], log)
    for warning in (
        *log.summary["warnings"],
        *more,
        *likely_mistakes.of_size(options.period, "--period"),
    ):
        _show("Warning", warning)
    if "time" in columns.settings:
        studies = _timed_studies(log, bool(categories), repeats, period)
    else:
        print("\nWith no time column, the study is of popularity bias, and not of history.")
        studies = [draft.random(len(log.ids.items))]
    names = survey.name_columns(categories, columns.settings)
    dataset = draft.dataset(columns, categories, names, options.timezone)
    return draft.config(dataset, studies, command)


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
    repeated = f"{notices.counted(repeats, 'row')} ({repeats / rows:.1%})"
    _show("Repeats", f"{repeated} with the same user and item as an earlier row")
    for name, counts in columns.events.items():
        listed = ", ".join(f"{value} ({count:,})" for value, count in sorted(counts.items()))
        before = ", before any row is left out" if dropped else ""
        advice = (
            f". A row of any type counts as positive: --where {shlex.quote(name)}=A,B picks some"
            if columns.is_unfiltered(name)
            else ""
        )
        _show("Event types", f"{name}: {listed}{before}{advice}")
    return repeats / rows


def _timed_studies(
    log: Log, has_categories: bool, repeats: float, period: Size | None
) -> list[str]:
    floor = Forward.Options().min_users
    fit = sizing.forward_fit(
        log, sizing.first_times(log, repeats >= draft.MANY_REPEATS), floor, period
    )
    if fit is None and period:
        raise DriftcalError(
            f"--period {period} needs a log of at least {sizing.FEWEST_WINDOWS} such periods, not "
            "counting stray dates or a last period that is thin or partial"
        )
    if fit is None:
        finest = Size.of(sizing.SIZES[0]).phrase(1)
        reason = f"The log has fewer than {sizing.FEWEST_WINDOWS} usable windows of {finest}"
        print(f"\n{reason}, so the study is in_window. For a forward one, give a finer --period.")
        return [draft.in_window(sizing.user_windows(log), reason)]
    first, last = sizing.tested_days(log, fit)
    days = first if first == last else f"{first} to {last}"
    later = ". Later rows look like a partial window, or have stray dates" if fit.end else ""
    _show(
        "Test period",
        f"{days} ({notices.counted(fit.horizon, 'window')} of {fit.size.phrase(1)}), with "
        f"{notices.counted(fit.users[0], 'user')} to evaluate ({fit.users[1]:,} in the validation "
        f"period before it){later}",
    )
    studies = [draft.forward(fit, len(log.ids.items), has_categories, repeats)]
    if min(fit.users) < floor:
        print(
            "\nToo few users return and take an item that could have been recommended: a verdict "
            f"needs {floor} in each of these two periods.\nThe forward study will say so, and an "
            "in_window study with anchor: user is added."
        )
        reason = "The study above has too few users for a verdict"
        studies.append(draft.in_window(sizing.user_windows(log), reason))
    return studies
