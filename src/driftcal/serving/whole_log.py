"""Fitting a recommender on the whole of a dataset, in windows that end at its last row."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.config.datasets import Interactions
from driftcal.config.forward import ForwardOptions
from driftcal.config.prepare import Step
from driftcal.config.windows import Cutting, Size
from driftcal.counting import counted
from driftcal.datasets import prepare
from driftcal.datasets.log import Log
from driftcal.datasets.storage import collect, row_count
from driftcal.errors import DriftcalError
from driftcal.protocols.samples import outliers, windows
from driftcal.protocols.samples.cutting import with_repeated_rows
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.readers.data_warnings import add_warning
from driftcal.serving import availability
from driftcal.serving.catalogue import ItemFacts
from driftcal.serving.recommender import Recommender
from driftcal.serving.served_log import FittedLog
from driftcal.serving.setting import ServingSetting
from driftcal.serving.update_reader import ReaderSettings

#: The keys of a dataset's `interactions` that also hold for the rows of an update.
_KEYS_FOR_UPDATES = {
    "user",
    "item",
    "time",
    "time_format",
    "event",
    "rating",
    "min_rating",
    "decimal",
    "where",
}


class WholeDataset(NamedTuple):
    log: Log
    #: The log's items by categories.
    categories: csr_array | None
    #: The dataset's `prepare` list.
    steps: list[Step]
    #: How the log was read. A synthetic log was not.
    interactions: Interactions | None


def fit(dataset: WholeDataset, setting: ServingSetting, options: ForwardOptions) -> Recommender:
    """Return the fitted recommender. Of the options, only `available` and `exclude` count."""
    log = dataset.log
    sample = _up_to_date(log, dataset.steps, setting.size)
    disliked = availability.disliked(log, dataset.steps, sample)
    fitted_log = as_fitted_log(
        SampleWithIds(sample, log.ids, dataset.categories), log.zone, disliked, options
    )
    del sample  # It is as large as the log, and the fit needs the room.
    return Recommender.fitted_on(fitted_log, setting, _reader_settings(dataset))


def as_fitted_log(
    with_ids: SampleWithIds, zone: str, disliked: csr_array, options: ForwardOptions
) -> FittedLog:
    """Return a sample's rows before its cut-off, in the form that a recommender is fitted on."""
    sample = with_ids.sample
    rows, _ = sample.all_rows()
    return FittedLog(
        users=with_ids.ids.users.gather(sample.user_codes),
        items=_item_facts(with_ids, options),
        rows=rows,
        disliked=disliked,
        zone=zone,
        event_names=sample.event_names,
    )


def _up_to_date(log: Log, steps: list[Step], size: Size) -> Sample:
    """Return the whole log but for outliers at its end, whatever `windows.end` says.

    Its windows count back from the last row, because a partial calendar window would make a short
    history shorter than the one that was tested.
    """
    usable = log.events.filter(prepare.row_condition(steps, log.zone))
    _, usual_end = outliers.usual_span(usable, size)
    if strays := row_count(usable.filter(pl.col("time") > usual_end)):
        add_warning(
            f"The fit leaves out {counted(strays, 'row')} dated far beyond the rest of the log, "
            f"which ends on {windows.day(usual_end, log.zone)}."
        )
    rows, _ = prepare.apply(log.events.filter(pl.col("time") <= usual_end), steps, log)
    last = collect(rows.select(pl.col("time").max())).item()
    rows = windows.number(rows, Cutting(size=str(size), anchor="latest"), last, log.zone)
    if late := outliers.late_rows(rows, size, log.zone):
        raise DriftcalError(
            f"{late.problem}, which is too few to make lists from. Leave them out with the "
            f"dataset's prepare: until, as in prepare: [{{until: {late.end}}}]"
        )
    return with_repeated_rows(rows, log)


def _item_facts(with_ids: SampleWithIds, options: ForwardOptions) -> ItemFacts:
    table, codes = availability.offered_items(options, with_ids), with_ids.sample.item_codes
    order = np.append(codes, np.setdiff1d(np.arange(len(table)), codes))
    categories = with_ids.dataset_categories
    if categories is not None:
        categories = categories.copy()
        categories.resize(len(table), categories.shape[1])  # Items beyond the log's have none.
        categories = categories[order]
    return ItemFacts(table[order], len(codes), categories, offers_others=options.available is None)


def _reader_settings(dataset: WholeDataset) -> ReaderSettings:
    """Return how the log was read, with any `min_rating` of `prepare`, and without its files."""
    keys: dict[str, Any] = {"user": "user", "item": "item", "time": "time"}
    if dataset.interactions:
        keys = dataset.interactions.model_dump(mode="json", include=_KEYS_FOR_UPDATES)
    limits = [keys.get("min_rating"), *(step.min_rating for step in dataset.steps)]
    keys["min_rating"] = max((limit for limit in limits if limit is not None), default=None)
    return ReaderSettings(
        path="an update", date_order=dataset.log.summary.get("date_order"), **keys
    )
