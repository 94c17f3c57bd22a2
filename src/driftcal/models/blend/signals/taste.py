"""The signal `taste`: what goes with the items that the user has had."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.products import gram
from driftcal.compute.sparse import csr_arrays
from driftcal.models.blend.aggregates import (
    AGE_OFFSET,
    COUNT_OFFSET,
    EVER,
    FOUR_PERIODS,
    Aggregates,
    shrunk_deviations,
)
from driftcal.models.blend.candidates import Candidates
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

    def __init__(self, aggregates: Aggregates) -> None:
        ease = _fit_ease(aggregates)
        walk, follow = _fit_transitions(aggregates)
        categories = aggregates.categories
        if categories is None:
            categories = csr_array((aggregates.item_count, 1))
        self._models = TasteModels(
            profiles=_profiles(aggregates),
            ease=ease,
            walk=csr_arrays(walk, np.float32),
            walk_inverse_share=_inverse_share(aggregates.popularity(EVER)),
            follow=csr_arrays(follow, np.float32),
            follow_inverse_share=_inverse_share(aggregates.popularity(FOUR_PERIODS)),
            categories=csr_arrays(categories, np.float32),
            category_shares=_category_shares(aggregates.popularity(FOUR_PERIODS), categories),
        )
        self._has_categories = aggregates.categories is not None
        self._is_in_ease = (ease.places >= 0).astype(np.float32)
        self._habits = _Habits(aggregates, self._models.profiles)

    def add_candidates(self, candidates: Candidates) -> None:
        # Going through a profile is the costly part, so one pass both chooses and scores.
        candidates.scores[self.name] = choose_and_score(self._models, candidates, MAX_BY_TASTE)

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
        features |= {
            "is known to ease": self._is_in_ease.take(items),
            "audience's activity x activity": habits.audience_activity.take(items) * activity,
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

    def __init__(self, aggregates: Aggregates, profiles: Profiles) -> None:
        # By item. Popularity is taken at the half-lives of ever, 1 period and a 16th of one.
        self.audience_activity = aggregates.audience_activity
        self.log_popularity_ever = aggregates.log_popularity(EVER)
        self.log_popularity_at_1 = aggregates.log_popularity(1)
        self.log_popularity_at_16th = aggregates.log_popularity(1 / 16)
        self.log_item_age = aggregates.log_item_age

        # By user.
        user, item = aggregates.pair_user, aggregates.pair_item
        self.activity = aggregates.activity
        short_term_items = np.bincount(user, profiles.weights[:, SHORT])
        self.short_term_activity = np.log(COUNT_OFFSET + short_term_items).astype(np.float32)
        self.popular_taste = shrunk_deviations(user, self.log_popularity_ever[item])
        age_when_first_had = (aggregates.item_first_age[item] - aggregates.pair_first_age).clip(0)
        self.old_taste = shrunk_deviations(user, np.log(AGE_OFFSET + age_when_first_had))

    def times_trends(self, candidates: Candidates) -> Features:
        """Return products of trends and habits, which let a trend count more for some users."""
        items, users = candidates.items, candidates.users[:, None]
        return {
            "popularity x taste for popular items": (
                self.log_popularity_ever.take(items) * self.popular_taste[users]
            ),
            "age x taste for old items": self.log_item_age.take(items) * self.old_taste[users],
            "popularity at half-life 1 x activity": (
                self.log_popularity_at_1.take(items) * self.activity[users]
            ),
            "popularity at half-life 1/16 x short-term activity": (
                self.log_popularity_at_16th.take(items) * self.short_term_activity[users]
            ),
        }


def _profiles(aggregates: Aggregates) -> Profiles:
    weights = np.empty((aggregates.pairs.nnz, len(PROFILE_HALF_LIVES)), np.float32)
    for profile, half_life in enumerate(PROFILE_HALF_LIVES):
        weights[:, profile] = aggregates.pair_weight(half_life)
    return Profiles(aggregates.pairs.indptr, aggregates.pair_item, weights)


def _fit_ease(aggregates: Aggregates) -> Ease:
    by_popularity = np.argsort(-aggregates.popularity(FOUR_PERIODS), kind="stable")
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
