"""The tables to ship: a setting is fitted once more, on windows that end at the log's last row."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.config.prepare import Step
from driftcal.config.windows import Cutting, Size
from driftcal.datasets import prepare
from driftcal.datasets.log import Log
from driftcal.datasets.storage import collect
from driftcal.errors import DriftcalError
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.records import named_lists
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.models.scoring import Scorer
from driftcal.protocols.samples import outliers, windows
from driftcal.protocols.samples.cutting import with_repeated_rows
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.tasks.context import Context
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.rerankers.lists import listed_scores, run_sweeps
from driftcal.serving.availability import unavailable

#: The rows of the table of most-shown items.
_MOST_SHOWN = 20
#: The fold after the newest, whose test period is the real future.
_NEXT_FOLD = 0


def up_to_date(log: Log, steps: list[Step], size: Size) -> Sample:
    """Return the whole log but for outliers at its end, whatever `windows.end` says.

    The sample has no future. Its windows count back from the last row, because a partial calendar
    window would make a short history shorter than the one that was tested.
    """
    usable = log.events.filter(prepare.row_condition(steps, log.zone))
    _, usual_end = outliers.usual_span(usable, size)
    rows, _ = prepare.apply(log.events.filter(pl.col("time") <= usual_end), steps, log)
    last = collect(rows.select(pl.col("time").max())).item()
    rows = windows.number(rows, Cutting(size=str(size), anchor="latest"), last, log.zone)
    if late := outliers.late_rows(rows, size, log.zone):
        raise DriftcalError(
            f"{late.problem}, which is too few to make lists from. Leave them out with the "
            f"dataset's prepare: until, as in prepare: [{{until: {late.end}}}]"
        )
    sample = with_repeated_rows(rows, log.ids)
    sample.future_user = sample.future_item = np.empty(0, np.int32)
    return sample


def tables(
    experiment: Experiment,
    setting: TunedSetting,
    with_ids: SampleWithIds,
    disliked: csr_array,
    names: pl.DataFrame | None,
) -> dict[str, pl.DataFrame]:
    """Return each user's list, the list for new users, the prices and the most-shown items.

    No list holds an item that `disliked` pairs with its user.
    """
    options, seed = experiment.forward_options, experiment.study.seeds[0]
    context = experiment.protocol.context(with_ids, setting.history, _NEXT_FOLD, "test", seed)
    context.min_depth = 0  # Lists are shipped at top_k, whatever other lengths were measured.
    task = context.task
    if disliked.nnz:
        task.seen = task.seen.maximum(disliked)
    task.training.unavailable = unavailable(options, with_ids)

    scorer = Scorer(setting.spec.fit(task.training), task)
    [sweep] = run_sweeps(scorer, [setting.reranking], context)
    [lists] = sweep.finish()
    [prices] = sweep.prices
    [scores] = listed_scores(scorer, lists[np.newaxis])

    items = with_ids.metadata.items
    recommendations = named_lists(lists, with_ids.sample, with_ids.ids)
    return {
        "recommendations": recommendations.with_columns(score=scores[lists >= 0]),
        "fallback": with_names(_fallback(context, options.horizon), names),
        "prices": _price_table(prices, items),
        "most_shown": with_names(most_shown(lists, items), names),
    }


def _fallback(context: Context, horizon: int) -> pl.DataFrame:
    """Return the list for users with no history: the items with most users in the last period."""
    sample, training = context.with_ids.sample, context.task.training
    assert sample.window is not None
    recent_users = np.bincount(sample.item[sample.window <= horizon], minlength=sample.shape[1])
    ranked = np.lexsort((training.tie_rank, -recent_users))
    if training.unavailable is not None:
        ranked = ranked[~np.isin(ranked, training.unavailable)]
    top = ranked[: context.k]
    columns = {
        "rank": np.arange(1, len(top) + 1),
        "item": context.metadata.items.gather(top),
        "users": recent_users[top],
    }
    return pl.DataFrame(columns)


def _price_table(prices: np.ndarray | None, items: pl.Series) -> pl.DataFrame:
    """Return the items with a price, which is `balanced`'s penalty for being in many lists."""
    table = pl.DataFrame(
        {"item": items, "price": np.zeros(len(items)) if prices is None else prices}
    )
    return table.filter(pl.col("price") > 0).sort("price", descending=True, maintain_order=True)


def most_shown(lists: np.ndarray, items: pl.Series) -> pl.DataFrame:
    """Return the items that are in most lists, with the number and the share of those lists."""
    counts = np.bincount(lists[lists >= 0], minlength=len(items))
    table = pl.DataFrame({"item": items, "lists": counts, "share": counts / max(len(lists), 1)})
    shown = table.filter(pl.col("lists") > 0)
    return shown.sort("lists", descending=True, maintain_order=True).head(_MOST_SHOWN)


def with_names(table: pl.DataFrame, names: pl.DataFrame | None) -> pl.DataFrame:
    """Add the column `name` to a table of items. It is empty if the dataset has no names."""
    if names is None:
        return table.with_columns(name=pl.lit(None, pl.String))
    return table.join(names, on="item", how="left", maintain_order="left")
