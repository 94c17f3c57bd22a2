"""The signal `taste`: what goes with the items that the user has had."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.arrays import Arrays, extended, nested
from driftcal.compute.products import gram
from driftcal.compute.sparse import CsrArrays, csr_arrays, or_empty_column
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.candidates import Candidates
from driftcal.models.blend.formulas import (
    AGE_OFFSET,
    COUNT_OFFSET,
    EVER,
    FOUR_PERIODS,
    shrunk_deviations,
)
from driftcal.models.blend.signals.base import Features, Signal
from driftcal.models.blend.signals.neighbours import Sequences
from driftcal.models.blend.signals.taste_scores import (
    EASE_SCALE,
    LONG,
    PROFILE_HALF_LIVES,
    SHORT,
    Ease,
    Profiles,
    TasteModels,
    choose_and_score,
)
from driftcal.models.blend.signals.trend import Trend
from driftcal.models.ease import regression

#: At most so many of a user's candidates are chosen by taste.
MAX_BY_TASTE = 150
#: EASE is fitted on so many of the recently most popular items.
_EASE_ITEMS, _EASE_REGULARIZATION = 2000, 250
#: A walk and a follow take a step of at most so many places in another user's sequence.
_WALK_REACH, _FOLLOW_REACH = 200, 10
#: So many users are added to each item's, or the lifts of the rarest items would be huge.
_EXTRA_USERS = 5
#: A lower lift by category counts as this one, before its logarithm is taken.
_MIN_CATEGORY_LIFT = 1e-3
#: The lift of an item that is as likely for this user as for anyone.
_NEUTRAL_LIFT = 1


class Taste(Signal):
    """Four models score the candidates, each from a short, a medium and a long profile of the user.

    - `ease` is the linear item-to-item model EASE.
    - `walk` is co-occurrence. It steps from an item of the profile, through another of its users,
      to one of the items within 200 places in that user's sequence.
    - `follow` is the next item. It does the same within 10 places, and prefers what that user had
      afterwards, and recent users.
    - `category` compares the user's share of the candidate's categories with everyone's.
    """

    name = "taste"

    @classmethod
    def learn(cls, aggregates: Aggregates) -> Arrays:
        ever, recent = map(aggregates.population.popularity, (EVER, FOUR_PERIODS))
        ease = _fit_ease(aggregates)
        walk, follow = _fit_transitions(aggregates)
        categories = or_empty_column(aggregates.categories, aggregates.item_count)
        item_models = {
            "ease": ease._asdict(),
            "walk": csr_arrays(walk, np.float32)._asdict(),
            "follow": csr_arrays(follow, np.float32)._asdict(),
        }
        return nested(item_models) | {
            "walk.inverse_share": _inverse_share(ever),
            "follow.inverse_share": _inverse_share(recent),
            "category_shares": _category_shares(recent, categories),
            "mean_log_popularity": np.array(_log_popularity_by_pair(aggregates).mean()),
            "mean_log_age": np.array(_log_item_age_by_pair(aggregates).mean()),
        }

    def __init__(self, aggregates: Aggregates, learned: Arrays) -> None:
        # An item that came after the fit is in none of the models.
        item_count, self._fitted_item_count = aggregates.item_count, len(learned["ease.places"])
        self._models = TasteModels(
            profiles=_profiles(aggregates),
            ease=Ease(extended(learned["ease.places"], item_count, -1), learned["ease.weights"]),
            walk=_transitions(learned, "walk", item_count),
            walk_inverse_share=extended(learned["walk.inverse_share"], item_count, 0),
            follow=_transitions(learned, "follow", item_count),
            follow_inverse_share=extended(learned["follow.inverse_share"], item_count, 0),
            categories=csr_arrays(or_empty_column(aggregates.categories, item_count), np.float32),
            category_shares=learned["category_shares"],
        )
        self._has_categories = aggregates.categories is not None
        self._habits = _Habits(aggregates, self._models.profiles, learned)

    def add_candidates(self, candidates: Candidates) -> None:
        # Going through a profile is the costly part, so one pass both chooses and scores.
        scores = choose_and_score(self._models, candidates, MAX_BY_TASTE)
        # No step can reach an item that came after the fit, which is no sign against it.
        is_new = candidates.items >= self._fitted_item_count
        if is_new.any():
            scores.walk[:, is_new] = scores.follow[:, is_new] = _NEUTRAL_LIFT
        candidates.scores[self.name] = scores

    def features(self, candidates: Candidates) -> Features:
        scores, habits = candidates.scores[self.name], self._habits
        by_model = {
            "ease": np.arcsinh(EASE_SCALE * scores.ease),
            "walk": np.log1p(scores.walk),
            "follow": np.log1p(scores.follow),
        }
        if self._has_categories:
            by_model["category"] = np.log(scores.category.clip(_MIN_CATEGORY_LIFT))
        features = {
            f"{model} at half-life {half_life:g}": by_profile[profile]
            for model, by_profile in by_model.items()
            for profile, half_life in enumerate(PROFILE_HALF_LIVES)
        }
        items, activity = candidates.items, habits.activity[candidates.users, None]
        audience_activity = habits.population.audience_activity.take(items)
        features |= {
            "is known to ease": self._models.ease.places.take(items) >= 0,
            "audience's activity x activity": audience_activity * activity,
            "ease x activity": by_model["ease"][LONG] * activity,
            "walk x activity": by_model["walk"][LONG] * activity,
        }
        # These hold trends too, so the ablation without `trend` must lose them.
        if Trend.name in candidates.signal_names:
            features |= habits.times_trends(candidates)
        return features

    def user_features(self, users: np.ndarray) -> Features:
        return {
            "activity": self._habits.activity[users],
            "taste for popular items": self._habits.popular_taste[users],
            "taste for old items": self._habits.old_taste[users],
            "short-term activity": self._habits.short_term_activity[users],
        }


class _Habits:
    """How active each user is, and how popular and how old the items are that they tend to have."""

    def __init__(self, aggregates: Aggregates, profiles: Profiles, learned: Arrays) -> None:
        self.population = aggregates.population
        user = aggregates.pair_user
        self.activity = aggregates.activity
        short_term_items = np.bincount(user, profiles.weights[:, SHORT])
        self.short_term_activity = np.log(COUNT_OFFSET + short_term_items).astype(np.float32)
        self.popular_taste = shrunk_deviations(
            user, _log_popularity_by_pair(aggregates), learned["mean_log_popularity"]
        )
        self.old_taste = shrunk_deviations(
            user, _log_item_age_by_pair(aggregates), learned["mean_log_age"]
        )

    def times_trends(self, candidates: Candidates) -> Features:
        """Return products of trends and habits, which let a trend count more for some users."""
        population, items, users = self.population, candidates.items, candidates.users[:, None]
        return {
            "popularity x taste for popular items": (
                population.log_popularity(EVER, items) * self.popular_taste[users]
            ),
            "age x taste for old items": population.log_first_age(items) * self.old_taste[users],
            "popularity at half-life 1 x activity": (
                population.log_popularity(1, items) * self.activity[users]
            ),
            "popularity at half-life 1/16 x short-term activity": (
                population.log_popularity(1 / 16, items) * self.short_term_activity[users]
            ),
        }


def _log_popularity_by_pair(aggregates: Aggregates) -> np.ndarray:
    return aggregates.population.log_popularity(EVER, aggregates.pair_item)


def _log_item_age_by_pair(aggregates: Aggregates) -> np.ndarray:
    """Return the log of the age that each pair's item had when its user first had it."""
    item_age = aggregates.population.first_age(aggregates.pair_item)
    return np.log(AGE_OFFSET + np.maximum(item_age - aggregates.pair_first_age, 0))


def _transitions(learned: Arrays, model: str, item_count: int) -> CsrArrays:
    """Return the steps of `walk` or `follow`, with an empty row for each new item."""
    indptr = learned[f"{model}.indptr"]
    indptr = extended(indptr, item_count + 1, indptr[-1])
    return CsrArrays(indptr, learned[f"{model}.indices"], learned[f"{model}.data"])


def _profiles(aggregates: Aggregates) -> Profiles:
    weights = np.empty((aggregates.pairs.nnz, len(PROFILE_HALF_LIVES)), np.float32)
    for profile, half_life in enumerate(PROFILE_HALF_LIVES):
        weights[:, profile] = aggregates.pair_weight(half_life)
    return Profiles(aggregates.pairs.indptr, aggregates.pair_item, weights)


def _fit_ease(aggregates: Aggregates) -> Ease:
    by_popularity = np.argsort(-aggregates.population.popularity(FOUR_PERIODS), kind="stable")
    items = np.sort(by_popularity[:_EASE_ITEMS]).astype(np.int32)
    matrix = aggregates.pairs[:, items].astype(np.float32)
    weights = regression(gram(matrix, matrix), _EASE_REGULARIZATION).astype(np.float32)
    places = np.full(aggregates.item_count, -1, np.int32)
    places[items] = np.arange(len(items))
    return Ease(places, weights)


def _fit_transitions(aggregates: Aggregates) -> tuple[csr_array, csr_array]:
    """Return the probabilities of a step from item to item, for `walk` and for `follow`."""
    sequences = Sequences.of(aggregates.pairs, aggregates.pair_last_age)

    gaps = np.arange(-_WALK_REACH, _WALK_REACH + 1)
    walk = sequences.transitions(aggregates.pair_weight(EVER), np.where(gaps == 0, 0.0, 1.0))

    gaps = np.arange(-_FOLLOW_REACH, _FOLLOW_REACH + 1)
    by_direction = np.select([gaps > 0, gaps < 0], [1, 0.5])
    gap_weights = by_direction / np.abs(gaps).clip(1) ** 0.5
    follow = sequences.transitions(aggregates.pair_weight(FOUR_PERIODS), gap_weights)
    return walk, follow


def _inverse_share(popularity: np.ndarray) -> np.ndarray:
    """Return 1 over each item's share of all popularity. A probability times this is a lift."""
    return 1 / ((popularity + _EXTRA_USERS) / popularity.sum()).astype(np.float32)


def _category_shares(popularity: np.ndarray, categories: csr_array) -> np.ndarray:
    """Return each category's share of all popularity, which is never quite zero."""
    totals = popularity @ categories + 1e-9
    return (totals / totals.sum()).astype(np.float32)
