"""Each sentence of `driftcal init`, on a log where it is true and on a like one where it is not."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
import yaml
from support.logs import synthetic

import driftcal
from driftcal.checking import validate
from driftcal.cli.event_choice import purchases
from driftcal.cli.main import main

CATEGORIES = "--categories", "items.csv"


@pytest.fixture(scope="module")
def rows():
    return synthetic()


@pytest.fixture
def init_text(project, capsys):
    """Run init on these rows, and return what it printed, followed by the config."""
    Path("items.csv").write_text("item,genre\ni01,café\ni02,thé\n", encoding="utf-8")

    def run(rows, *options, output="config.yaml", encoding="utf-8"):
        Path(output).unlink(missing_ok=True)
        Path("log.csv").write_text(rows.write_csv(), encoding=encoding)
        main(["init", "log.csv", "--output", output, *options])
        return capsys.readouterr().out + Path(output).read_text(encoding="utf-8")

    return run


def written_config():
    return yaml.safe_load(Path("config.yaml").read_text(encoding="utf-8"))


def with_events(rows):
    return rows.with_columns(event=pl.Series(["buy", "view"] * (len(rows) // 2)))


def test_the_category_file_can_have_an_encoding_of_its_own(init_text, rows):
    with pytest.raises(SystemExit, match=r"(?s)items\.csv is not utf-16.*is --category-encoding\."):
        init_text(rows, *CATEGORIES, "--encoding", "utf-16", encoding="utf-16")
    with pytest.raises(SystemExit, match=r"(?s)log\.csv is not utf-8.*is --encoding\."):
        init_text(rows, *CATEGORIES, encoding="utf-16")
    both = "--encoding", "utf-16", "--category-encoding", "utf-8"
    assert "2, on 2 of the 80 items\n" in init_text(rows, *CATEGORIES, *both, encoding="utf-16")
    assert driftcal.load(**written_config()["datasets"]["log"]).categories.nnz == 2


def test_init_says_when_the_category_file_takes_the_logs_encoding(init_text, rows):
    assumed = "The log's encoding, latin-1, was assumed; --category-encoding sets another."
    assert assumed in init_text(rows, *CATEGORIES, "--encoding", "latin-1")
    assert "assumed" not in init_text(rows, *CATEGORIES)
    own_file = "--categories", "log.csv", "--category", "item"
    assert "assumed" not in init_text(rows, *own_file, "--encoding", "latin-1")


def test_a_category_file_that_is_garbled_without_an_error_is_traced_to_its_encoding(
    init_text, rows
):
    Path("items.csv").write_text("item,genre\ni01,ab\n")
    with pytest.raises(SystemExit, match="--category-encoding sets another"):
        init_text(rows, *CATEGORIES, "--encoding", "utf-16-le", encoding="utf-16-le")


def test_an_option_for_the_log_is_not_advised_for_the_category_file(init_text, rows):
    with pytest.raises(SystemExit, match="that setting is --columns"):
        init_text(rows.rename({"user": "x"}))
    Path("items.csv").write_text("item,x,y\ni01,a,b\n")
    with pytest.raises(SystemExit, match="cannot set columns for the category file") as refusal:
        init_text(rows, *CATEGORIES)
    assert "--columns" not in str(refusal.value)


def test_the_advised_command_names_the_config_that_was_written(init_text, rows):
    text = init_text(rows, output="my shop.yaml")
    assert "Next: driftcal run 'my shop.yaml'\n" in text
    assert "Run it with `driftcal run 'my shop.yaml'`." in text
    assert "Run it with `driftcal run`." in init_text(rows)


def test_the_test_period_is_given_by_the_days_of_its_rows(init_text, rows):
    text = init_text(rows, "--period", "2d")
    assert "Test period:  2024-01-07 to 2024-01-08 (1 window of 2 days), with" in text
    assert "Test period:  2024-01-08 (1 window of 1 day), with" in init_text(rows, "--period", "1d")


def test_later_rows_are_named_only_if_they_are_cut_off(init_text, rows):
    late = rows.head(1).with_columns(time=datetime(2024, 1, 9, tzinfo=UTC))
    stray = late.with_columns(time=datetime(2099, 1, 1, tzinfo=UTC))
    partial = init_text(pl.concat([rows, late]))
    with_stray = init_text(pl.concat([rows, stray]))
    whole = init_text(rows)
    assert partial.count("Later rows look like a partial window") == 1
    for text in (partial, with_stray, whole):
        assert text.count("end: last_whole") == 2
    assert "Later rows" not in whole
    assert "(rows with stray dates beyond: 1)" in with_stray
    assert "stray dates beyond" not in partial


def test_too_few_users_are_not_blamed_on_window_sizes_that_were_not_tried(init_text, rows):
    hourly = init_text(rows, "--period", "1h")
    assert "a verdict needs 50 in each of these two periods" in hourly
    assert "The study above has too few users for a verdict" in hourly
    assert "no window size" not in hourly
    assert "too few users" not in init_text(rows, "--period", "1d").lower()


def test_a_short_log_is_called_short_and_the_advice_works(init_text, rows):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    two_hours = rows.with_columns(time=start + (pl.col("time") - start) / 96)
    text = init_text(two_hours)
    assert text.count("The log has fewer than 4 usable windows of 1 hour") == 2
    assert "too few users" not in text.lower()
    assert "usable windows" not in init_text(two_hours, "--period", "15min")
    assert written_config()["studies"]["decide"]["protocol"] == "forward"
    with pytest.raises(SystemExit, match="--period 1h needs a log of at least 4 such periods"):
        init_text(two_hours, "--period", "1h")


def test_a_time_column_that_is_set_aside_is_not_said_to_be_missing_from_the_log(init_text, rows):
    text = init_text(rows, "--time", "none")
    assert text.count("With no time column") == 2
    assert "Span" not in text
    assert "no time column" not in init_text(rows)


def test_repeats_are_counted_and_the_other_choice_works(init_text, rows):
    distinct = rows.unique(["user", "item"], maintain_order=True)
    again = distinct.with_columns(pl.col("time") + timedelta(seconds=1))
    few = init_text(pl.concat([distinct, again.head(1)]))
    assert "1 row (0.0%) with the same user and item as an earlier row" in few
    assert "repeats: mask  # Or allow, to offer items again." in few
    many = init_text(pl.concat([distinct, again]))
    assert "repeats: allow  # Or mask, if you take out the model repeat. 50.0% of" in many
    config = written_config()
    config["studies"]["decide"]["repeats"] = "mask"
    del config["studies"]["decide"]["models"]["repeat"]
    validate(config)


def test_the_weight_is_explained_only_where_there_are_categories(init_text, rows):
    having, lacking = init_text(rows, *CATEGORIES), init_text(rows)
    assert "weight is for calibration" in having
    assert "weight" not in lacking
    assert "Miscalibration counts only with categories" in lacking
    assert "only with categories" not in having


def test_ratings_are_said_to_be_ignored_only_without_a_least_rating(init_text, rows):
    rated = rows.with_columns(rating=5)
    assert "positive whatever its rating" in init_text(rated)
    assert "whatever its rating" not in init_text(rated, "--min-rating", "4")


def test_a_purchase_becomes_the_target_and_other_events_stay_as_history(init_text, rows):
    text = init_text(with_events(rows))
    assert "event (event)" in text
    assert "predicts buy, and takes all events as history" in text
    config = validate(written_config())
    assert config.datasets["log"].interactions.event == "event"
    study = config.studies["decide"]
    assert (study.target, study.repeats, study.test_rows) == (["buy"], "mask", "all")
    assert "repeat" in study.models
    assert "predicts view" in init_text(with_events(rows), "--target", "VIEW")


def test_events_without_a_purchase_are_listed_in_a_comment(init_text, rows):
    text = init_text(with_events(rows).with_columns(pl.col("event").replace("buy", "like")))
    assert "predicts events of every type" in text
    assert "# target: [like, view]" in text
    assert "target" not in written_config()["studies"]["decide"]


def test_one_kind_of_event_gets_no_target(init_text, rows):
    for column in ("event", "EVENT"):
        picked = init_text(with_events(rows), "--where", f"{column}=buy")
        assert "view (1,500), before any row is left out" in picked
        assert "positive" not in picked
        assert "target" not in picked.lower()
    assert "event: event" not in init_text(rows.with_columns(event=pl.lit("buy")))


def test_a_column_that_is_not_taken_for_events_is_said_to_count_whatever_it_holds(init_text, rows):
    unused = init_text(with_events(rows), "--event", "none")
    assert "buy (1,500), view (1,500). A row of any type counts as positive" in unused
    assert "positive whatever its event" in unused
    of_items = rows.with_columns(type=pl.Series(["shirt", "shoe"] * (len(rows) // 2)))
    assert "positive whatever its type" in init_text(of_items)
    assert "type (event)" in init_text(of_items, "--event", "type")


def test_which_names_are_purchases():
    bought = ["Purchase", "order_completed", "PlacedOrder", "transaction", "checkout complete"]
    others = ["view_order", "order_cancelled", "begin_checkout", "border", "refund", "product"]
    others += ["Checkout Step Completed", "checkout_not_completed"]
    assert purchases(bought + others) == sorted(name.lower() for name in bought)


def test_refresh_is_added_where_many_items_are_new_and_times_are_fine(init_text, rows):
    assert "refresh" not in init_text(rows, "--period", "1d").lower()
    news = rows.with_columns(item=pl.col("item") + pl.col("time").dt.day().cast(pl.String))
    assert "100% of returning users' rows" in init_text(news, "--period", "1d")
    assert validate(written_config()).studies["decide"].refresh == {"every": ["6h", "1h", "15m"]}
    by_day = init_text(news.with_columns(pl.col("time").dt.truncate("1d")), "--period", "1d")
    assert "too coarse" in by_day
    assert "refresh:" not in by_day


def test_the_offered_where_keeps_the_filter_that_it_replaces(init_text, rows):
    returned = with_events(rows).with_columns(quantity=pl.Series([-1] + [1] * (len(rows) - 1)))
    text = init_text(returned, "--event", "none")
    assert "list only those, in place of the where above" in text
    [offered] = re.findall("# where: (.*)", text)
    assert yaml.safe_load(offered) == {"quantity": {"above": 0}, "event": ["buy", "view"]}
    assert "where above" not in init_text(with_events(rows), "--event", "none")


def test_rows_of_no_quantity_are_said_to_go_with_the_returns(init_text, rows):
    def with_quantities(*first):
        return rows.with_columns(quantity=pl.Series([*first] + [1] * (len(rows) - len(first))))

    text = init_text(with_quantities(-1, 0))
    assert "every row whose quantity is not above 0, since 1 row has a negative quantity" in text
    assert "Rows:         2,998 (left out" in text
    assert "left out" not in init_text(with_quantities(0)).lower()


def test_the_share_of_several_guests_is_given_as_theirs_together(init_text, rows):
    guest, anonymous = (rows.head(750).with_columns(user=pl.lit(name)) for name in ("0", "anon"))
    assert "the user '0', who has 20% of" in init_text(pl.concat([rows, guest]))
    both = init_text(pl.concat([rows, guest, anonymous]))
    assert "the users '0' and 'anon', who together have 33% of" in both
    assert "guests" not in init_text(rows)
