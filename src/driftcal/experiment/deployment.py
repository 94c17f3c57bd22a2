"""Lists to deploy: a chosen setting, refitted on windows that end at the log's last event."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.config.datasets import Items, Step
from driftcal.config.windows import Cutting, Size
from driftcal.data import prepare, windows
from driftcal.data.categories import known_rows
from driftcal.data.cutting import with_repeated_rows
from driftcal.data.log import Ids, Log
from driftcal.data.parquet import collect
from driftcal.data.sample import Sample
from driftcal.errors import DriftcalError
from driftcal.experiment.fitting import Recipe
from driftcal.experiment.protocol import Protocol
from driftcal.experiment.records import named_lists
from driftcal.histories.base import History
from driftcal.rerankers.variants import Reranking, all_lists
from driftcal.tasks.catalogue import Catalogue
from driftcal.tasks.scoring import Scorer

# A newest window with less than this share of the usual rows is nearly empty.
_NEARLY_EMPTY = 0.05


def up_to_date(log: Log, steps: list[Step], size: Size) -> Sample:
    """The whole log but its stray last dates, whatever `windows.end` says, with no future.

    Its windows count back from the last event, because a partial calendar window would make a
    short history shorter than the one that was tested.
    """
    usable = log.events.filter(prepare.row_condition(steps, log.zone))
    rows = log.events.filter(pl.col("time") <= windows.body(usable, size)[1])
    rows, _ = prepare.apply(rows, steps, log)
    last = collect(rows.select(pl.col("time").max())).item()
    rows = windows.number(rows, Cutting(size=str(size), anchor="latest"), last, log.zone)
    _refuse_late_rows(rows, size, log.zone)
    sample = with_repeated_rows(rows, log.ids)
    sample.future_user = sample.future_item = np.empty(0, np.int32)
    return sample


def _refuse_late_rows(rows: pl.LazyFrame, size: Size, zone: str) -> None:
    counts = collect(rows.group_by("window").agg(rows=pl.len(), last=pl.col("time").max()))
    counts = counts.sort("window")
    # The late rows may fill several windows thinly, so the newest 1% says nothing of the usual.
    body = counts.filter(pl.col("rows").cum_sum() > 0.01 * pl.col("rows").sum())
    usual = np.median(body["rows"][:8])
    if counts["rows"][0] < _NEARLY_EMPTY * usual:
        until = windows.spelled(counts.filter(pl.col("rows") >= usual / 2)["last"][0], size, zone)
        raise DriftcalError(
            f"the log's last {size.phrase(1)}, up to {windows.day(counts['last'][0], zone)}, holds "
            f"{counts['rows'][0]:,} of the usual {usual:,.0f} rows, which is too few to make lists "
            f"from. Leave the late rows out with the dataset's prepare: until, as in "
            f"prepare: [{{until: {until}}}]"
        )


def lists(
    protocol: Protocol,
    history: History,
    recipe: Recipe,
    reranking: Reranking,
    sample: Sample,
    ids: Ids,
    categories: csr_array | None,
) -> pl.DataFrame:
    """Each user's items by rank."""
    study, available = protocol.study, protocol.options.available
    context = protocol.context(
        Catalogue(sample, ids, categories), history, 0, "test", study.seeds[0]
    )
    training = context.task.training
    training.unavailable = _unavailable(available, sample, ids) if available else None
    scorer = Scorer(recipe.fit(training), context.task)
    return named_lists(all_lists(scorer, [reranking], context)[0], sample, ids)


def _unavailable(available: Items, sample: Sample, ids: Ids) -> np.ndarray:
    """The sample's items that the list does not name."""
    listed = np.concatenate(
        [rows["#item"].to_numpy() for _, rows in known_rows(available, ids.items)]
    )
    missing = np.flatnonzero(~np.isin(sample.item_codes, listed))
    if len(missing) == sample.shape[1]:
        raise DriftcalError(f"no item of {available.path} is left in the log after prepare")
    return missing
