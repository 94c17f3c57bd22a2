"""The features that RecTools' two-stage ranker gets, beside its first stage's scores and ranks.

RecTools leaves these to its user. Ages and half-lives are in periods.
"""

from typing import Any

import numpy as np
import pandas as pd
from implicit.nearest_neighbours import CosineRecommender
from periods import ITEM, TIME, USER, Period
from rectools.dataset import Dataset
from rectools.models.ranking import CandidateFeatureCollector
from scipy.sparse import csr_matrix, diags

HALF_LIVES = (1 / 16, 1 / 4, 1, 4, np.inf)


class Features(CandidateFeatureCollector):
    """Trends, repeats, users' habits, and how near an item is to what its user has had."""

    def __init__(self, period: Period) -> None:
        self.period = period

    def collect_features(self, useritem: pd.DataFrame, dataset: Dataset, fold_info: Any) -> Any:
        rows = self.period.history
        rows = rows.assign(
            is_repeat=rows.duplicated([USER, ITEM]),
            baskets_ago=rows.groupby(USER)[TIME].rank("dense", ascending=False),
            item_rows=np.log(rows.groupby(ITEM)[USER].transform("size")),
            item_age=rows.groupby(ITEM)["age"].transform("max") - rows["age"],
        )
        table = (
            useritem.join(_of_items(rows), on=ITEM)
            .join(_of_users(rows), on=USER)
            .assign(**self._similarities(useritem))
        )
        if self.period.allows_repeats:
            table = table.join(_of_pairs(rows), on=[USER, ITEM])
            table["pair share of baskets"] = table["pair rows inf"] / table["user baskets"]
        return table.astype(dict.fromkeys(table.select_dtypes(float), np.float32))

    def _similarities(self, pairs: pd.DataFrame) -> dict[str, np.ndarray]:
        """Return how well each pair's item fits its user's recent profile, and the whole one."""
        rows, shape, categories = self.period.history, self.period.shape, self.period.categories
        users, position = np.unique(pairs[USER], return_inverse=True)
        items = pairs[ITEM].to_numpy()
        counts = csr_matrix((np.ones(len(rows)), (rows[USER], rows[ITEM])), shape)
        neighbours = CosineRecommender(K=200, num_threads=1)
        neighbours.fit(counts.sign(), show_progress=False)
        features = {}
        for half_life in (1, np.inf):
            weights = 0.5 ** (rows["age"] / half_life)
            profiles = csr_matrix((weights, (rows[USER], rows[ITEM])), shape)[users]
            profiles = diags(1 / profiles.sum(axis=1).A1) @ profiles
            scores = (profiles @ neighbours.similarity).sorted_indices()
            features[f"neighbours {half_life}"] = scores[position, items].A1
            if len(categories):
                labels = pd.crosstab(categories[ITEM], categories["category"], normalize="index")
                labels = labels.reindex(range(shape[1]), fill_value=0).to_numpy(np.float32)
                tastes = (profiles @ labels).astype(np.float32)
                match = np.einsum("pc,pc->p", tastes[position], labels[items])
                features[f"categories {half_life}"] = match
        return features


def _decayed_counts(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    weights = {f"rows {half_life}": 0.5 ** (rows["age"] / half_life) for half_life in HALF_LIVES}
    return rows[keys].assign(**weights).groupby(keys).sum()


def _of_items(rows: pd.DataFrame) -> pd.DataFrame:
    counts = _decayed_counts(rows, [ITEM])
    shares = counts / counts.sum()  # Unlike counts, these compare between periods.
    growth = (shares / shares.shift(-1, axis=1)).iloc[:, :-1].add_prefix("growth of ")
    others = rows.groupby(ITEM).agg(
        first_age=("age", "max"), last_age=("age", "min"), repeat_share=("is_repeat", "mean")
    )
    return pd.concat([shares, growth, others], axis=1).add_prefix("item ")


def _of_users(rows: pd.DataFrame) -> pd.DataFrame:
    habits = rows.groupby(USER).agg(
        baskets=("baskets_ago", "max"),
        first_age=("age", "max"),
        last_age=("age", "min"),
        repeat_share=("is_repeat", "mean"),
        usual_popularity=("item_rows", "mean"),
        usual_item_age=("item_age", "mean"),
    )
    return habits.join(_decayed_counts(rows, [USER])).add_prefix("user ")


def _of_pairs(rows: pd.DataFrame) -> pd.DataFrame:
    recency = rows.groupby([USER, ITEM]).agg(
        first_age=("age", "max"), last_age=("age", "min"), baskets_ago=("baskets_ago", "min")
    )
    return recency.join(_decayed_counts(rows, [USER, ITEM])).add_prefix("pair ")
