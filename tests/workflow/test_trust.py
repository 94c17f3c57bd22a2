"""Results follow their inputs, whatever happens to the files around them."""

import json
import os
import shutil

import polars as pl
import pytest
from support.logs import saved, synthetic
from support.project import LOW_DPI, Project, config, jobs
from support.shop import STUDIED

from driftcal import DriftcalError
from driftcal.datasets import interactions

#: It notes the number of rows and the grid point of each fit.
COUNTING = """
import numpy as np

class Counting:
    stochastic = False

    def __init__(self, power):
        self.power = power

    def fit(self, training):
        with open("fits.txt", "a") as file:
            print(training.matrix.nnz, self.power, file=file)
        self.scores = np.cos(training.item_degree * self.power)

    def score(self, users):
        return np.tile(self.scores, (len(users), 1))
"""


def study(folder, rows, weight=0.5, lengths=(2,)):
    windows = {"size": "1d", "lengths": list(lengths)}
    return config(
        saved(folder, rows), windows=windows, rerankers={"calibrated": {"weight": weight}}
    )


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("original"))
    project.run_in_process(study(project.folder, synthetic()), "tables")
    return project


@pytest.fixture
def copied(original, project):
    """A folder with a copy of results/ alone: it has new dates, and no .snakemake/."""
    shutil.copytree(original.results, project.results, copy_function=shutil.copyfile)
    return project


@pytest.mark.parametrize(
    ("every_nth_row", "settings"),
    [(2, {}), (1, {"weight": 0.9, "lengths": (2, 3)})],
    ids=["log", "config"],
)
def test_copied_results_follow_their_inputs(copied, tmp_path_factory, every_nth_row, settings):
    rows = synthetic().gather_every(every_nth_row)
    copied.run_in_process(study(copied.folder, rows, **settings), "tables")
    fresh = Project(tmp_path_factory.mktemp("fresh"))
    assert copied.tables() == fresh.compute(study(fresh.folder, rows, **settings)).tables()


def test_a_cut_or_overwritten_intermediate_is_rebuilt(original, copied):
    given = study(copied.folder, synthetic())
    trial_result = copied.results / "s/work/fits/popularity/all/fold-1.npz"
    os.truncate(trial_result, 100)
    assert copied.run_in_process(given, "tables") == {"s/fit/popularity/all", "s/tables"}
    trial_result.write_bytes(bytes(trial_result.stat().st_size))
    assert copied.run_in_process(given, "tables") == {"s/fit/popularity/all", "s/tables"}
    assert copied.tables() == original.tables()


def test_a_log_is_stored_under_the_content_that_was_read(project, monkeypatch):
    given, log = study(project.folder, synthetic()), project.folder / "log.csv"
    whole, target = log.read_bytes(), "results/work/d/events.parquet"
    with jobs(given, target) as [planned]:
        command = planned.shellcmd
    synthetic().head(1000).write_csv(log)
    project.call(["bash", "-c", command])
    log.write_bytes(whole)
    assert project.run_in_process(given, target) == {"d/ingest"}
    assert pl.read_parquet(target).height == len(synthetic())

    def read_while_it_changes(*arguments, read=interactions.read):
        log.write_bytes(whole[: whole.rindex(b"\nu") + 1])
        return read(*arguments)

    monkeypatch.setattr(interactions, "read", read_while_it_changes)
    with pytest.raises(DriftcalError, match=r"log\.csv changed while it was read"):
        project.compute(given, target)


def test_no_model_is_fitted_twice_on_the_same_rows_unless_that_is_forced(project):
    (project.folder / "counting.py").write_text(COUNTING)
    given = config(models={"own": {"type": "counting:Counting", "power": [1, 2, 3]}}, folds=2)
    target, fits = "results/s/lists/own/all/fold-1.parquet", project.folder / "fits.txt"

    def fitted(*arguments):
        fits.write_text("")
        project.run_in_process(given, target, *arguments)
        return fits.read_text().splitlines()

    first = fitted()
    assert len(first) == len(set(first)) == 2 * 3 + 1
    lists = (project.folder / target).read_bytes()
    given["studies"]["s"]["folds"] = 3
    assert len(fitted()) == 3 + 1
    assert (project.folder / target).read_bytes() == lists
    assert len(fitted("--force")) == 3 * 3 + 1


def test_leftovers_are_told_of_and_removed_only_when_asked(copied):
    given = study(copied.folder, synthetic(), lengths=[3]) | LOW_DPI
    mine, old = copied.results / "s/lists/notes.txt", copied.results / "s/lists/popularity/window-2"
    mine.write_text("mine")
    copied.run_in_process(given)
    assert "2 files are left over" in copied.output
    assert old.exists()
    # Without that flag, Snakemake would start a second Snakemake for this rule.
    assert copied.run_in_process(given, "clean", "--force-use-threads") == set()
    assert not old.exists()
    present = (path.relative_to(copied.results / "s") for path in copied.results.glob("s/**/*.*"))
    listed = json.loads((copied.results / "s/manifest.json").read_text())["files"]
    assert {str(name) for name in present if name.parts[0] != "work"} == {
        *listed,
        "lists/notes.txt",
    }


def test_a_public_file_that_was_edited_to_the_same_size_is_made_anew(shop):
    before = shop.public()
    for name in ("tables/metrics.csv", "recommendations.csv"):
        (shop.results / "s" / name).write_bytes(before[name].replace(b"1", b"2", 1))
    shop.driftcal("tables", "recommend")
    assert shop.public() == before


def test_a_helper_on_a_changed_import_path_is_watched(shop):
    helper, model = shop.folder / "helpers" / "choose.py", shop.folder / "mine.py"
    helper.parent.mkdir()
    helper.write_text("ITEM = 'i02'")
    model.write_text(
        "import sys\nsys.path.insert(0, 'helpers')\nimport choose\n"
        + model.read_text().replace('pathlib.Path("favourite.txt").read_text()', "choose.ITEM")
    )
    # A job finds such a helper among the modules of its process, so these jobs get their own.
    target = f"results/s/{STUDIED}"
    shop.driftcal(target)
    helper.write_text("ITEM = 'i02'  # A comment.")
    assert "Nothing to be done" in shop.driftcal_in_process(target)
    helper.write_text("ITEM = 'i03'")
    shop.driftcal(target)
    assert shop.first_items(STUDIED) == {"i03"}
