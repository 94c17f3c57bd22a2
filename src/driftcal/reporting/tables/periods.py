"""What the data of a `forward` study look like, period by period: periods.csv and the rest."""

from collections.abc import Iterator
from itertools import product

import polars as pl

from driftcal.config.windows import LAST_WHOLE
from driftcal.counting import counted
from driftcal.datasets import prepare
from driftcal.evaluation import segments
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.study_data import StudyData
from driftcal.protocols.base import SPLITS
from driftcal.protocols.histories.base import ALL, History
from driftcal.protocols.samples import outliers, time_spans
from driftcal.protocols.samples.cutting import sample_of
from driftcal.protocols.samples.timeline import collapsed, with_repeats
from driftcal.protocols.tasks.task import Task
from driftcal.reporting.tables.description import (
    Description,
    Row,
    describe_dataset,
    sample_row,
    table_of,
)
from driftcal.reporting.tables.drift import drift_of, drift_rows
from driftcal.reporting.wording import histories_phrase


def describe_periods(data: StudyData) -> Description:
    """Describe a `forward` study. Each period's segments come from the log before it."""
    experiment, ids = data.experiment, data.log.ids
    description = _describe_prepared_log(data)
    sample_rows, drifts, period_rows = [], {}, {}
    for fold, split in product(experiment.folds, SPLITS):
        sample = data.load_sample(experiment.protocol.sample_name(ALL, fold, split))
        description.add_times(sample)
        description.period_spans[fold, split] = time_spans.of_period(sample)
        groupings = data.groupings(sample)
        description.members[fold, split] = segments.members(groupings, len(ids.users))
        description.segments.append(
            segments.table(groupings, ids).with_columns(fold=fold, split=pl.lit(split))
        )
        keys = {"fold": fold, "split": split}
        for history in experiment.histories:
            task = experiment.protocol.task(sample, history, fold, split, seed=0)
            sample_rows.append(_training_row(data, history, task) | keys)
            if data.categories is not None and (fold, split) == (1, "test"):
                calibration = experiment.study.calibration
                drifts[history] = drift_of(task, sample.item_codes, data.categories, calibration)
        evaluated_users = len(task.users_with_relevant)  # They are the same under every history.
        description.evaluated_users[fold, split] = evaluated_users
        period_rows[fold, split] = keys | _period_row(sample.period_summary, evaluated_users)
    description.add_samples(sample_rows)
    description.tables["periods"] = table_of(list(period_rows.values()))
    if drifts:
        description.tables["drift"] = table_of(drift_rows(drifts))
    description.late_rows = _late_rows(data)
    span = data.timeline.summary["span"]
    warnings = period_warnings(experiment, period_rows[1, "test"], span, description.late_rows)
    description.warnings = [*warnings, *description.warnings]
    return description


def _describe_prepared_log(data: StudyData) -> Description:
    """Describe the whole log after its `prepare` steps, with one row for each user and item."""
    rows, removed_by_step = prepare.apply(data.timeline.rows, data.steps, data.log)
    pairs = pl.concat(collapsed(rows.select("user", "item"), len(data.log.ids.users)))
    steps = with_repeats(data.timeline.summary["steps"] + removed_by_step, len(pairs))
    return describe_dataset(data, sample_of(pairs, data.log.ids), steps)


def _training_row(data: StudyData, history: History, task: Task) -> Row:
    """Return a row of samples.csv, which counts only what the history keeps of the sample."""
    training = task.training
    users = int((~training.is_absent).sum())
    items = int((training.item_degree > 0).sum())
    return sample_row(history, (users, items), training.matrix.nnz, task, data.categories)


def _period_row(period: Row, evaluated_users: int) -> Row:
    row = {key: value for key, value in period.items() if key not in ("clock", "time_span")}
    returning_users = period["active_users"] - period["new_users"]
    row["users_without_new_candidate"] = returning_users - evaluated_users
    row["evaluated_users"] = evaluated_users
    return row


def _late_rows(data: StudyData) -> outliers.LateRows | None:
    zone = data.log.zone
    usable_rows = data.timeline.rows.filter(prepare.row_condition(data.steps, zone))
    return outliers.late_rows(usable_rows, data.experiment.study.windowing.duration, zone)


def period_warnings(
    experiment: Experiment, test_period: Row, span: int, late_rows: outliers.LateRows | None
) -> Iterator[str]:
    """Yield a warning if the test period is thin, and one if the log's `span` is too short."""
    if late_rows:
        yield f"Some {late_rows.problem}. To leave them out, set windows.end: {late_rows.end}"
    elif test_period["rows"] < test_period["usual_rows"] / 2:
        if experiment.study.windowing.end == LAST_WHOLE:
            advice = (
                f"The setting {LAST_WHOLE} leaves out at most one thin window. To end the log "
                "sooner, set windows.end to a date."
            )
        else:
            advice = (
                "If the log ends inside a window, set windows.end to the last day of the window "
                f"before, or to {LAST_WHOLE}."
            )
        yield (
            f"The test period holds {counted(test_period['rows'], 'row')}, under half the usual "
            f"{test_period['usual_rows']:,.0f}. {advice}"
        )
    periods = len(experiment.protocol.sample_names)
    windows_before = span - periods * experiment.forward_options.horizon
    too_long = [
        history
        for history in experiment.histories
        if not history.keeps_all and (history.length or 0) > windows_before
    ]
    if too_long:
        size = experiment.study.windowing.duration
        yield (
            f"The log reaches only {size.phrase(windows_before)} back from the earliest validation "
            f"period. There, these are in effect all history: {histories_phrase(too_long, size)}."
        )
