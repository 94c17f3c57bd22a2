"""Lists to deploy: a chosen setting, refitted on windows that end at the log's last event."""

from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.config.datasets import Items, Step
from driftcal.config.studies import Study
from driftcal.config.windows import Cutting
from driftcal.data import prepare, windows
from driftcal.data.categories import known_rows
from driftcal.data.cutting import sample_of
from driftcal.data.log import Ids, Log
from driftcal.data.parquet import collect
from driftcal.data.sample import Sample
from driftcal.data.timeline import Timeline, collapsed
from driftcal.errors import DriftcalError
from driftcal.experiment.fitting import Recipe
from driftcal.experiment.records import named_lists
from driftcal.protocols import forward
from driftcal.protocols.task import History
from driftcal.rerankers.apply import Sweeps, all_lists
from driftcal.rerankers.base import Context
from driftcal.scoring import Scorer


def up_to_date(timeline: Timeline, log: Log, steps: list[Step]) -> Sample:
    """The whole log, with no future.

    Its windows count back from the last event, because a partial calendar window would make a
    short history shorter than the one that was tested.
    """
    rows, _ = prepare.apply(timeline.rows.drop("window"), steps, log)
    last = collect(rows.select(pl.col("time").max())).item()
    cutting = Cutting(size=timeline.about["size"], anchor="latest")
    rows = windows.number(rows, cutting, last, log.zone)
    sample = sample_of(pl.concat(collapsed(rows, len(log.ids.users))), log.ids)
    sample.future_user = sample.future_item = np.empty(0, np.int32)
    return sample


def lists(
    study: Study, chosen: dict[str, Any], sample: Sample, ids: Ids, categories: csr_array | None
) -> pl.DataFrame:
    """Each user's items by rank. `chosen` is the verdict's recommended setting."""
    history = History(chosen["history"], chosen["length"])
    task = forward.task(sample, history, study.seeds[0], -1, study.repeats)
    model = Recipe(chosen["type"], chosen["settings"], chosen["epochs"]).fit(task.training)
    barred = _unavailable(study.available, sample, ids) if study.available else None
    tagged = None if categories is None else categories[sample.item_codes]
    context = Context(task, study.top_k, tagged, study.calibration)
    sweeps = _only(study.sweeps_of(chosen["model"]), chosen)
    return named_lists(all_lists(Scorer(model, task, barred), sweeps, context)[-1], sample, ids)


def _unavailable(available: Items, sample: Sample, ids: Ids) -> np.ndarray:
    """The sample's items that the list does not name."""
    listed = np.concatenate(
        [rows["#item"].to_numpy() for _, rows in known_rows(available, ids.items)]
    )
    missing = np.flatnonzero(~np.isin(sample.item_codes, listed))
    if len(missing) == sample.shape[1]:
        raise DriftcalError(f"no item of {available.path} is left in the log after prepare")
    return missing


def _only(sweeps: Sweeps, chosen: dict[str, Any]) -> Sweeps:
    """The sweep that holds nothing but the chosen re-ranker setting."""
    if chosen["reranker"] == "none":
        return {}
    sweep = sweeps[chosen["reranker"]]
    fixed = {key: [chosen[key]] for key in ("weight", "profile") if key in sweep["options"]}
    return {chosen["reranker"]: {"type": sweep["type"], "options": sweep["options"] | fixed}}
