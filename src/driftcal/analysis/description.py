"""What the data look like: the dataset, each sample and each predicted period."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.analysis import segments
from driftcal.analysis.drift import drift
from driftcal.analysis.wording import histories_phrase
from driftcal.compute.sparse import row_sizes
from driftcal.config.datasets import Step
from driftcal.config.studies import Study
from driftcal.data import prepare
from driftcal.data.cutting import sample_of
from driftcal.data.log import Log
from driftcal.data.parquet import collect
from driftcal.data.sample import Sample
from driftcal.data.timeline import Timeline, collapsed, with_repeats
from driftcal.files import read_json
from driftcal.paths import StudyPaths
from driftcal.protocols.task import History, Task
from driftcal.protocols.trial import SPLITS, Trial

Row = dict[str, Any]


@dataclass
class Description:
    tables: dict[str, pl.DataFrame]
    #: Each user's segments as a public table, and by sample name as arrays.
    segments: list[pl.DataFrame] = field(default_factory=list)
    thirds: dict[str, np.ndarray] = field(default_factory=dict)
    #: Under `forward`, by fold and split, how many users can be evaluated.
    users: dict[int, dict[str, int]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def describe(
    study: Study, paths: StudyPaths, log: Log, steps: list[Step], categories: csr_array | None
) -> Description:
    timeline = Timeline.load(paths)
    whole, report = _whole_log(timeline, log, steps, study.protocol == "forward")
    dataset = _dataset_row(study.dataset, whole, categories, timeline.about)
    found = Description({"dataset": pl.DataFrame([dataset]), "preparation": pl.DataFrame(report)})
    if study.protocol == "forward":
        _add_periods(found, study, paths, log, categories)
        found.warnings += _period_warnings(study, found.tables["periods"], timeline.about["span"])
    else:
        found.thirds["all"] = segments.thirds(whole, categories, len(log.ids.users))
        found.segments.append(segments.table(found.thirds["all"], log.ids))
        rows = []
        for history in study.histories:
            trial = Trial(study.protocol, history.name)
            sample = trial.load(paths)["test"]
            task = trial.task(sample, "test", study.seeds[0])
            rows.append(_sample_row(history, sample.shape, len(sample.user), task, categories))
        found.tables["samples"] = _table(rows)
    if full := found.tables["samples"]["users_with_every_item"].max():
        found.warnings.append(
            f"Users who have every item get no list, and BPR skips them: {full!s}."
        )
    return found


def _table(rows: list[Row]) -> pl.DataFrame:
    return pl.DataFrame(rows, infer_schema_length=None)


def _whole_log(
    timeline: Timeline, log: Log, steps: list[Step], is_forward: bool
) -> tuple[Sample, list[Row]]:
    """The prepared log's pairs, and what each step removed from it."""
    if not is_forward:
        return sample_of(collect(timeline.rows.select("user", "item")), log.ids), timeline.about[
            "steps"
        ]
    rows, removals = prepare.apply(timeline.rows, steps, log)
    pairs = pl.concat(collapsed(rows.select("user", "item"), len(log.ids.users)))
    return sample_of(pairs, log.ids), with_repeats(timeline.about["steps"] + removals, len(pairs))


def _dataset_row(name: str, sample: Sample, categories: csr_array | None, about: Row) -> Row:
    """Table 1 of both papers."""
    users, items = sample.shape
    own = None if categories is None else categories[sample.item_codes]
    return {
        "dataset": name,
        "users": users,
        "items": items,
        "categories": None if own is None else len(np.unique(own.indices)),
        "interactions": len(sample.user),
        "sparsity": 1 - len(sample.user) / (users * items) if users else 1.0,
        "items_without_category": None if own is None else int((row_sizes(own) == 0).sum()),
        **{key: about.get(key) for key in ("start", "end")},
        "window_size": about.get("size"),
        "windows": about.get("span"),
    }


def _sample_row(
    history: History, shape: tuple[int, int], rows: int, task: Task, categories: csr_array | None
) -> Row:
    """Who and what one history setting trains and is judged on."""
    audience = task.audience
    profiled = None if categories is None else row_sizes(task.consumed[audience] @ categories)
    return {
        **_history_columns(history),
        "users": shape[0],
        "items": shape[1],
        "interactions": rows,
        "evaluated_users": len(task.tested),
        "absent_share": float(task.training.is_absent[audience].mean()) if len(audience) else None,
        "users_without_categories": None if profiled is None else int((profiled == 0).sum()),
        "users_with_every_item": int((row_sizes(task.seen) == task.seen.shape[1]).sum()),
    }


def _history_columns(history: History) -> Row:
    return {"history": history.kind, "length": history.length and float(history.length)}


def _add_periods(
    found: Description, study: Study, paths: StudyPaths, log: Log, categories: csr_array | None
) -> None:
    samples, periods, drifts = [], [], []
    for fold, split in ((fold, split) for fold in range(1, study.folds + 1) for split in SPLITS):
        name, place = Trial("forward", fold=fold).sample_name(split), {"fold": fold, "split": split}
        sample = Sample.load(paths.sample(name))
        found.thirds[name] = segments.thirds(sample, categories, len(log.ids.users))
        table = segments.table(found.thirds[name], log.ids)
        found.segments.append(table.with_columns(fold=fold, split=pl.lit(split)))
        for history in study.histories:
            task = Trial("forward", history.name, fold, study.repeats).task(sample, split, 0)
            training = task.training
            shape = int((~training.is_absent).sum()), int((training.item_degree > 0).sum())
            samples.append(
                _sample_row(history, shape, training.matrix.nnz, task, categories) | place
            )
            if categories is not None and (fold, split) == (1, "test"):
                measured = drift(task, sample.item_codes, categories, study.calibration)
                drifts.append(_history_columns(history) | measured)
        found.users.setdefault(fold, {})[split] = len(task.tested)
        periods.append(place | _period_row(read_json(paths.sample_about(name)), len(task.tested)))
    found.tables |= {"samples": _table(samples), "periods": _table(periods)}
    if drifts:
        found.tables["drift"] = _table(drifts)


def _period_row(about: Row, evaluated: int) -> Row:
    return {
        "start": about["start"],
        "end": about["end"],
        "rows": about["period_rows"],
        "usual_rows": about["usual_rows"],
        "active_users": about["active_users"],
        "new_users": about["new_users"],
        "users_without_new_candidate": about["active_users"] - about["new_users"] - evaluated,
        "evaluated_users": evaluated,
    }


def _period_warnings(study: Study, periods: pl.DataFrame, span: int) -> list[str]:
    found, size = [], study.cut.step
    test = periods.filter(fold=1, split="test").row(0, named=True)
    if test["rows"] < test["usual_rows"] / 2:
        found.append(
            f"The test period holds {test['rows']:,} rows, under half the usual "
            f"{test['usual_rows']:,.0f}. If the log ends inside a window, set windows.end to the "
            "last day of the window before."
        )
    reach = span - (study.folds + 1) * study.horizon
    if long := [History("window", length) for length in study.cut.lengths if length > reach]:
        found.append(
            f"The log reaches only {size.phrase(reach)} back from the earliest validation period. "
            f"There, these are the same as all history: {histories_phrase(long, size)}."
        )
    return found
