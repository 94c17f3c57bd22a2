"""Lists to deploy: a chosen setting, refitted on windows that end at the log's last event."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.config.datasets import Step
from driftcal.config.windows import Cutting, Size
from driftcal.datasets import prepare
from driftcal.datasets.log import Log
from driftcal.datasets.parquet import collect
from driftcal.errors import DriftcalError
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.records import named_lists
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.models.scoring import Scorer
from driftcal.protocols.samples import windows
from driftcal.protocols.samples.cutting import with_repeated_rows
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.rerankers.lists import listed_scores, swept
from driftcal.serving.availability import unavailable

_MOST_SHOWN = 20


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
    if late := windows.late_rows(rows, size, log.zone):
        raise DriftcalError(
            f"{late.problem}, which is too few to make lists from. Leave them out with the "
            f"dataset's prepare: until, as in prepare: [{{until: {late.end}}}]"
        )
    sample = with_repeated_rows(rows, log.ids)
    sample.future_user = sample.future_item = np.empty(0, np.int32)
    return sample


def tables(
    experiment: Experiment,
    chosen: TunedSetting,
    with_ids: SampleWithIds,
    disliked: csr_array,
    names: pl.DataFrame | None,
) -> dict[str, pl.DataFrame]:
    """Each user's list, the one for users with no history, the prices and the most-shown items.

    No list holds an item that `disliked` pairs with its user.
    """
    study, sample = experiment.study, with_ids.sample
    context = experiment.protocol.context(with_ids, chosen.history, 0, "test", study.seeds[0])
    context.deepest = 0
    if disliked.nnz:
        context.task.seen = context.task.seen.maximum(disliked)
    training, items = context.task.training, with_ids.ids.items.gather(sample.item_codes)
    training.unavailable = barred = unavailable(experiment.forward_options, with_ids)
    scorer = Scorer(chosen.spec.fit(training), context.task)
    [sweep] = swept(scorer, [chosen.reranking], context)
    [lists], [prices] = sweep.finish(), sweep.prices
    [scores] = listed_scores(scorer, lists[None])
    assert sample.window is not None
    recent = np.bincount(
        sample.item[sample.window <= experiment.forward_options.horizon], minlength=len(items)
    )
    popular = np.lexsort((training.tie_rank, -recent))
    popular = popular[~np.isin(popular, [] if barred is None else barred)][: study.top_k]
    fallback = {
        "rank": np.arange(1, len(popular) + 1),
        "item": items.gather(popular),
        "users": recent[popular],
    }
    priced = pl.DataFrame(
        {"item": items, "price": np.zeros(len(items)) if prices is None else prices}
    )
    return {
        "recommendations": named_lists(lists, sample, with_ids.ids).with_columns(
            score=scores[lists >= 0]
        ),
        "fallback": with_names(pl.DataFrame(fallback), names),
        "prices": priced.filter(pl.col("price") > 0).sort(
            "price", descending=True, maintain_order=True
        ),
        "most_shown": with_names(most_shown(lists, items), names),
    }


def most_shown(lists: np.ndarray, items: pl.Series) -> pl.DataFrame:
    counts = np.bincount(lists[lists >= 0], minlength=len(items))
    shown = pl.DataFrame({"item": items, "lists": counts, "share": counts / max(len(lists), 1)})
    return (
        shown.filter(counts > 0)
        .sort("lists", descending=True, maintain_order=True)
        .head(_MOST_SHOWN)
    )


def with_names(table: pl.DataFrame, names: pl.DataFrame | None) -> pl.DataFrame:
    if names is None:
        return table.with_columns(name=pl.lit(None, pl.String))
    return table.join(names, "item", "left", maintain_order="left")
