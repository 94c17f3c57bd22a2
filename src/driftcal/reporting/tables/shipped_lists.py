"""The tables that are shipped, which all come from a `Recommender`."""

import numpy as np
import polars as pl

from driftcal.reporting.tables.items import most_shown, with_names
from driftcal.rerankers.balanced.reranker import Balanced
from driftcal.serving.recommender import Recommender


def shipped_tables(recommender: Recommender, names: pl.DataFrame | None) -> dict[str, pl.DataFrame]:
    """Return each user's list, the list for new users, the prices and the most-shown items."""
    lists = recommender.recommend()
    return {
        "recommendations": lists,
        "fallback": with_names(_fallback(recommender), names),
        "prices": _prices(recommender),
        "most_shown": with_names(most_shown(lists["item"], len(recommender.log.users)), names),
    }


def _fallback(recommender: Recommender) -> pl.DataFrame:
    stranger = ""  # No user has an empty ID.
    return recommender.recommend(stranger).select(
        "rank", "item", users=pl.col("score").cast(pl.Int64)
    )


def _prices(recommender: Recommender) -> pl.DataFrame:
    """Return the items with a price, which is `balanced`'s penalty for being in many lists."""
    items, reranker = recommender.log.catalogue.ids, recommender.methods.reranking.reranker
    prices = np.zeros(len(items))
    if isinstance(reranker, Balanced):
        prices = reranker.pricings[recommender.log.setting.top_k].prices
    table = pl.DataFrame({"item": items, "price": prices})
    return table.filter(pl.col("price") > 0).sort("price", descending=True, maintain_order=True)
