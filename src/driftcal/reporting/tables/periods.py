"""What each predicted period of a `forward` study looks like."""

import polars as pl

from driftcal.datasets import prepare
from driftcal.evaluation import segments
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.study_data import StudyData
from driftcal.protocols.base import SPLITS
from driftcal.protocols.histories.base import ALL
from driftcal.protocols.samples import windows
from driftcal.protocols.samples.cutting import sample_of
from driftcal.protocols.samples.timeline import collapsed, with_repeats
from driftcal.readers.notices import counted
from driftcal.reporting.tables.description import Description, Row, of_dataset, sample_row, table
from driftcal.reporting.tables.drift import drift
from driftcal.reporting.wording import histories_phrase


def of_periods(data: StudyData) -> Description:
    experiment, ids, categories = data.experiment, data.log.ids, data.categories
    rows, removals = prepare.apply(data.timeline.rows, data.steps, data.log)
    pairs = pl.concat(collapsed(rows.select("user", "item"), len(ids.users)))
    steps = with_repeats(data.timeline.summary["steps"] + removals, len(pairs))
    found = of_dataset(data, sample_of(pairs, ids), steps)
    samples, periods, drifts = [], [], []
    for fold, split in ((fold, split) for fold in experiment.folds for split in SPLITS):
        place = {"fold": fold, "split": split}
        sample = data.load_sample(experiment.protocol.sample_name(ALL, fold, split))
        thirds = found.thirds[fold, split] = segments.thirds(sample, categories, len(ids.users))
        found.segments.append(
            segments.table(thirds, ids).with_columns(fold=fold, split=pl.lit(split))
        )
        for history in experiment.histories:
            task = experiment.protocol.task(sample, history, fold, split, 0)
            training = task.training
            shape = int((~training.is_absent).sum()), int((training.item_degree > 0).sum())
            samples.append(
                sample_row(history, shape, training.matrix.nnz, task, categories) | place
            )
            if categories is not None and (fold, split) == (1, "test"):
                measured = drift(task, sample.item_codes, categories, experiment.study.calibration)
                drifts.append(history.columns | measured)
        found.users[fold, split] = len(task.tested)
        periods.append(place | _period_row(sample.period, len(task.tested)))
    found.add_samples(samples)
    found.tables["periods"] = table(periods)
    if drifts:
        found.tables["drift"] = table(drifts)
    usable = data.timeline.rows.filter(prepare.row_condition(data.steps, data.log.zone))
    found.late_rows = windows.late_rows(usable, experiment.study.windowing.duration, data.log.zone)
    found.warnings[:0] = _warnings(
        experiment, periods[1], data.timeline.summary["span"], found.late_rows
    )
    return found


def _period_row(period: Row, evaluated: int) -> Row:
    returning = period["active_users"] - period["new_users"]
    return {key: value for key, value in period.items() if key != "clock"} | {
        "users_without_new_candidate": returning - evaluated,
        "evaluated_users": evaluated,
    }


def _warnings(
    experiment: Experiment, test: Row, span: int, late: windows.LateRows | None
) -> list[str]:
    found, size = [], experiment.study.windowing.duration
    if late:
        found.append(f"Some {late.problem}. To leave them out, set windows.end: {late.end}")
    elif test["rows"] < test["usual_rows"] / 2:
        found.append(
            f"The test period holds {counted(test['rows'], 'row')}, under half the usual "
            f"{test['usual_rows']:,.0f}. If the log ends inside a window, set windows.end to the "
            "last day of the window before."
        )
    reach = span - len(experiment.protocol.sample_names) * experiment.forward_options.horizon
    if long := [h for h in experiment.histories if not h.keeps_all and (h.length or 0) > reach]:
        found.append(
            f"The log reaches only {size.phrase(reach)} back from the earliest validation period. "
            f"There, these are in effect all history: {histories_phrase(long, size)}."
        )
    return found
