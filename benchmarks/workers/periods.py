"""What the workers of the benchmark `accuracy` share: their input, their tuning and their output.

A worker reads split.npz in its folder. That holds every row before the test period and the users
who are tested, but no row of the test period. The worker writes result.npz.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

#: RecTools' names for these columns.
USER, ITEM, TIME = "user_id", "item_id", "datetime"


class Period:
    """A period to predict. Number 0 is the test period, 1 the validation period, and so on."""

    def __init__(self, number: int) -> None:
        split = dict(np.load("split.npz"))
        self.split, self.number = split, number
        self.k, self.allows_repeats = int(split["k"]), bool(split["allows_repeats"])
        self.length = pd.Timedelta(microseconds=float(split["period_microseconds"]))
        self.shape = tuple(split["shape"])
        #: Each pair is an item and one of its categories.
        self.categories = pd.DataFrame(split["categories"].T, columns=[ITEM, "category"])

    def earlier(self, periods: int) -> "Period":
        return _period(self.number + periods)

    def _rows(self, kept: np.ndarray) -> pd.DataFrame:
        user, item, microseconds = (self.split[name][kept] for name in ("user", "item", "time"))
        return pd.DataFrame({USER: user, ITEM: item, TIME: pd.to_datetime(microseconds, unit="us")})

    @cached_property
    def history(self) -> pd.DataFrame:
        """Every row before the period, in time order, with its age in periods.

        Rows of the same time are shuffled, since a model could otherwise learn the order of IDs.
        """
        rows = self._rows(self.split["window"] > self.number).sample(frac=1, random_state=0)
        rows = rows.sort_values(TIME, kind="stable", ignore_index=True)
        return rows.assign(age=(rows[TIME].max() - rows[TIME]) / self.length)

    @cached_property
    def relevant(self) -> pd.DataFrame:
        """The pairs to find, by driftcal's rules. The test period's are not known here."""
        pairs = self._rows(self.split["window"] == self.number)[[USER, ITEM]].drop_duplicates()
        is_known = pairs[USER].isin(self.history[USER]) & pairs[ITEM].isin(self.history[ITEM])
        return self._without_hidden(pairs[is_known])

    @cached_property
    def users(self) -> np.ndarray:
        """The users who need a list."""
        return self.split["tested_users"] if self.number == 0 else np.unique(self.relevant[USER])

    def _without_hidden(self, pairs: pd.DataFrame) -> pd.DataFrame:
        return pairs if self.allows_repeats else pairs[~_is_among(pairs, self.history)]

    def completed(self, lists: pd.DataFrame) -> pd.DataFrame:
        """Return k ranked items for each user. The last period's bestsellers fill short lists."""
        sizes = lists[USER].value_counts().reindex(self.users, fill_value=0)
        bestsellers = self.history.query("age < 1")[ITEM].value_counts().index[: 10 * self.k]
        spare = pd.MultiIndex.from_product([sizes.index[sizes < self.k], bestsellers])
        spare = self._without_hidden(spare.to_frame(index=False, name=[USER, ITEM]))
        pairs = pd.concat([lists[[USER, ITEM]].astype(int), spare]).drop_duplicates()
        pairs = pairs.groupby(USER).head(self.k)
        return pairs.assign(rank=pairs.groupby(USER).cumcount() + 1)

    def ndcg(self, lists: pd.DataFrame) -> float:
        """Return the NDCG by which a worker tunes. Each user's items must come best first."""
        hits = self.completed(lists).merge(self.relevant)
        gain = (1 / np.log2(hits["rank"] + 1)).groupby(hits[USER]).sum()
        ideal = np.cumsum(1 / np.log2(np.arange(self.k) + 2))
        to_find = self.relevant[USER].value_counts().clip(upper=self.k)
        return float((gain / ideal[to_find[gain.index] - 1]).sum() / len(self.users))


@cache
def _period(number: int) -> Period:
    """Return the same object each time, so that workers can cache what they compute from it."""
    return Period(number)


def _is_among(pairs: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    left, right = (pd.MultiIndex.from_frame(frame[[USER, ITEM]]) for frame in (pairs, others))
    return left.isin(right)


class Tuning:
    """The settings that were tried, with their validation NDCG, and the CPU time that is left."""

    def __init__(self, cpu_seconds: float) -> None:
        self.cpu_seconds = cpu_seconds
        self.trials: list[dict[str, Any]] = []

    def record(self, settings: dict[str, Any], ndcg: float) -> None:
        self.trials.append({"settings": settings, "ndcg": ndcg, "at": time.process_time()})
        print(self.trials[-1], flush=True)

    @property
    def best(self) -> dict[str, Any]:
        return max(self.trials, key=lambda trial: trial["ndcg"])["settings"]

    @property
    def spent(self) -> float:
        """The share of the CPU time that is gone."""
        return time.process_time() / self.cpu_seconds


def run(tune_and_recommend: Callable[[Period, Tuning], pd.DataFrame]) -> None:
    """Save the test period's lists, the trials, and the CPU time without that of the imports."""
    test, tuning = _period(0), Tuning(**json.loads(sys.argv[1]))
    started = time.process_time()
    lists = test.completed(tune_and_recommend(test, tuning))
    np.savez(
        "result.npz",
        lists=lists[[USER, "rank", ITEM]].to_numpy(),
        seconds=time.process_time() - started,
        trials=json.dumps(tuning.trials),
    )
