"""A seeded synthetic log with planted taste drift.

Each user favours two categories, and the share `drift` of the users pick two anew `switch` days
before the end. Items are drawn without repeats, by taste and a fixed popularity, and at uniformly
random times. So nothing but that switch changes over time.
"""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from driftcal.config.datasets import Synthetic
from driftcal.datasets.log import Ids, Log
from driftcal.datasets.zones import NAIVE_TIME, TIME, localized
from driftcal.seeds import derive

_START_SECOND = int(datetime(2024, 1, 1, tzinfo=UTC).timestamp())
_SECONDS_A_DAY = 86_400
#: The shares of a user's taste that go to the two favourites. The rest is spread over all.
_FAVOURITE_SHARES = (0.6, 0.3)
#: An item's popularity is its rank to the power of minus this.
_POPULARITY_EXPONENT = 0.5
#: The standard deviation of the logarithm of users' activity.
_ACTIVITY_SIGMA = 0.4


def generate(settings: Synthetic, zone: str = "UTC") -> Log:
    """Return the log, which starts at midnight on 1 January 2024 in that zone."""
    random = np.random.default_rng(derive(settings.seed, "synthetic"))
    category = category_of_items(settings)
    popularity = (1.0 + random.permutation(settings.items)) ** -_POPULARITY_EXPONENT
    category_popularity = np.bincount(category, popularity, settings.categories)
    share_of_category = popularity / category_popularity[category]
    counts = _draw_activity(settings, random)
    items, seconds = [], []
    for count in counts:
        is_unseen = np.ones(settings.items, bool)
        for phase in _draw_phases(int(count), settings, random):
            weights = _draw_taste(settings.categories, random)[category] * share_of_category
            drawn = _draw_items(len(phase), weights, is_unseen, random)
            is_unseen[drawn] = False
            items.append(drawn)
            seconds.append(phase)
    users = np.repeat(np.arange(settings.users, dtype=np.uint32), counts)
    events = _events(users, np.concatenate(items), np.concatenate(seconds), zone)
    steps = [{"step": "generated (synthetic)", "removed": 0, "rows": len(events)}]
    ids = Ids(_numbered_ids("user", settings.users), _numbered_ids("item", settings.items))
    return Log(events.lazy(), ids, {"timezone": zone, "parts": ["synthetic log"], "steps": steps})


def category_of_items(settings: Synthetic) -> np.ndarray:
    """Return the one category that each item has."""
    return np.arange(settings.items) % settings.categories


def _draw_activity(settings: Synthetic, random: np.random.Generator) -> np.ndarray:
    """Return each user's number of interactions: at least one, skewed, and with the exact total."""
    counts = np.ones(settings.users, np.int64)
    activity = random.lognormal(0, _ACTIVITY_SIGMA, settings.users)
    # No user may run out of unseen items.
    maximum = max(1, min(settings.items - 1, int(0.9 * settings.items) + 1))
    while (remaining := settings.interactions - counts.sum()) > 0:
        weights = np.where(counts < maximum, activity, 0.0)
        counts += random.multinomial(remaining, weights / weights.sum())
        counts = np.minimum(counts, maximum)
    return counts


def _draw_phases(count: int, settings: Synthetic, random: np.random.Generator) -> list[np.ndarray]:
    """Return one user's times in seconds, as an array for each taste that the user has."""
    seconds = random.integers(0, settings.days * _SECONDS_A_DAY, count)
    if random.random() < settings.drift:
        switch = (settings.days - settings.switch) * _SECONDS_A_DAY
        return [seconds[seconds < switch], seconds[seconds >= switch]]
    return [seconds]


def _draw_taste(category_count: int, random: np.random.Generator) -> np.ndarray:
    taste = np.full(category_count, (1 - sum(_FAVOURITE_SHARES)) / category_count)
    favourites = random.permutation(category_count)[: len(_FAVOURITE_SHARES)]
    taste[favourites] += _FAVOURITE_SHARES[: len(favourites)]
    return taste


def _draw_items(
    count: int, weights: np.ndarray, is_unseen: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Return a weighted sample of unseen items without repeats, in sorted order."""
    # The smallest of exponential variables whose rates are the weights are such a sample.
    keys = random.standard_exponential(len(weights)) / weights
    drawn = np.argpartition(np.where(is_unseen, keys, np.inf), count)[:count]
    return np.sort(drawn).astype(np.uint32)


def _events(users: np.ndarray, items: np.ndarray, seconds: np.ndarray, zone: str) -> pl.DataFrame:
    microseconds = (_START_SECOND + seconds) * 1_000_000
    return pl.DataFrame({"user": users, "item": items, "time": microseconds}).with_columns(
        time=localized(pl.col("time").cast(NAIVE_TIME), zone).cast(TIME),
        part=pl.lit(0, pl.UInt32),
        line=pl.int_range(1, pl.len() + 1, dtype=pl.UInt32),
    )


def _numbered_ids(role: str, count: int) -> pl.Series:
    """Return IDs such as u000, u001 and so on, whose padding keeps them in sorted order."""
    digits = len(str(count))
    return pl.Series(role, [f"{role[0]}{number:0{digits}}" for number in range(count)])
