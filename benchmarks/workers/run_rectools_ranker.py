"""RecTools' CandidateRankingModel: candidates from several models, which CatBoost then ranks."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import periods
from catboost import CatBoostClassifier, CatBoostRanker
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from periods import ITEM, USER, Period, Tuning
from ranker_features import Features
from rectools.dataset import Dataset
from rectools.model_selection import TimeRangeSplitter
from rectools.models import (
    EASEModel,
    ImplicitALSWrapperModel,
    ImplicitItemKNNWrapperModel,
    PopularModel,
)
from rectools.models.base import ModelBase
from rectools.models.ranking import (
    CandidateGenerator,
    CandidateRankingModel,
    CatBoostReranker,
    PerUserNegativeSampler,
)

#: The grid: CatBoost's loss, from how many periods it learns, and its number of trees. The loss
#: that is several times as slow comes last.
LOSSES = ("Logloss", "QuerySoftMax")
PERIOD_COUNTS = (1, 4)
TREE_COUNTS = (300, 200, 100, 50)
#: No fit for tuning begins after this share of the CPU time, so that the refit has enough.
TUNING_SHARE = 0.3
NEGATIVES_PER_USER = 40
#: In periods. The first stage weights the rows by it.
HALF_LIFE = 4
#: EASE would take most of the time on a wider catalogue.
MOST_ITEMS_FOR_EASE = 5000


class BuyAgainModel(ModelBase):
    """It proposes the user's own items with the highest weights. RecTools has no such model."""

    def _fit(self, dataset: Dataset) -> None:
        pass

    def _recommend_u2i(self, user_ids: np.ndarray, dataset: Dataset, k: int, *_: Any) -> Any:
        rows = dataset.interactions.df
        weights = rows[rows[USER].isin(user_ids)].groupby([USER, ITEM])["weight"].sum()
        best = weights.reset_index().sort_values([USER, "weight"], ascending=[True, False])
        best = best.groupby(USER).head(k)
        return best[USER].to_numpy(), best[ITEM].to_numpy(), best["weight"].to_numpy()


def generators(period: Period) -> list[CandidateGenerator]:
    als = AlternatingLeastSquares(64, 10, alpha=10, iterations=10, num_threads=1, random_state=0)
    counts = {
        PopularModel(period=period.length / 4): 40,
        PopularModel(period=period.length): 60,
        PopularModel(): 20,
        ImplicitItemKNNWrapperModel(CosineRecommender(K=100, num_threads=1)): 40,
        ImplicitALSWrapperModel(als): 40,
    }
    if period.shape[1] <= MOST_ITEMS_FOR_EASE:
        counts[EASEModel()] = 60
    if period.allows_repeats:
        counts[BuyAgainModel()] = 100
    return [
        CandidateGenerator(model, count, keep_ranks=True, keep_scores=True)
        for model, count in counts.items()
    ]


class TwoStageModel(CandidateRankingModel):
    """The model for a period. It can learn from several earlier ones, where RecTools takes one."""

    def __init__(
        self, period: Period, loss: str = LOSSES[0], trees: int = 1, period_count: int = 1
    ) -> None:
        self.period, self.period_count = period, period_count
        self.dataset = Dataset.construct(
            period.history.assign(weight=0.5 ** (period.history["age"] / HALF_LIFE))
        )
        booster = CatBoostClassifier if loss == "Logloss" else CatBoostRanker
        settings = {"iterations": trees, "learning_rate": 0.1, "border_count": 64, "rsm": 0.5}
        super().__init__(
            generators(period),
            # The periods are driftcal's, so the splitter only says whether repeats are hidden.
            TimeRangeSplitter("1D", filter_already_seen=not period.allows_repeats),
            CatBoostReranker(booster(loss_function=loss, thread_count=1, verbose=0, **settings)),
            feature_collector=Features(period),
        )

    def get_train_with_targets_for_reranker(self, dataset: Dataset) -> pd.DataFrame:
        earlier = [self.period.earlier(age + 1) for age in range(self.period_count)]
        return pd.concat(map(training_examples, earlier), ignore_index=True)


@cache
def labelled_candidates(period: Period) -> pd.DataFrame:
    """Return all candidates of a past period, with their features and targets."""
    model = TwoStageModel(period)
    candidates = model.get_full_candidates_with_targets(period.relevant, model.dataset)
    return model.feature_collector.collect_features(candidates, model.dataset, None)


@cache
def training_examples(period: Period) -> pd.DataFrame:
    """Return the positives and some negatives of each user who has a positive candidate."""
    candidates = labelled_candidates(period)
    candidates = candidates[candidates.groupby(USER)["target"].transform("max") > 0]
    examples = PerUserNegativeSampler(NEGATIVES_PER_USER, 0).sample_negatives(candidates)
    # CatBoost groups the rows by user, and each period of a user is a group of its own.
    return examples.assign(**{USER: examples[USER] + period.number * period.shape[0]})


def tune(validation: Period, tuning: Tuning) -> None:
    candidates = labelled_candidates(validation).drop(columns="target")
    for loss in LOSSES:
        for period_count in PERIOD_COUNTS:
            if tuning.spent > TUNING_SHARE:
                return
            model = TwoStageModel(validation, loss, max(TREE_COUNTS), period_count)
            model.fit(model.dataset, refit_candidate_generators=False)
            for trees in TREE_COUNTS:
                model.reranker.model.shrink(trees)
                scores = model.reranker.predict_scores(candidates)
                lists = candidates[[USER, ITEM]].iloc[np.argsort(-scores)]
                settings = {"loss": loss, "trees": trees, "period_count": period_count}
                tuning.record(settings, validation.ndcg(lists.groupby(USER).head(validation.k)))


def tune_and_recommend(test: Period, tuning: Tuning) -> pd.DataFrame:
    tune(test.earlier(1), tuning)
    model = TwoStageModel(test, **tuning.best)
    model.fit(model.dataset)
    return model.recommend(test.users, model.dataset, test.k, not test.allows_repeats)


if __name__ == "__main__":
    periods.run(tune_and_recommend)
