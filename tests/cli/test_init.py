"""The configs that `driftcal init` writes, and what they give when they are run."""

from datetime import UTC, datetime

import polars as pl
import pytest
from support.logs import synthetic
from support.project import ROOT

from driftcal.cli.main import main
from driftcal.config.root import read


def init(project, rows, *options):
    """Run init on these rows, and return the config that it wrote."""
    rows.write_csv(project.folder / "my log.csv", separator=";")
    main(["init", "my log.csv", *options])
    return read(project.folder / "config.yaml")


def with_popularity_only(config):
    """Return the config with its data, windows and folds, but none of its costly methods."""
    study = config["studies"]["decide"] | {"models": ["popularity"], "rerankers": {}}
    del study["retraining"]
    return config | {"studies": {"decide": study}}


def test_an_export_gets_a_config_that_reaches_a_verdict(project, capsys):
    rows = synthetic(users=100, interactions=1500, days=5)
    (project.folder / "items.csv").write_text(
        "SKU,Name,Genres\ni01,x,a|b\ni02,y,(no genres listed)\n"
    )
    export = rows.select(
        **{"Customer ID": "user", "SKU": "item", "created_at": "time", "event": pl.lit("on")}
    )
    config = init(project, export, "--categories", "items.csv")
    shown = capsys.readouterr().out
    for text in ("Customer ID (user)", "2024-01-01 to 2024-01-05", "on (1,500)"):
        assert text in shown
    assert config["datasets"]["log"]["categories"]["ignore"] == ["(no genres listed)"]
    assert config["studies"]["decide"]["folds"] > 1
    verdict = project.compute(config).verdict("decide")
    assert verdict["status"] == "ok"
    assert f"with {verdict['users']} users to evaluate ({verdict['validation_users']} in" in shown


@pytest.mark.parametrize(
    "last", [datetime(2024, 1, 9, tzinfo=UTC), datetime(2099, 1, 1, tzinfo=UTC)]
)
def test_a_partial_last_window_or_a_stray_date_is_cut_off(project, last):
    rows = synthetic()
    config = init(project, pl.concat([rows, rows.head(1).with_columns(time=last)]))
    assert config["studies"]["decide"]["windows"]["end"] == "last_whole"
    assert project.compute(with_popularity_only(config)).verdict("decide")["warnings"] == []
    assert project.table("dataset", "decide")["end"].item() == "2024-01-08"


def test_the_config_of_a_whole_log_follows_a_later_export(project):
    config = with_popularity_only(init(project, synthetic(), "--period", "1d"))
    later = synthetic(days=10).filter(pl.col("time") < datetime(2024, 1, 10, 6, tzinfo=UTC))
    later.write_csv(project.folder / "my log.csv", separator=";")
    assert project.compute(config).table("dataset", "decide")["end"].item() == "2024-01-09"


def test_too_few_returning_users_add_an_in_window_study(project, capsys):
    config = init(project, synthetic(users=20, interactions=700))
    assert "Too few users return" in capsys.readouterr().out
    assert config["studies"]["lengths"]["windows"]["anchor"] == "user"
    assert project.compute(config).verdict("decide")["status"] == "insufficient_data"
    assert project.table("summary", "lengths")["ndcg"].min() > 0


def test_a_shop_gets_repeat_and_both_aims_on_pooled_folds(project):
    rows = synthetic()
    again = rows.gather_every(2).with_columns(pl.col("time").shuffle(0))
    study = init(project, pl.concat([rows, again]))["studies"]["decide"]
    assert study["folds"] == 3
    assert study["repeats"] == "allow"
    assert study["verdict"]["evidence"] == "pooled"
    assert study["verdict"]["prefer"] == ["miscalibration", "evenness"]
    assert {"blend", "repeat"} < set(study["models"])


def test_a_log_without_times_gets_a_random_study(project):
    config = init(project, synthetic().drop("time"))
    assert project.compute(config).table("summary", "bias").height == 8


def test_a_doubtful_column_asks_for_its_option(project):
    rows = synthetic().with_columns(date=pl.col("time").dt.date())
    with pytest.raises(SystemExit, match=r"'time', 'date'\. Choose with --time"):
        init(project, rows)
    config = init(project, rows, "--time", "date")
    assert config["datasets"]["log"]["interactions"]["time"] == "date"


def test_a_shipped_study_is_copied_and_nothing_is_overwritten(project):
    main(["init", "--from", "lin2024"])
    with pytest.raises(SystemExit, match=r"config\.yaml exists"):
        main(["init", "--from", "dong2019"])
    shipped = (ROOT / "studies/lin2024.yaml").read_text()
    assert (project.folder / "config.yaml").read_text() == shipped


def test_returns_and_a_guest_id_are_pointed_out_and_filtered(project, capsys):
    rows = synthetic().with_columns(Quantity=1)
    returns = rows.head(40).with_columns(Quantity=-2)
    guests = rows.sample(500, seed=0).with_columns(user=pl.lit("0"))
    config = init(project, pl.concat([rows, returns, guests]))
    where = config["datasets"]["log"]["interactions"]["where"]
    assert where == {"Quantity": {"above": 0}, "user": {"not": ["0"]}}
    assert "40 rows have a negative Quantity" in capsys.readouterr().out
    project.compute(with_popularity_only(config))
    assert project.table("dataset", "decide")["users"].item() == 120


def test_a_category_file_with_its_own_separator_and_no_header(project, capsys):
    lines = (f"i{n:02}::A title, {n} (1995)::Comedy|Kind {n % 3}\n" for n in range(80))
    (project.folder / "movies.dat").write_text("".join(lines))
    init(project, synthetic(), "--categories", "movies.dat")
    assert "4, on 80 of the 80 items" in capsys.readouterr().out


def test_a_category_can_be_a_pattern_in_the_logs_own_item_column(project, capsys):
    options = "--categories", "my log.csv", "--category", "item", "--category-pattern", r"^i(\d)"
    init(project, synthetic(), *options)
    assert "8, on 80 of the 80 items" in capsys.readouterr().out


def test_a_month_that_the_calendar_shows_to_be_partial_is_cut_off(project, capsys):
    rows = synthetic(days=130, interactions=4000)
    busy = rows.filter(pl.col("time").dt.month() == 5)
    rows = pl.concat([rows, *(busy.with_columns(pl.col("item").shuffle(seed)) for seed in (0, 1))])
    windows = init(project, rows, "--period", "1mo")["studies"]["decide"]["windows"]
    assert (windows["size"], windows["end"]) == ("1mo", "last_whole")
    assert "Test period:  2024-04-01 to 2024-04-30" in capsys.readouterr().out


def test_a_wide_and_busy_log_gets_max_items_for_ease_and_one_fold(project, monkeypatch):
    monkeypatch.setattr("driftcal.cli.config_text._EASE_ITEMS", 15)
    monkeypatch.setattr("driftcal.cli.window_choice._USERS_FOR_ONE_FOLD", 50)
    study = init(project, synthetic())["studies"]["decide"]
    assert (study["models"]["ease"]["max_items"], study["folds"]) == (15, 1)
    assert (study["save_lists"], study["diagnostic_users"]) == ("evaluated", 10_000)
