"""`target`, `test_rows`, `reach` and a model's `events`, against plain versions with sets."""

import math
from collections import Counter
from datetime import UTC, datetime

import polars as pl
import pytest
from support.logs import read, saved, synthetic, with_arrivals, with_kinds
from support.project import config

import driftcal
from driftcal.checking import validate

ROWS = with_arrivals(with_kinds(synthetic()))
CUTOFF = datetime(2024, 1, 8, tzinfo=UTC)
PAST, FUTURE = ROWS.filter(pl.col("time") < CUTOFF), ROWS.filter(pl.col("time") >= CUTOFF)
TAGS = ROWS.select("item", category=pl.col("item").str.tail(1)).unique()


@pytest.fixture(scope="module")
def data():
    return driftcal.load(ROWS, event="event", categories=TAGS)


def pairs(rows, events=None):
    return {(user, item) for user, item, _, event in rows.rows() if not events or event in events}


def plain_reach(target, repeats):
    """The test period's pairs, under the first name that fits each."""
    users, items = set(PAST["user"]), set(PAST["item"])
    hidden = pairs(PAST, target) if repeats == "mask" else set()
    by_name = {"new_users": set(), "repeats": set(), "new_items": set(), "reachable": set()}
    for user, item in pairs(FUTURE, target):
        if user not in users:
            by_name["new_users"].add((user, item))
        elif (user, item) in hidden:
            by_name["repeats"].add((user, item))
        elif item not in items:
            by_name["new_items"].add((user, item))
        else:
            by_name["reachable"].add((user, item))
    return by_name


def plain_ndcg(lists, relevant):
    """By user, for those who have a relevant item."""
    dcg = Counter()
    for user, rank, item in lists.select("user", "rank", "item").rows():
        dcg[user] += ((user, item) in relevant) / math.log2(rank + 1)
    counts = Counter(user for user, _ in relevant)
    return {
        user: dcg[user] / sum(1 / math.log2(rank + 2) for rank in range(min(10, count)))
        for user, count in counts.items()
    }


@pytest.mark.parametrize("test_rows", ["known_items", "all"])
@pytest.mark.parametrize("repeats", ["mask", "allow"])
@pytest.mark.parametrize("target", [None, ["buy"], ["buy", "cart"]])
def test_lists_and_their_ndcg_follow_the_definitions(data, target, repeats, test_rows):
    split = driftcal.forward(data, "1d", target=target, repeats=repeats, test_rows=test_rows)
    lists = driftcal.recommend(driftcal.fit(split, "popularity"))

    users_by_item = Counter(item for _, item in pairs(PAST))
    ranking = sorted(users_by_item, key=lambda item: (-users_by_item[item], item))
    hidden = pairs(PAST, target) if repeats == "mask" else set()
    assert dict(lists.group_by("user").agg("item").rows()) == {
        user: [item for item in ranking if (user, item) not in hidden][:10]
        for user in set(PAST["user"])
    }
    reach = plain_reach(target, repeats)
    relevant = reach["reachable"] | (reach["new_items"] if test_rows == "all" else set())
    measured = driftcal.measure(split, lists, per_user=True)
    assert dict(measured["user", "ndcg"].rows()) == pytest.approx(plain_ndcg(lists, relevant))
    counted = split.experiment.forward.reach(split.context.with_ids.sample)
    assert counted._asdict() == {name: len(of_name) for name, of_name in reach.items()}
    assert min(counted.new_users, counted.new_items, counted.reachable) > 0


def test_a_study_states_its_reach_and_exports_new_items_as_relevant(project):
    dataset = saved(project.folder, ROWS)
    dataset["interactions"]["event"] = "event"
    project.compute(
        config(dataset, target="Buy", test_rows="all", save_trec=True, models=["repeat"])
    )
    reach = plain_reach(["buy"], "mask")
    total = sum(map(len, reach.values()))
    assert project.verdict()["reach"] == {name: len(of) / total for name, of in reach.items()}
    relevant = reach["reachable"] | reach["new_items"]
    in_split = project.parquet("splits/*.parquet").filter(split="test", part="relevant")
    assert set(in_split["user", "item"].rows()) == relevant
    [qrels] = (project.results / "s").rglob("*.qrels")
    assert {tuple(line.split()[::2]) for line in qrels.read_text().splitlines()} == relevant


def test_the_calibration_target_has_only_the_events_to_predict(data):
    task = driftcal.forward(data, "1d", target=["buy"]).context
    users, items = task.task.calibration_items.nonzero()
    in_target = set(zip(task.user_ids[users], data.log.ids.items.gather(items), strict=True))
    assert in_target == pairs(FUTURE, ["buy"]) - plain_reach(["buy"], "mask")["new_users"]


def test_repeat_offers_under_mask_what_was_viewed_and_not_bought(data):
    split = driftcal.forward(data, "1d", target=["buy"], top_k=1)
    listed = set(driftcal.recommend(driftcal.fit(split, "repeat"))["user", "item"].rows())
    only_viewed = pairs(PAST) - pairs(PAST, ["buy"])
    viewers = {user for user, _ in only_viewed}
    assert {pair for pair in listed if pair[0] in viewers} <= only_viewed
    assert len(viewers) > 100


class Recorder(driftcal.Model):
    def fit(self, training):
        self.training = training

    def score(self, users):
        return self.training.matrix[users].toarray()


class WithOwnEvents(Recorder):
    class Options(driftcal.Model.Options):
        events: str


def trained_pairs(fitted):
    training = fitted.model.training
    users, items = training.matrix.nonzero()
    return set(zip(training.user_ids[users], training.item_ids[items], strict=True))


def test_a_model_trains_on_its_events_and_they_are_no_axis_of_its_grid(data):
    split = driftcal.forward(data, "1d")
    fitted = driftcal.fit(split, Recorder, events=["CART", "buy"])
    assert fitted.settings == {"events": ["buy", "cart"]}
    assert trained_pairs(fitted) == pairs(PAST, ["buy", "cart"])
    assert fitted.model.training.counts.sum() == len(PAST.filter(pl.col("event") != "view"))


def test_a_class_with_a_setting_named_events_keeps_it(data):
    fitted = driftcal.fit(driftcal.forward(data, "1d"), WithOwnEvents, events=["x", "y"])
    assert fitted.model.options.events == "x"
    assert trained_pairs(fitted) == pairs(PAST)


def test_later_rows_and_later_kinds_of_event_change_no_list_of_blend(data):
    changed = pl.concat(
        [
            PAST,
            FUTURE.with_columns(
                event=pl.Series(["buy", "aaa"]).sample(len(FUTURE), with_replacement=True, seed=0)
            ),
        ]
    )
    first, second = (
        driftcal.recommend(driftcal.fit(driftcal.forward(log, "1d", target="buy"), "blend"))
        for log in (data, driftcal.load(changed, event="event", categories=TAGS))
    )
    assert first.equals(second)


def test_spellings_of_an_event_are_one_and_a_blank_loses_no_row(tmp_path):
    content = "user,item,time,kind\na,x,2024-01-01,Buy\nb,x,2024-01-02, BUY \nc,y,2024-01-02,\n"
    with pytest.warns(UserWarning, match=r"'kind' is blank in 1 of 3 rows .* event \(blank\)"):
        log = read(tmp_path / "log.csv", content, event="kind").log
    assert log.event_names == ["(blank)", "buy"]
    assert log.events.collect()["event"].to_list() == [1, 1, 0]


def test_events_that_the_log_lacks_or_has_too_many_of_are_refused(data):
    has = "no row has the event 'purchase'. The rows that are used have 'buy', 'cart' and 'view'"
    with pytest.raises(driftcal.DriftcalError, match=f"target: {has}"):
        driftcal.forward(data, "1d", target=["buy", "purchase"])
    with pytest.raises(driftcal.DriftcalError, match=f"events: {has}"):
        driftcal.fit(driftcal.forward(data, "1d"), "ease", events="purchase")
    with pytest.raises(driftcal.DriftcalError, match="'id' has at least 300 different values"):
        driftcal.load(ROWS.with_columns(id=pl.int_range(pl.len()) % 300), event="id")


WITH_EVENTS = {"interactions": {"path": "f", "user": "u", "item": "i", "time": "t", "event": "e"}}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (config(target="buy"), "target needs an event column; set datasets.d.interactions.event"),
        (config(models={"ease": {"events": "buy"}}), "models.ease: events needs an event column"),
        (config(WITH_EVENTS, target=[]), "give an event, or a list"),
        (config(WITH_EVENTS, protocol="random", target="buy"), "only under protocol: forward"),
        (
            config(WITH_EVENTS, protocol="random", models={"ease": {"events": "buy"}}),
            "events has a meaning only under protocol: forward",
        ),
        (
            config(WITH_EVENTS, target="buy", models={"blend": {"events": "view"}}),
            "its events must include one",
        ),
    ],
)
def test_a_config_that_cannot_have_events_says_why(given, message):
    with pytest.raises(driftcal.DriftcalError, match=message):
        validate(given)


def test_a_model_with_no_rows_of_its_events_is_named_with_them(project):
    is_late = pl.col("time") >= CUTOFF
    dataset = saved(project.folder, ROWS.filter(is_late | (pl.col("event") != "cart")))
    dataset["interactions"]["event"] = "event"
    models = {"popularity": {}, "carted": {"type": "popularity", "events": "cart"}}
    project.compute(config(dataset, models=models))
    summary = (project.results / "s/summary.txt").read_text()
    assert "empty for carted (which trains only on cart)." in summary
