"""Each tutorial's steps run in order, and give the output that the tutorial shows."""

import contextlib
import io
import json
import re
import runpy
import shlex
import shutil
import subprocess
from datetime import date
from pathlib import Path
from unittest import mock

import polars as pl
import pytest
import yaml
from snakemake.utils import update_config
from support.docs import blocks, examples, read
from support.logs import events
from support.project import ROOT, Project

import driftcal
from driftcal.cli.main import main

CONFIG = Path("config.yaml")


def follow(page, folder, default_target="all"):
    """Take the page's steps in that folder, and return the project and all that was printed."""
    project = Project(folder)
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as printed:
        for example in examples(page):
            if example.language in ("python", "latex"):
                file_name = re.findall(r"`(\w+\.(?:py|tex))`", example.introduction)[-1]
                Path(file_name).write_text(example.code, encoding="utf-8")
            elif example.language == "yaml":
                add_to_config(yaml.safe_load(example.code))
            elif example.language == "sh":
                for command in example.code.split("&&"):
                    run_command(shlex.split(command), project, default_target)
    return project, printed.getvalue()


def add_to_config(keys):
    config = yaml.safe_load(CONFIG.read_text(encoding="utf-8")) if CONFIG.exists() else {}
    update_config(config, keys)
    CONFIG.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")


def run_command(words, project, default_target):
    """Do in this process what the command does, which saves starting Python for every job."""
    match words:
        case ["python", script, *_]:
            with mock.patch("sys.argv", words[1:]):
                runpy.run_path(str(ROOT / "docs" / script), run_name="__main__")
        case ["driftcal", "init", *_]:
            main(words[1:])
        case ["driftcal", "run", *targets]:
            config = yaml.safe_load(CONFIG.read_text(encoding="utf-8"))
            project.compute(config | {"figures": {"dpi": 50}}, *targets or [default_target])
            for summary in project.results.glob("**/summary.txt"):
                print(summary.read_text(encoding="utf-8"))
        case ["curl", *_]:
            save_synthetic_downloads()
        case ["pdflatex" | "bibtex", _]:
            project.call(words, stdin=subprocess.DEVNULL, errors="replace")
        case _:
            pytest.fail(f"this test cannot run the command {words}")


def save_synthetic_downloads():
    """Write synthetic logs in the formats of MovieTweetings and of Lin et al.'s KuaiRec."""

    def log(days, switch, last_day):
        synthetic = {"users": 200, "items": 150, "interactions": 9000}
        data = driftcal.load(synthetic=synthetic | {"days": days, "switch": switch})
        rows = events(data)
        shift = last_day - rows["time"].max().date()
        rows = rows.with_columns((pl.col("time") + shift).dt.epoch("s"))
        return rows, dict(zip(data.log.ids.items, data.categories.argmax(axis=1), strict=True))

    rows, genres = log(days=84, switch=42, last_day=date(2013, 11, 3))
    Path("ratings.dat").write_text("".join(f"{u}::{i}::7::{time}\n" for u, i, time in rows.rows()))
    Path("movies.dat").write_text(
        "".join(f"{i}::A film::g{genre}\n" for i, genre in genres.items())
    )

    rows, tags = log(days=14, switch=7, last_day=date(2020, 9, 5))
    folder = Path("kuairec")
    folder.mkdir()
    rows.columns = ["user_id", "video_id", "timestamp"]
    rows.write_csv(folder / "KuaiRec_1D_13.csv")
    lines = [f"{item},[{tag}]" for item, tag in tags.items()]
    (folder / "item_categories.csv").write_text("\n".join(["video_id,feat", *lines]))
    add_to_config({"datasets": {"kuairec": {"path": "kuairec"}}})  # Nothing is then downloaded.


def without_numbers(text):
    """Another kind of CPU may round differently, so only the words of an output are compared."""
    return " ".join(re.sub(r"\d+", "0", text).split())


def lines_that_are_not_output(page, printed, files):
    """Return the lines of the page's sample output that were neither printed nor written."""
    output = without_numbers(printed + "".join(file.read_text(encoding="utf-8") for file in files))
    shown = [example.code for example in examples(page) if example.language == "text"]
    assert shown
    return [line for line in "".join(shown).splitlines() if without_numbers(line) not in output]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    # The page shows none of the figures, and drawing them takes a quarter of the time.
    return follow("docs/tutorial-shop.md", tmp_path_factory.mktemp("shop"), default_target="tables")


def test_the_shop_tutorial_shows_real_output(shop):
    project, printed = shop
    exports = project.folder.glob("*.csv")
    assert lines_that_are_not_output("docs/tutorial-shop.md", printed, exports) == []
    assert "Against live" in printed


def test_the_shop_tutorial_ships_a_full_list_to_every_customer(shop):
    project, _ = shop
    orders = pl.read_csv(project.folder / "orders.csv", infer_schema=False)
    lists = pl.read_csv(project.results / "decide/recommendations.csv", infer_schema=False)
    assert set(lists["user"]) == set(orders["CustomerID"]) - {"0"}
    assert set(lists["item"]) <= set(orders["StockCode"]) - {"POST", "20817"}
    distinct_items = lists.group_by("user").agg(pl.col("item").n_unique())["item"]
    assert set(distinct_items) == set(lists["user"].value_counts()["count"]) == {10}


def test_the_shop_tutorial_scores_two_weeks_of_lists(shop):
    project, _ = shop
    scorecard = pl.read_csv(project.results / "decide/deploy/scorecard.csv")
    assert scorecard["shipped"].str.head(10).to_list() == ["2025-03-18", "2025-03-25"]
    assert {
        name for name in scorecard.columns if f"`{name}`" not in read("docs/serving.md")
    } == set()


def test_the_shop_tutorials_server_gives_the_shipped_lists_and_follows_an_order(shop, monkeypatch):
    project, _ = shop
    monkeypatch.chdir(project.folder)
    client = runpy.run_path("serve.py")["app"].test_client()
    shipped = project.parquet("recommendations.parquet", "decide").filter(user="10001")["item"]
    fallback = project.parquet("deploy/fallback.parquet", "decide")["item"]
    assert client.get("/lists/10001").json == shipped.to_list()
    assert client.get("/lists/nobody").json == fallback.to_list()
    [order] = map(json.loads, blocks("docs/tutorial-shop.md", "json"))
    assert order[0]["item"] not in shipped
    assert order[0]["item"] in client.post("/lists/10001", json=order).json


def test_every_table_and_column_of_the_shop_is_in_the_reference(shop):
    project, _ = shop
    reference, verdict = read("docs/outputs.md"), project.verdict("decide")
    names = set(verdict) | set(verdict["recommended"])
    for table in project.results.glob("decide/tables/*.csv"):
        assert table.name in reference
        names |= set(project.table(table.stem, "decide").columns)
    for pattern in ("lists/**/*", "user_metrics/**/*", "splits/*", "segments"):
        names |= set(project.parquet(f"{pattern}.parquet", "decide").columns)
    names.remove("regularization")  # tuning.csv has a column for each setting of a model.
    assert {name for name in names if not re.search(rf"\b{name}\b", reference)} == set()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_research_tutorial_ends_in_a_pdf_on_synthetic_logs(tmp_path):
    page = "docs/tutorial-research.md"
    project, printed = follow(page, tmp_path)
    folder = project.results / "both/paper"
    assert lines_that_are_not_output(page, printed, folder.glob("*.*")) == []
    assert (tmp_path / "paper.pdf").read_bytes().startswith(b"%PDF")
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert "undefined" not in log and "paper_half_life.pdf" in log
    assert "KuaiRec" in (tmp_path / "paper.bbl").read_text()

    # Tastes switch in these logs, so the method must beat a calibration to the whole past.
    values = pl.read_csv(folder / "table_main.csv").filter(metric="miscalibration")
    by_dataset = values.pivot("method", index="dataset", values="mean")
    assert by_dataset["dataset"].to_list() == ["KuaiRec", "MovieTweetings"]
    assert (by_dataset["Blend + Recent"] < by_dataset["Blend + Calibrated"]).all()
