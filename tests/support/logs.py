"""Made-up logs as files, and the real ones as config entries."""

import warnings
from datetime import UTC, datetime

import polars as pl

import driftcal
from driftcal.datasets.storage import collect
from support.project import SMALL

COLUMNS = {"user": "user", "item": "item", "time": "time"}
#: A model entry for outside lists in live.csv.
LIVE = {"type": "lists", "path": "live.csv", "user": "user", "item": "item", "rank": "rank"}


def events(data):
    """A loaded dataset's rows with their own IDs, sorted."""
    rows, ids = collect(data.log.events).drop("part", "line"), data.log.ids
    return rows.with_columns(ids.users.gather(rows["user"]), ids.items.gather(rows["item"])).sort(
        pl.all()
    )


def synthetic(**settings):
    """The rows of the small synthetic log. `settings` replace those of SMALL."""
    return events(driftcal.load(synthetic=SMALL | settings))


def with_kinds(rows):
    """The rows with a column `event`, and a third of their pairs again at other times."""
    again = rows.sample(fraction=1 / 3, seed=1).with_columns(
        time=rows["time"].sample(fraction=1 / 3, seed=2)
    )
    rows = pl.concat([rows, again]).sort("time", "user", "item")
    kinds = pl.Series(["view", "view", "cart", "buy", "buy"])
    return rows.with_columns(event=kinds.sample(len(rows), with_replacement=True, seed=3))


def with_arrivals(rows):
    """The rows, in which some items and users come back under a new ID every day."""
    day = pl.col("time").dt.day().cast(pl.String)
    renewed = {
        "item": pl.col("item").str.ends_with("1"),
        "user": pl.col("user").str.ends_with("07"),
    }
    return rows.with_columns(
        pl.when(is_renewed).then(day + "-" + pl.col(name)).otherwise(name).alias(name)
        for name, is_renewed in renewed.items()
    )


def daily(days):
    """Rows from a list for each day, in which "ax" stands for the user a and the item x."""
    rows = [
        (*pair, datetime(2024, 1, day, 12, tzinfo=UTC))
        for day, pairs in enumerate(days, 1)
        for pair in pairs
    ]
    return pl.DataFrame(rows, ["user", "item", "time"], orient="row")


def saved(folder, rows, **more):
    """A dataset entry for these rows, in which an item's category is its last character."""
    rows.write_csv(folder / "log.csv")
    rows.select("item", tag=pl.col("item").str.tail(1)).unique().sort("item").write_csv(
        folder / "tags.csv"
    )
    tags = {"path": "tags.csv", "item": "item", "category": "tag"}
    return {"interactions": {"path": "log.csv", **COLUMNS}, "categories": tags, **more}


def read(path, content, timezone=None, **settings):
    """Load one file, given as text or bytes. A setting of None is left out."""
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    given = {key: value for key, value in (COLUMNS | settings).items() if value is not None}
    return driftcal.load(interactions={"path": path, **given}, timezone=timezone)


def loaded(path, content=None, **settings):
    """The rows that `read` gives, and its warnings as one text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return events(read(path, content, **settings)), " ".join(str(w.message) for w in caught)


#: For each real log, the keys of its tables. Their paths start at the log's folder.
_REAL = {
    "kuairec-14d": {
        "interactions": {"path": "interactions.csv", "item": "video_id", "time": "date"},
        "categories": {"path": "item_categories.csv", "item": "video_id", "category": "feat"},
    },
    "goodreads-11hy": {
        "interactions": {"path": "interactions.csv", "item": "item_id", "time": "timestamp"},
        "categories": {"path": "genres.csv", "item": "item_id", "category": "genres"},
    },
    "ml-1m": {
        "interactions": {
            "path": "ratings.parquet",
            "item": "item_id",
            "rating": "rating",
            "min_rating": 3,
        },
    },
    "netflix-5k": {"interactions": {"path": "pairs.csv", "item": "item_id"}},
}


def real(folder, name):
    """The dataset entry for one of the real logs in that folder."""
    if name == "ml-100k":
        return {"source": name, "path": str(folder / name), "prepare": [{"min_rating": 3}]}
    dataset = {
        kind: table | {"path": str(folder / name / table["path"])}
        for kind, table in _REAL[name].items()
    }
    dataset["interactions"]["user"] = "user_id"
    return dataset
