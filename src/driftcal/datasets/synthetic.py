"""A seeded synthetic log with planted taste drift."""

from datetime import UTC, datetime

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.config.datasets import Synthetic
from driftcal.datasets import categories
from driftcal.datasets.log import Ids, Log
from driftcal.datasets.zones import TIME, localized
from driftcal.seeds import derive

_START = int(datetime(2024, 1, 1, tzinfo=UTC).timestamp())
_DAY = 86_400
_FAVOURITES = (0.6, 0.3)
_POPULARITY_EXPONENT = 0.5


def _genres(settings: Synthetic) -> np.ndarray:
    return np.arange(settings.items) % settings.categories


def item_categories(settings: Synthetic) -> csr_array:
    return categories.matrix(np.arange(settings.items), _genres(settings), settings.items)


def generate(settings: Synthetic, zone: str = "UTC") -> Log:
    """Each user favours two categories. `drift` of them pick anew `switch` days from the end.

    Items are drawn without repeats, by taste and a fixed popularity, and then given random times.
    So nothing but the switch changes over time.
    """
    random = np.random.default_rng(derive(settings.seed, "synthetic"))
    genre = _genres(settings)
    popularity = (1.0 + random.permutation(settings.items)) ** -_POPULARITY_EXPONENT
    share = popularity / np.bincount(genre, popularity, settings.categories)[genre]
    counts = _activity(settings, random)
    switch_time = (settings.days - settings.switch) * _DAY
    items, seconds = [], []
    for count in counts:
        moments = random.integers(0, settings.days * _DAY, int(count))
        phases = [moments]
        if random.random() < settings.drift:
            phases = [moments[moments < switch_time], moments[moments >= switch_time]]
        is_free = np.ones(settings.items, bool)
        for phase in phases:
            taste = np.full(settings.categories, (1 - sum(_FAVOURITES)) / settings.categories)
            favourites = random.permutation(settings.categories)[: len(_FAVOURITES)]
            taste[favourites] += _FAVOURITES[: len(favourites)]
            # The first to finish an exponential race are a weighted sample without repeats.
            finish = random.standard_exponential(settings.items) / (taste[genre] * share)
            drawn = np.argpartition(np.where(is_free, finish, np.inf), len(phase))[: len(phase)]
            is_free[drawn] = False
            items.append(np.sort(drawn).astype(np.uint32))
            seconds.append(phase)
    events = pl.DataFrame(
        {
            "user": np.repeat(np.arange(settings.users, dtype=np.uint32), counts),
            "item": np.concatenate(items),
            "time": (np.concatenate(seconds) + _START) * 1_000_000,
        }
    ).with_columns(
        time=localized(pl.col("time").cast(pl.Datetime("us")), zone).cast(TIME),
        part=pl.lit(0, pl.UInt32),
        line=pl.int_range(1, pl.len() + 1, dtype=pl.UInt32),
    )
    steps = [{"step": "generated (synthetic)", "removed": 0, "rows": len(events)}]
    ids = Ids(_names("user", settings.users), _names("item", settings.items))
    return Log(events.lazy(), ids, {"timezone": zone, "parts": ["synthetic log"], "steps": steps})


def _activity(settings: Synthetic, random: np.random.Generator) -> np.ndarray:
    """Interactions per user: at least one, skewed, and with the exact total."""
    counts = np.ones(settings.users, np.int64)
    weight = random.lognormal(0, 0.4, settings.users)
    most = max(1, min(settings.items - 1, int(0.9 * settings.items) + 1))
    while missing := settings.interactions - counts.sum():
        open_weight = weight * (counts < most)
        counts = np.minimum(
            counts + random.multinomial(missing, open_weight / open_weight.sum()), most
        )
    return counts


def _names(kind: str, count: int) -> pl.Series:
    return pl.Series(kind, [f"{kind[0]}{place:0{len(str(count))}}" for place in range(count)])
