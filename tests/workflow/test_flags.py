"""Snakemake's flags do what they say, and odd surroundings stop no run."""

import os
import re
import time

import pytest
import yaml
from support.project import RUN, Project
from support.shop import SHIPPED, STUDIED

OUT_OF_DATE = "recommendations.parquet is older than this verdict"


def test_lists_to_ship_follow_a_forced_run_that_changed_the_tables(shop):
    assert OUT_OF_DATE not in shop.driftcal_in_process("tables", "--forceall")
    assert shop.fits == 4
    shop.favour("i02")
    assert OUT_OF_DATE in shop.driftcal_in_process("tables", "--forceall")
    shop.driftcal_in_process("recommend")
    assert shop.first_items(STUDIED) == shop.first_items(SHIPPED) == {"i02"}


def test_forcing_one_job_leaves_the_others_their_saved_fits(shop):
    shop.configure(folds=2)
    shop.driftcal_in_process("tables", "--forcerun", "tables_s")
    # Each of the two histories is fitted at the new fold's older cut-off, and at no other.
    assert shop.fits == 2


def test_touch_is_refused_and_deletes_nothing(shop):
    before = set(shop.results.rglob("*"))
    shop.configure(top_k=3)
    said = shop.driftcal("tables", "--touch", "--forceall", ok=False)
    assert said.startswith("driftcal error: --touch cannot make results count as current")
    assert len(said.splitlines()) == 1
    assert set(shop.results.rglob("*")) == before


def test_a_run_starts_afresh_after_all_output_was_deleted(shop):
    shop.favour("i02")
    shop.driftcal_in_process("recommend", "--delete-all-output")
    assert [name for name in shop.public() if not name.startswith("deploy/archive/")] == []
    shop.driftcal_in_process("recommend")
    assert shop.first_items(STUDIED) == shop.first_items(SHIPPED) == {"i02"}


@pytest.mark.parametrize("named", [[], ["shop/config.yaml"]], ids=["found", "named"])
def test_another_directory_gives_its_own_config_and_verdict(shop, named):
    here = Project(shop.folder.parent)
    (here.results / "s").mkdir(parents=True)
    (here.results / "s/summary.txt").write_text("Another verdict.")
    said = here.call([*RUN, *named, "tables", "-d", "shop"])
    assert (shop.results / "s/summary.txt").read_text().splitlines()[0] in said
    assert "Tables: shop/results/s/tables" in said
    assert "Another verdict" not in said
    assert "left over" not in said


def starts_and_ends(printed):
    """Return the order in which Snakemake's scheduler started fit jobs and saw them end."""
    lines = re.findall(r"^(localrule|Finished jobid).*\bfit_s\b", printed, re.MULTILINE)
    return ["start" if line == "localrule" else "end" for line in lines]


@pytest.mark.slow
def test_jobs_take_turns_on_the_gpu_unless_the_user_allows_more(shop):
    shop.configure(models={"mine": {"type": "mine:Favourite", "resources": {"gpu": 1}}})
    targets = [f"results/s/lists/mine/{history}/fold-1.parquet" for history in ("all", "window-1")]
    # With --printshellcmds, the command line shows Snakemake's own messages.
    arguments = [*targets, "--force", "--cores", "2", "--printshellcmds"]
    assert starts_and_ends(shop.driftcal(*arguments)) == ["start", "end", "start", "end"]
    printed = shop.driftcal(*arguments, "--resources", "gpu=2")
    assert starts_and_ends(printed) == ["start", "start", "end", "end"]


def test_a_log_that_is_dated_ahead_of_the_clock_is_read_once(shop):
    given = yaml.safe_load((shop.folder / "config.yaml").read_text())
    log, tomorrow = shop.folder / "log.csv", time.time() + 86400
    log.write_text(log.read_text().replace("u001", "u002", 1))
    os.utime(log, (tomorrow, tomorrow))
    assert shop.run_in_process(given, "results/work/d/events.parquet") == {"d/ingest"}
    assert shop.run_in_process(given, "results/work/d/events.parquet") == set()


def test_a_home_folder_that_cannot_be_written_is_not_needed(shop):
    home = shop.folder / "log.csv" / "home"
    environment = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")}
    shop.configure(exclude=["i01"])
    shop.driftcal("recommend", env=environment | {"HOME": str(home)})
    assert "i01" not in shop.first_items(SHIPPED)
