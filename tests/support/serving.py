"""Small recommenders, and the rows to fit and to update them with."""

from datetime import UTC, datetime

import polars as pl

import driftcal
from support.logs import synthetic

#: The rows of the small synthetic log, with 400 of its pairs again at other times.
_ONCE = synthetic()
ROWS = pl.concat(
    [_ONCE, _ONCE.sample(400, seed=0).with_columns(time=_ONCE["time"].head(400))]
).sort("time", "user", "item")
_CUTOFF = datetime(2024, 1, 7, 12, tzinfo=UTC)
_IS_HELD_BACK = pl.col("user").is_in(["u007", "u050"]) | pl.col("item").is_in(["i03", "i41"])
#: What is fitted on, and what comes later. That has new users, new items and some older rows.
EARLY = ROWS.filter(pl.col("time") < _CUTOFF, ~_IS_HELD_BACK)
LATE = ROWS.filter((pl.col("time") >= _CUTOFF) | _IS_HELD_BACK)
USERS = ROWS["user"].unique().sort().to_list()
TAGS = ROWS.select("item", category=pl.col("item").str.tail(1)).unique().sort("item")

#: A quick setting of each built-in model.
MODELS = {
    "blend": {},
    "bpr": {"max_epochs": 2, "embedding_size": 8},
    "ease": {},
    "hhp": {},
    "ials": {"factors": 8, "iterations": 3},
    "itemknn": {"neighbors": 3},
    "p3": {},
    "p3alpha": {},
    "popularity": {},
    "random": {},
    "repeat": {},
    "rp3beta": {},
    "sasrec": {"max_epochs": 1, "embedding_size": 8, "layers": 1, "max_length": 8},
}


def fit(model="popularity", reranker=None, rows=EARLY, dataset=None, **keys):
    """A recommender on these rows. `dataset` has more arguments for `load`."""
    if isinstance(model, str) and model in MODELS:
        keys = {"repeats": "allow" if model == "repeat" else "mask"} | keys
        model = {"type": model, **MODELS[model]}
    data = driftcal.load(rows, **{"categories": TAGS} | (dataset or {}))
    return driftcal.fit_recommender(data, model, reranker, **{"size": "1d"} | keys)


def row(user, item, time=None, **more):
    """One row, by default at the time of the last early one."""
    cells = {"user": user, "item": item, "time": time or EARLY["time"].max(), **more}
    return pl.DataFrame([cells])


def items_of(recommender, user, **options):
    return recommender.recommend([user], **options)["item"].to_list()
