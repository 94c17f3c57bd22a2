"""The signals and their kernels, against plain versions of their formulas."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from support.matrices import links, seeds

from driftcal.compute.top_k import NO_ITEM
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.candidates import Candidates, Lists
from driftcal.models.blend.features import FeatureBuilder, learn_signals
from driftcal.models.blend.scope import Scope
from driftcal.models.blend.signals.neighbours import Sequences
from driftcal.models.blend.signals.registry import SIGNALS
from driftcal.protocols.tasks.past import Past

ALL_SIGNALS = frozenset(signal.name for signal in SIGNALS)
PROFILE_HALF_LIVES = (1 / 4, 2, np.inf)


def random_past(seed, allows_repeats, users=14, items=18, rows=90):
    """Six periods of rows at distinct times. User 0 has had every item, so each one is known."""
    random = np.random.default_rng(seed)
    user = np.append(np.arange(rows) % users, [0] * items).astype(np.int32)
    item = np.append(random.integers(0, items, rows), np.arange(items)).astype(np.int32)
    period = len(user)
    time = random.permutation(6 * period)[: len(user)]
    order = np.lexsort((time, item, user))
    window = 6 - time // period
    return Past(user[order], item[order], time[order], window[order], 1, period, allows_repeats)


def random_categories(seed, items, density=0.3):
    tags = links(seed, items, 4, density)
    return tags / tags.sum(axis=1, keepdims=True).clip(1)


def any_gap(gaps):
    return (gaps != 0) & (abs(gaps) <= 200)


def small_gap(gaps):
    weights = np.where(gaps > 0, 1, 0.5) / abs(gaps).clip(1) ** 0.5
    return weights * (gaps != 0) * (abs(gaps) <= 10)


@dataclass
class Plain:
    """The formulas of docs/methods.md, on dense arrays of users by items."""

    past: Past
    categories: np.ndarray | None = None

    def __post_init__(self):
        self.last_age = np.full((self.past.user.max() + 1, self.past.item.max() + 1), np.inf)
        self.ages = (self.past.time.max() - self.past.time) / self.past.period_microseconds
        np.minimum.at(self.last_age, (self.past.user, self.past.item), self.ages)
        self.has_had = self.last_age < np.inf
        self.item_count = self.has_had.shape[1]

    def profile(self, half_life):
        return self.has_had * 0.5 ** (np.where(self.has_had, self.last_age, 0) / half_life)

    def popularity(self, half_life):
        return self.profile(half_life).sum(axis=0)

    def counts(self, half_life):
        counts = np.zeros(self.has_had.shape)
        np.add.at(counts, (self.past.user, self.past.item), 0.5 ** (self.ages / half_life))
        return counts

    def prior(self):
        popularities = [self.popularity(half_life) for half_life in (1 / 16, 1 / 4, 1, 4)]
        return np.mean([popularity / popularity.sum() for popularity in popularities], axis=0)

    def transitions(self, gap_weight, half_life):
        steps, totals = np.zeros((self.item_count, self.item_count)), np.ones(self.item_count)
        for ages, weights in zip(self.last_age, self.profile(half_life), strict=True):
            sequence = [item for item in np.argsort(-ages) if ages[item] < np.inf]
            for place, item in enumerate(sequence):
                by_gap = gap_weight(np.arange(len(sequence)) - place)
                steps[item, sequence] += weights[item] * by_gap / (1 + by_gap.sum())
                totals[item] += weights[item]
        steps /= totals[:, None]
        over_chance = steps / (5 + self.popularity(half_life)) ** 0.5
        rank = np.argsort(np.argsort(-over_chance, axis=1, kind="stable"), axis=1)
        return np.where(rank < 100, steps, 0)

    def taste_scores(self):
        """By model, profiles by users by items."""
        profiles = np.array([self.profile(half_life) for half_life in PROFILE_HALF_LIVES])
        had = self.has_had.astype(float)
        inverse = np.linalg.inv(had.T @ had + 250 * np.eye(self.item_count))
        ease = -inverse / np.diag(inverse) * (1 - np.eye(self.item_count))

        def lift(gap_weight, half_life):
            reached = profiles @ self.transitions(gap_weight, half_life)
            popularity = self.popularity(half_life)
            by_chance = (popularity + 5) / popularity.sum()
            return reached / (profiles.sum(axis=2, keepdims=True) + 0.5) / by_chance

        tags = self.categories
        of_everyone = self.popularity(4) @ tags / (self.popularity(4) @ tags).sum()
        of_user = profiles @ tags
        shrunk = (of_user + 3 * of_everyone) / (of_user.sum(axis=2, keepdims=True) + 3)
        by_category = shrunk @ tags.T / (tags @ of_everyone + 1e-99)
        return {
            "ease": profiles @ ease,
            "walk": lift(any_gap, np.inf),
            "follow": lift(small_gap, 4),
            "category": np.where(tags.any(axis=1), by_category, 1),
        }


def candidates_of(past, categories=None, signal_names=ALL_SIGNALS, is_unavailable=None):
    """Return every user's candidates, and the features of those by name."""
    matrix = None if categories is None else csr_array(categories)
    aggregates = Aggregates(past, matrix, Scope.of(past))
    builder = FeatureBuilder(aggregates, learn_signals(aggregates))
    candidates = builder.candidates(np.unique(past.user), signal_names, is_unavailable)
    return candidates, builder.features(candidates)


def assert_are_the_best(chosen, values, is_eligible, count):
    """Items whose values differ only by rounding may be chosen either way."""
    assert len(set(chosen)) == len(chosen) == min(count, is_eligible.sum())
    assert is_eligible[chosen].all()
    passed_over = np.setdiff1d(np.flatnonzero(is_eligible), chosen)
    assert values[chosen].min(initial=np.inf) >= values[passed_over].max(initial=0) * (1 - 1e-4)


@settings(max_examples=10)
@given(seeds)
def test_popularity_is_the_decayed_count_of_users(seed):
    past = random_past(seed, allows_repeats=True)
    aggregates, plain = Aggregates(past, None, Scope.of(past)), Plain(past)
    candidates, features = candidates_of(past)
    for half_life in (1 / 64, 1 / 16, 1 / 4, 1, 4, np.inf):
        expected = plain.popularity(half_life)
        np.testing.assert_allclose(aggregates.population.popularity(half_life), expected, atol=1e-7)
        feature = features[f"trend: log popularity at half-life {half_life:g}"]
        np.testing.assert_allclose(feature, np.log(0.1 + expected[candidates.items]), atol=1e-5)


@settings(max_examples=10)
@given(seeds, st.booleans())
def test_the_scores_of_taste_follow_their_formulas(seed, allows_repeats):
    past, categories = random_past(seed, allows_repeats), random_categories(seed, 18)
    plain = Plain(past, categories)
    candidates, _ = candidates_of(past, categories)
    expected_scores = plain.taste_scores()
    for user, items in enumerate(candidates.items):
        listed = items[items != NO_ITEM]
        assert sorted(listed) == np.flatnonzero(allows_repeats | ~plain.has_had[user]).tolist()
        for model, expected in expected_scores.items():
            scores = getattr(candidates.scores["taste"], model)[:, user, : len(listed)]
            np.testing.assert_allclose(
                scores, expected[:, user, listed], rtol=1e-4, atol=1e-5, err_msg=model
            )


def test_the_features_of_repeats_count_every_row():
    past = random_past(0, allows_repeats=True)
    candidates, features = candidates_of(past)
    for half_life in (1, 4, np.inf):
        expected = np.take_along_axis(Plain(past).counts(half_life), candidates.items, axis=1)
        log_counts = features[f"repeats: log count at half-life {half_life:g}"]
        np.testing.assert_allclose(np.expm1(log_counts), expected, rtol=1e-5)
        assert (features["repeats: has had it"] == (expected > 0)).all()


def test_an_item_keeps_the_neighbours_that_most_exceed_chance():
    # Long sequences, so that steps end at their reach and an item has far more than 100 targets.
    past = random_past(0, allows_repeats=True, users=12, items=700, rows=4000)
    aggregates = Aggregates(past, None, Scope.of(past))
    sequences = Sequences.of(aggregates.pairs, aggregates.pair_last_age)
    gap_weights = any_gap(np.arange(-200, 201)).astype(float)
    transitions = sequences.transitions(aggregates.pair_weight(4), gap_weights)
    assert (np.diff(transitions.indptr) == 100).all()
    np.testing.assert_allclose(
        transitions.toarray(), Plain(past).transitions(any_gap, 4), rtol=1e-5
    )


@pytest.mark.parametrize("allows_repeats", [True, False])
def test_candidates_are_own_items_then_by_taste_then_by_trend(allows_repeats):
    past = random_past(1, allows_repeats, users=20, items=600, rows=3000)
    # Candidates are chosen by an item's first category alone, so here each item has one or none.
    categories = np.eye(5)[np.arange(600) % 5, :4]
    is_unavailable = np.arange(600) % 7 == 0
    candidates, _ = candidates_of(past, categories, is_unavailable=is_unavailable)

    plain = Plain(past, categories)
    scores, counts, prior = plain.taste_scores(), plain.counts(4), plain.prior()
    short, medium, long = range(3)
    affinity = 0.3 + 50 * scores["ease"][long].clip(0)
    affinity += scores["walk"][medium] + scores["walk"][long]
    affinity += scores["follow"][short] + scores["follow"][medium]
    by_taste = (affinity * scores["category"][medium]) ** 2 * prior
    for user, items in enumerate(candidates.items):
        listed, has_had = items[items != NO_ITEM], plain.has_had[user]
        is_eligible = ~is_unavailable & (allows_repeats | ~has_had)
        own_count = min(100, (is_eligible & has_had).sum())
        own, of_taste, of_trend = np.split(listed, [own_count, own_count + 150])
        assert_are_the_best(own, counts[user], is_eligible & has_had, 100)
        is_eligible[own] = False
        assert_are_the_best(of_taste, by_taste[user], is_eligible, 150)
        is_eligible[of_taste] = False
        assert_are_the_best(of_trend, prior, is_eligible, 150 - own_count)


def test_adding_skips_padding_and_what_is_listed_masked_or_unavailable():
    masked = csr_array(np.array([[0, 1, 0, 0, 1], [0, 0, 0, 0, 0]], bool))
    lists = Lists.empty(np.arange(2), masked, is_unavailable=np.arange(5) == 4)
    candidates = Candidates(lists, prior=None, signal_names=ALL_SIGNALS)
    candidates.add(np.array([[3, 1, 3], [NO_ITEM, 4, 1]]))
    candidates.add(np.arange(5))
    assert candidates.items.tolist() == [[3, 0, 2, NO_ITEM, NO_ITEM], [1, 0, 2, 3, NO_ITEM]]


@pytest.mark.parametrize(("signal", "lost"), [("trend", 8 + 4), ("taste", 20), ("repeats", 11)])
def test_an_ablation_loses_the_signals_features_and_its_products_with_others(signal, lost):
    past, categories = random_past(0, allows_repeats=True), random_categories(0, 18)
    _, features = candidates_of(past, categories)
    _, remaining = candidates_of(past, categories, ALL_SIGNALS - {signal})
    assert (len(features), len(remaining)) == (40, 40 - lost)
    assert not [name for name in remaining if name.startswith(signal)]
