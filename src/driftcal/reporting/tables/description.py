"""What the data look like: the dataset, and each sample of it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.compute.sparse import row_sizes
from driftcal.datasets.parquet import collect
from driftcal.evaluation import segments
from driftcal.evaluation.study_data import StudyData
from driftcal.protocols.base import SPLITS
from driftcal.protocols.histories.base import History
from driftcal.protocols.samples.cutting import sample_of
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.samples.windows import LateRows
from driftcal.protocols.tasks.task import Task
from driftcal.readers.notices import counted
from driftcal.reporting.wording import percent

Row = dict[str, Any]
_LOW_COVERAGE = 0.5


@dataclass
class Description:
    tables: dict[str, pl.DataFrame]
    #: Each user's segments as a public table, and as arrays by fold and split.
    segments: list[pl.DataFrame] = field(default_factory=list)
    thirds: dict[tuple[int, str], np.ndarray] = field(default_factory=dict)
    #: Under `forward`, by fold and split, how many users can be evaluated.
    users: dict[tuple[int, str], int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    late_rows: LateRows | None = None

    def add_samples(self, rows: list[Row]) -> None:
        self.tables["samples"] = table(rows)
        if full := max(row["users_with_every_item"] for row in rows):
            self.warnings.append(
                f"Users who have every item get no list. The most in any sample is {full:,}."
            )


def table(rows: list[Row]) -> pl.DataFrame:
    frame = pl.DataFrame(rows, infer_schema_length=None)
    return frame.cast({"length": pl.Float64}) if "length" in frame else frame


def of_samples(data: StudyData) -> Description:
    """For the protocols that hold out single rows. Their segments come from the whole log."""
    experiment, ids, categories = data.experiment, data.log.ids, data.categories
    whole_log = sample_of(collect(data.timeline.rows.select("user", "item")), ids)
    found = of_dataset(data, whole_log, data.timeline.summary["steps"])
    thirds = segments.thirds(whole_log, categories, len(ids.users))
    found.thirds = {(1, split): thirds for split in SPLITS}
    found.segments.append(segments.table(thirds, ids))
    rows = []
    for history in experiment.histories:
        sample = data.load_sample(experiment.protocol.sample_name(history, 1, "test"))
        task = experiment.protocol.task(sample, history, 1, "test", experiment.study.seeds[0])
        rows.append(sample_row(history, sample.shape, len(sample.user), task, categories))
    found.add_samples(rows)
    return found


def of_dataset(data: StudyData, whole_log: Sample, steps: list[Row]) -> Description:
    """Table 1 of both papers, and what each step removed."""
    (users, items), summary = whole_log.shape, data.timeline.summary
    own = None if data.categories is None else data.categories[whole_log.item_codes]
    dataset = {
        "dataset": data.experiment.study.dataset,
        "users": users,
        "items": items,
        "categories": None if own is None else len(np.unique(own.indices)),
        "interactions": len(whole_log.user),
        "sparsity": 1 - len(whole_log.user) / (users * items) if users else 1.0,
        "items_without_category": None if own is None else int((row_sizes(own) == 0).sum()),
        **{key: summary.get(key) for key in ("start", "end")},
        "window_size": summary.get("size"),
        "windows": summary.get("span"),
    }
    found = Description({"dataset": table([dataset]), "preparation": table(steps)})
    if own is not None and (covered := row_sizes(own) > 0)[whole_log.item].mean() < _LOW_COVERAGE:
        found.warnings.append(
            f"The categories cover only {covered.sum():,} of the {counted(items, 'item')}, and "
            f"{percent(covered[whole_log.item].mean())} of the interactions. Miscalibration "
            "describes those alone, and so says little about whole lists."
        )
    return found


def sample_row(
    history: History, shape: tuple[int, int], rows: int, task: Task, categories: csr_array | None
) -> Row:
    """Who and what one history setting trains and is judged on."""
    audience = task.audience
    profiled = None if categories is None else row_sizes(task.consumed[audience] @ categories)
    return {
        **history.columns,
        "users": shape[0],
        "items": shape[1],
        "interactions": rows,
        "evaluated_users": len(task.tested),
        "absent_share": float(task.training.is_absent[audience].mean()) if len(audience) else None,
        "users_without_categories": None if profiled is None else int((profiled == 0).sum()),
        "users_with_every_item": int((row_sizes(task.seen) == task.seen.shape[1]).sum()),
    }
