"""Snakemake's flags do what they say, with the command line and in a module."""

import os
import sys
import time

import pytest
import snakemake.dag
import yaml
from support.project import RUN, Project

from driftcal import DriftcalError
from driftcal.jobs import snakemake_patches

STUDIED = "lists/mine/all/fold-1.parquet"
SHIPPED = "recommendations.parquet"
OUT_OF_DATE = "recommendations.parquet is older than this verdict"

# It fails if another job is fitting it at the same time.
ALONE = """
import pathlib, time
import numpy as np

class Alone:
    stochastic = False

    def fit(self, training):
        pathlib.Path("busy").mkdir()
        time.sleep(3)
        pathlib.Path("busy").rmdir()
        self.scores = training.item_degree

    def score(self, users):
        return np.tile(self.scores, (len(users), 1))
"""


def test_lists_to_ship_follow_a_forced_run_that_changed_the_tables(shop):
    assert OUT_OF_DATE not in shop.driftcal("tables", "--forceall")
    assert shop.fits == 4
    shop.favour("i02")
    assert OUT_OF_DATE in shop.driftcal("tables", "--forceall")
    shop.driftcal("recommend")
    assert shop.first_items(STUDIED) == shop.first_items(SHIPPED) == {"i02"}


def test_forcing_one_job_leaves_the_others_their_saved_fits(shop):
    shop.configure(folds=2)
    shop.driftcal("tables", "--forcerun", "tables_s")
    # Each of the two histories is fitted twice for the new fold, and not for the old one.
    assert shop.fits == 4


def test_touch_is_refused_and_deletes_nothing(shop):
    before = set(shop.results.rglob("*"))
    shop.configure(top_k=3)
    said = shop.driftcal("tables", "--touch", "--forceall", ok=False)
    assert said.startswith("driftcal error: --touch cannot make results count as current")
    assert len(said.splitlines()) == 1
    assert set(shop.results.rglob("*")) == before


def test_a_run_starts_afresh_after_all_output_was_deleted(shop):
    shop.favour("i02")
    shop.driftcal("recommend", "--delete-all-output")
    assert shop.public() == {}
    shop.driftcal("recommend")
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


def as_a_module(shop, *arguments, more=""):
    (shop.folder / "Snakefile").write_text(
        "import driftcal\n"
        f"module history:\n    snakefile: driftcal.snakefile()\n    config: {shop.given()!r}\n"
        f"use rule * from history as history_*\n{more}"
    )
    return shop.call([sys.executable, "-m", "snakemake", "--cores", "2", *arguments])


@pytest.mark.parametrize("flags", [["--forceall"], ["--forcerun", "history_fit_s"]], ids=" ".join)
def test_a_forced_job_fits_anew_in_a_module(shop, flags):
    shop.favour("i02")
    as_a_module(shop, "history_tables", *flags)
    assert shop.first_items(STUDIED) == {"i02"}


def test_any_rule_can_be_modified_in_a_module(shop):
    names = ["ingest", "categories"]
    stages = ["timeline", "span", "sample", "fit", "tables", "figures", "report", "refit"]
    names += [f"{stage}_s" for stage in stages]
    more = "".join(
        f"use rule {name} from history as history_{name} with:\n    priority: 7\n" for name in names
    )
    said = as_a_module(shop, "history_all", "history_recommend", "-n", "--forceall", more=more)
    for name in names:
        assert "priority: 7" in said.partition(f"rule history_{name}:")[2].partition("\n\n")[0]


def test_jobs_take_turns_on_the_gpu_unless_the_user_allows_more(shop):
    (shop.folder / "alone.py").write_text(ALONE)
    shop.configure(models={"alone": {"type": "alone:Alone", "resources": {"gpu": 1}}})
    assert "FileExistsError" in shop.driftcal("tables", "-c2", "--resources", "gpu=2", ok=False)
    shop.driftcal("tables", "-c2", "--forcerun", "fit_s")
    assert set(shop.table("metrics")["model"]) == {"alone"}


def test_a_log_that_is_dated_ahead_of_the_clock_is_read_once(shop):
    given = yaml.safe_load((shop.folder / "config.yaml").read_text())
    log, tomorrow = shop.folder / "log.csv", time.time() + 86400
    log.write_text(log.read_text().replace("u001", "u002", 1))
    os.utime(log, (tomorrow, tomorrow))
    assert shop.run(given, "results/work/d/events.parquet") == {"d/ingest"}
    assert shop.run(given, "results/work/d/events.parquet") == set()


def test_a_home_folder_that_cannot_be_written_is_not_needed(shop):
    home = shop.folder / "log.csv" / "home"
    environment = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")}
    shop.configure(exclude=["i01"])
    shop.driftcal("recommend", env=environment | {"HOME": str(home)})
    assert "i01" not in shop.first_items(SHIPPED)


def test_a_snakemake_with_other_internals_is_refused(monkeypatch):
    async def with_another_signature(self, jobs):
        pass

    monkeypatch.setattr(snakemake_patches, "_originals", {})
    monkeypatch.setattr(snakemake.dag.DAG, "update_needrun", with_another_signature)
    with pytest.raises(DriftcalError, match=r"DAG\.update_needrun.*pip install snakemake==9"):
        snakemake_patches.install()
