"""`driftcal init`: look at a log, say what is in it, and write a config that fits."""

import argparse
import shlex
import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from driftcal.cli import config_text, item_settings, non_purchases, option_errors, window_choice
from driftcal.cli.log_settings import LogColumns, inspect_log
from driftcal.cli.study_choice import SHARE_WORTH_REFRESHING, NewItems, Target
from driftcal.cli.window_choice import FEWEST_WINDOWS, ForwardWindows
from driftcal.config import likely_mistakes
from driftcal.config.base import parse
from driftcal.config.datasets import Dataset, Interactions
from driftcal.config.windows import LAST_WHOLE, Cutting, Size
from driftcal.counting import counted, listed
from driftcal.datasets import interactions
from driftcal.datasets.log import Log
from driftcal.datasets.storage import collect, row_count
from driftcal.errors import DriftcalError
from driftcal.install import ROOT
from driftcal.protocols.forward import Forward
from driftcal.protocols.samples import last_whole, outliers, windows
from driftcal.readers import data_warnings


def init(options: argparse.Namespace) -> None:
    """Write a config: a copy of a shipped study, or one that fits the user's log."""
    output: Path = options.output
    if output.exists():
        raise DriftcalError(f"{output} exists. Move it away, or name another file with --output")
    run_command = "driftcal run"
    if output != Path("config.yaml"):
        run_command += f" {shlex.quote(str(output))}"
    if options.study:
        text = (ROOT / "studies" / f"{options.study}.yaml").read_text(encoding="utf-8")
        _copy_module_of_study(options.study)
    else:
        text = _config_for_log(options, run_command)
    _create(output, text)
    print(f"\nWrote {output}. Next: {run_command}")


def _copy_module_of_study(study: str) -> None:
    """Copy the Python file of a study that has methods of its own, unless it is here already."""
    module = Path("studies", f"{study}.py")
    if (ROOT / module).exists() and not module.exists():
        module.parent.mkdir(exist_ok=True)
        _create(module, (ROOT / module).read_text(encoding="utf-8"))
        print(f"Wrote {module}, which the config imports.")


def _create(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise DriftcalError(f"cannot write {path}: {error.strerror}") from None


def _config_for_log(options: argparse.Namespace, run_command: str) -> str:
    """Read the log, print what it holds, and return the text of its config."""
    period = parse(Cutting, {"size": options.period}).duration if options.period else None
    with option_errors.for_log():
        columns = inspect_log(options)
        filters = non_purchases.filters(parse(Interactions, columns.settings), columns.names)
        for row_filter in filters:
            columns.settings.setdefault("where", {})[row_filter.column] = row_filter.condition
        log = _read_log(columns, options.timezone)

    rows = log.summary["steps"][-1]["rows"]
    repeats = rows - row_count(log.events.select("user", "item").unique())
    _show_log(log, columns, rows, repeats)
    for row_filter in filters:
        _show("Left out", f"{row_filter.reason}. To keep them, edit where in the config")

    categories = None
    with data_warnings.collected() as category_warnings:
        if options.categories:
            categories = _read_categories(options, columns.settings["item"], log)
    period_warnings = likely_mistakes.of_size(options.period, "--period")
    for warning in (*log.summary["warnings"], *category_warnings, *period_warnings):
        _show("Warning", warning)

    if "time" in columns.settings:
        target = Target.of(log, columns, options.target)
        studies = _studies_of_history(log, target, categories is not None, period)
    elif options.target:
        raise DriftcalError("--target needs a time column, since only a forward study has a target")
    else:
        print("\nWith no time column, the study is of popularity bias, and not of history.")
        studies = [config_text.random_study(len(log.ids.items))]
    item_names = item_settings.names(categories, columns.settings)
    dataset = config_text.dataset(columns, categories, item_names, options.timezone)
    return config_text.config(dataset, studies, run_command)


def _read_log(columns: LogColumns, timezone: str | None) -> Log:
    """Return the log as a run would read it, but with its rows in memory."""
    dataset = parse(Dataset, {"interactions": columns.settings, "timezone": timezone})
    assert dataset.interactions is not None
    with tempfile.TemporaryDirectory() as scratch:
        log = interactions.read(dataset.interactions, dataset.zone, Path(scratch))
        log.events = collect(log.events.drop("part", "line")).lazy()
    return log


def _read_categories(options: argparse.Namespace, log_item_column: str, log: Log) -> dict[str, Any]:
    """Print how many items have a category, and return the settings of `categories`."""
    with option_errors.for_categories(options):
        settings = item_settings.categories(options, log_item_column, log.ids.items)
        coverage = item_settings.category_coverage(settings, log.ids.items)
    encoding_note = option_errors.assumed_encoding_note(options)
    _show("Categories", f"{coverage}. {encoding_note}" if encoding_note else coverage)
    return settings


def _studies_of_history(
    log: Log, target: Target, has_categories: bool, period: Size | None
) -> list[str]:
    """Return a forward study, and an in_window one where the log is too small for a verdict."""
    min_users = Forward.Options().min_users
    allows_repeats = target.repeat_share >= config_text.MANY_REPEATS
    chosen = window_choice.forward_windows(log, target.events, allows_repeats, min_users, period)
    if chosen is None and period:
        raise DriftcalError(
            f"--period {period} needs a log of at least {FEWEST_WINDOWS} such periods, not "
            "counting stray dates or a last period that is thin or partial"
        )
    if chosen is None:
        finest = Size.of(window_choice.SIZES[0]).phrase(1)
        reason = f"The log has fewer than {FEWEST_WINDOWS} usable windows of {finest}"
        print(f"\n{reason}, so the study is in_window. For a forward one, give a finer --period.")
        return [config_text.in_window_study(window_choice.user_anchored_windows(log), reason)]

    _show_test_period(log, chosen)
    new_items = NewItems.of(log, target, chosen)
    _show_target(target)
    _show_new_items(new_items)
    studies = [
        config_text.forward_study(chosen, target, new_items, len(log.ids.items), has_categories)
    ]
    if chosen.fewest_users < min_users:
        print(
            f"\nToo few users return and have a row to predict: a verdict needs {min_users} in "
            "each of these two periods.\nThe forward study will say so, and an in_window study "
            "with anchor: user is added."
        )
        reason = "The study above has too few users for a verdict"
        if target.events:
            print("That study has no target, so it predicts events of every type.")
        studies.append(
            config_text.in_window_study(window_choice.user_anchored_windows(log), reason)
        )
    return studies


# What is printed.


def _show(label: str, text: str) -> None:
    print(f"{label + ':':<14}{text}")


def _show_log(log: Log, columns: LogColumns, rows: int, repeats: int) -> None:
    _show_columns(columns)
    removals = [
        f"{step['step']}: {step['removed']:,}" for step in log.summary["steps"] if step["removed"]
    ]
    left_out = f" (left out, by {'; '.join(removals)})" if removals else ""
    _show("Rows", f"{rows:,}{left_out}")
    if "time" in columns.settings:
        _show_span(log)
    _show("Users", f"{len(log.ids.users):,}")
    _show("Items", f"{len(log.ids.items):,}")
    repeated = f"{counted(repeats, 'row')} ({repeats / rows:.1%})"
    _show("Repeats", f"{repeated} with the same user and item as an earlier row")
    _show_event_types(columns, has_removals=bool(removals))


def _show_columns(columns: LogColumns) -> None:
    roles = {
        columns.settings.get(role): role for role in ("user", "item", "time", "event", "rating")
    }
    names = [name.strip() for name in columns.names]
    with_roles = [f"{name} ({roles[name]})" if name in roles else name for name in names]
    _show("Columns", ", ".join(with_roles))


def _show_span(log: Log) -> None:
    start, end = outliers.usual_span(log.events, Size(1, "d"))
    text = f"{windows.day(start, log.zone)} to {windows.day(end, log.zone)}"
    strays = row_count(log.events.filter(~pl.col("time").is_between(start, end)))
    if strays:
        text += f" (rows with stray dates beyond: {strays:,})"
    _show("Span", text)


def _show_event_types(columns: LogColumns, has_removals: bool) -> None:
    for column, counts in columns.event_counts.items():
        text = ", ".join(f"{event} ({count:,})" for event, count in sorted(counts.items()))
        if has_removals:
            text += ", before any row is left out"
        if columns.is_unfiltered(column) and column != columns.event:
            option = f"--where {shlex.quote(column)}=A,B"
            text += f". A row of any type counts as positive: {option} picks some"
        _show("Event types", f"{column}: {text}")


def _show_target(target: Target) -> None:
    if target.events:
        _show(
            "Target",
            f"The forward study predicts {listed(target.events)}, and takes all events as "
            "history. --target A,B picks others",
        )
    elif len(target.all_events) > 1:
        _show("Target", "The forward study predicts events of every type. --target A,B picks some")


def _show_new_items(new_items: NewItems) -> None:
    if new_items.share < SHARE_WORTH_REFRESHING:
        return
    text = (
        f"In the last two periods, {new_items.share:.0%} of returning users' rows to predict are "
        "on new items"
    )
    if new_items.intervals:
        text += f", so the study also measures refreshing every {listed(new_items.intervals)}"
    else:
        text += ". Refreshing the lists may pay, but the log's times are too coarse to measure that"
    _show("New items", text)


def _show_test_period(log: Log, chosen: ForwardWindows) -> None:
    first_day, last_day = window_choice.days_of_test_period(log, chosen)
    days = first_day if first_day == last_day else f"{first_day} to {last_day}"
    text = (
        f"{days} ({counted(chosen.horizon, 'window')} of {chosen.size.phrase(1)}), with "
        f"{counted(chosen.test_users, 'user')} to evaluate ({chosen.validation_users:,} in "
        "the validation period before it)"
    )
    if last_whole.has_rows_after(log.events, chosen.last_time):
        text += ". Later rows look like a partial window, or have stray dates"
    _show("Test period", text)
    _show(
        "Newer rows", f"The config has end: {LAST_WHOLE}, so the test period moves on with the log"
    )
