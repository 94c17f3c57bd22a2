"""What the data look like: dataset.csv, preparation.csv, samples.csv and the users' segments."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.compute.sparse import row_sizes
from driftcal.counting import counted
from driftcal.datasets.storage import collect
from driftcal.evaluation import segments
from driftcal.evaluation.segments import Members
from driftcal.evaluation.study_data import StudyData
from driftcal.protocols.base import SPLITS
from driftcal.protocols.histories.base import History
from driftcal.protocols.samples import time_spans
from driftcal.protocols.samples.cutting import sample_of
from driftcal.protocols.samples.outliers import LateRows
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.samples.time_spans import TimeSpan
from driftcal.protocols.tasks.task import Task
from driftcal.reporting.wording import percent

Row = dict[str, Any]
#: If the items that have a category hold less than this share of the rows, that gets a warning.
_LOW_CATEGORY_COVERAGE = 0.5


@dataclass
class Description:
    tables: dict[str, pl.DataFrame]
    #: Each user's segments, as the public tables and as masks by fold and split.
    segments: list[pl.DataFrame] = field(default_factory=list)
    members: dict[tuple[int, str], Members] = field(default_factory=dict)
    #: Under `forward`, by fold and split, how many users can be evaluated.
    evaluated_users: dict[tuple[int, str], int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    late_rows: LateRows | None = None
    #: The times of all rows that the study used and, under `forward`, those by fold and split.
    used_span: TimeSpan | None = None
    period_spans: dict[tuple[int, str], TimeSpan | None] = field(default_factory=dict)

    def add_times(self, sample: Sample) -> None:
        """Widen `used_span` to hold the sample's rows."""
        self.used_span = time_spans.covering([self.used_span, time_spans.of_sample(sample)])

    def add_samples(self, rows: list[Row]) -> None:
        """Add samples.csv from the rows that `sample_row` gave, and any warning about it."""
        self.tables["samples"] = table_of(rows)
        users = max(row["users_with_every_item"] for row in rows)
        if users:
            self.warnings.append(
                f"Users who have every item get no list. The most in any sample is {users:,}."
            )


def table_of(rows: list[Row]) -> pl.DataFrame:
    """Return the rows as a table. Lengths are floats there, as in the tables of results."""
    table = pl.DataFrame(rows, infer_schema_length=None)
    return table.cast({"length": pl.Float64}) if "length" in table else table


def describe_samples(data: StudyData) -> Description:
    """Describe a study that holds out single rows. Its segments come from the whole log."""
    experiment, ids = data.experiment, data.log.ids
    whole_log = sample_of(collect(data.timeline.rows.select("user", "item")), ids)
    description = describe_dataset(data, whole_log, data.timeline.summary["steps"])
    groupings = data.groupings(whole_log)
    members = segments.members(groupings, len(ids.users))
    description.members = {(1, split): members for split in SPLITS}
    description.segments = [segments.table(groupings, ids)]
    rows = []
    for history in experiment.histories:
        sample = data.load_sample(experiment.protocol.sample_name(history, 1, "test"))
        description.add_times(sample)
        task = experiment.protocol.task(sample, history, 1, "test", experiment.study.seeds[0])
        rows.append(sample_row(history, sample.shape, len(sample.user), task, data.categories))
    description.add_samples(rows)
    return description


def describe_dataset(data: StudyData, whole_log: Sample, steps: list[Row]) -> Description:
    """Return the dataset's sizes, as in Table 1 of both papers, and what each step removed."""
    users, items = whole_log.shape
    interactions, summary = len(whole_log.user), data.timeline.summary
    dataset = {
        "dataset": data.experiment.study.dataset,
        "users": users,
        "items": items,
        "categories": None,
        "interactions": interactions,
        "sparsity": 1 - interactions / (users * items) if users else 1.0,
        "items_without_category": None,
        "start": summary.get("start"),
        "end": summary.get("end"),
        "window_size": summary.get("size"),
        "windows": summary.get("span"),
    }
    warnings = []
    if data.categories is not None:
        item_categories = data.categories[whole_log.item_codes]
        has_category = row_sizes(item_categories) > 0
        dataset["categories"] = len(np.unique(item_categories.indices))
        dataset["items_without_category"] = int((~has_category).sum())
        coverage = has_category[whole_log.item].mean()
        if coverage < _LOW_CATEGORY_COVERAGE:
            warnings.append(
                f"The categories cover only {has_category.sum():,} of the "
                f"{counted(items, 'item')}, and {percent(coverage)} of the interactions. "
                "Miscalibration describes those alone, and so says little about whole lists."
            )
    tables = {"dataset": table_of([dataset]), "preparation": table_of(steps)}
    return Description(tables, warnings=warnings)


def sample_row(
    history: History,
    shape: tuple[int, int],
    interactions: int,
    task: Task,
    categories: csr_array | None,
) -> Row:
    """Return a row of samples.csv: what one history trains on, and who is evaluated."""
    users, items = shape
    absent_share = None
    if len(task.audience):
        absent_share = float(task.training.is_absent[task.audience].mean())
    users_without_categories = None
    if categories is not None:
        categories_per_user = row_sizes(task.calibration_items[task.audience] @ categories)
        users_without_categories = int((categories_per_user == 0).sum())
    return {
        **history.columns,
        "users": users,
        "items": items,
        "interactions": interactions,
        "evaluated_users": len(task.users_with_relevant),
        "absent_share": absent_share,
        "users_without_categories": users_without_categories,
        "users_with_every_item": int((row_sizes(task.seen) == task.seen.shape[1]).sum()),
    }
