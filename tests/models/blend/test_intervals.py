"""Examples for refreshed lists, and the signals `events` and `fresh`, against plain versions."""

import numpy as np
import pytest

from driftcal.models.blend import intervals
from driftcal.models.blend.cutoff import Cutoff
from driftcal.models.blend.signals.registry import signal_names_for
from driftcal.protocols.tasks.past import Past

PERIOD, INTERVAL, END = 1000, 250, 3000
VIEW, BUY = 0, 1


def random_past(allows_repeats):
    """Three periods, in which higher items and users come later. The last starts with a row."""
    random = np.random.default_rng(0)
    time = np.append(random.integers(0, END, 1500), END - PERIOD)
    user, item = (
        random.integers(0, 10 + time * count // END).astype(np.int32) for count in (20, 60)
    )
    event = (random.random(len(time)) < 0.4).astype(np.uint8)
    window = 3 - time // PERIOD
    return Past(
        user, item, time, window, 1, PERIOD, allows_repeats, event, [BUY], INTERVAL
    ).sorted()


@pytest.fixture(params=[False, True])
def refreshes(request, monkeypatch):
    """All rows, the period, and what each of its intervals gives to be labelled."""
    past, calls = random_past(allows_repeats=request.param), []

    def record(builder, users, weight, consumed, names):
        candidates = builder.candidates(users, names)
        calls.append((candidates.items, builder.features(candidates), consumed))

    monkeypatch.setattr(intervals, "labelled", record)
    cutoff = Cutoff.of(past, None, None).earlier(1)
    period = intervals.IntervalExamples(cutoff, past)
    list(period.examples(signal_names_for(cutoff.scope), 1))
    # From here on, items have the numbers that the signals gave them.
    rows = list(zip(past.user, period.past.item, past.time, past.event, strict=True))
    return rows, period, dict(zip(range(END - PERIOD, END, INTERVAL), calls, strict=True))


def plain_labels(rows, refresh, allows_repeats):
    """The interval's pairs that were bought for the first time, and those that were viewed."""
    earlier = [row for row in rows if row[2] < refresh]
    users, items = {row[0] for row in earlier}, {row[1] for row in earlier}
    since = END - PERIOD if allows_repeats else 0
    bought_before = {row[:2] for row in earlier if row[3] == BUY and row[2] >= since}
    later = [row for row in rows if refresh <= row[2] < refresh + INTERVAL]
    known = [row for row in later if row[0] in users and row[1] in items]
    bought = {row[:2] for row in known if row[3] == BUY} - bought_before
    return bought, {row[:2] for row in known if row[3] == VIEW}


def test_labels_are_what_each_refreshed_list_could_have_predicted(refreshes):
    rows, period, calls = refreshes
    for refresh, (_, _, consumed) in calls.items():
        bought, viewed = plain_labels(rows, refresh, period.past.allows_repeats)
        users = sorted({user for user, _ in bought | viewed})
        labelled = {
            (users[row], item) for row, item in zip(*consumed.target.nonzero(), strict=True)
        }
        assert labelled == bought != set()


def test_features_are_those_of_the_rows_before_each_refresh(refreshes):
    rows, period, calls = refreshes
    fitted = period.cutoff.feature_builder.population.audiences.item_embeddings
    fitted_pairs = {row[:2] for row in rows if row[2] < END - PERIOD}

    def direction(user, pairs):
        total = sum(fitted[item] for other, item in pairs if other == user and item < len(fitted))
        return total / np.linalg.norm(total)

    centre = np.mean([direction(user, fitted_pairs) for user, _ in fitted_pairs], axis=0)
    fitted_users = {user: direction(user, fitted_pairs) - centre for user, _ in fitted_pairs}
    for refresh, (candidates, features, _) in calls.items():
        earlier = [row for row in rows if row[2] < refresh]
        now, pairs = max(row[2] for row in earlier), {row[:2] for row in earlier}
        user = min(
            user for user, _ in set.union(*plain_labels(rows, refresh, period.past.allows_repeats))
        )
        embedding = direction(user, pairs) - centre
        for place in np.flatnonzero(candidates[0] >= 0):
            item = candidates[0, place]
            of_item = [row for row in earlier if row[1] == item]
            last_times = {row[0]: row[2] for row in of_item}
            buys = [(row[0], 0.5 ** ((now - row[2]) / PERIOD)) for row in of_item if row[3] == BUY]
            likeness = sum(
                embedding @ fitted_users[other] for other in last_times if other in fitted_users
            )
            expected = {
                "events: log popularity of event 1 at half-life 1": np.log1p(
                    sum(weight for _, weight in buys)
                ),
                "events: log count of event 1 at half-life 1": np.log1p(
                    sum(weight for buyer, weight in buys if buyer == user)
                ),
                "fresh: log popularity at 1 intervals": np.log(
                    0.1 + sum(0.5 ** ((now - time) / INTERVAL) for time in last_times.values())
                ),
                "fresh: log intervals since first row": np.log(
                    0.1 + (now - min(row[2] for row in of_item)) / INTERVAL
                ),
                "fresh: is newer than the fit": all(row[2] >= END - PERIOD for row in of_item),
                "fresh: summed likeness to the item's users": np.arcsinh(likeness),
            }
            for name, value in expected.items():
                assert float(features[name][0, place]) == pytest.approx(float(value), abs=1e-4), (
                    name
                )
