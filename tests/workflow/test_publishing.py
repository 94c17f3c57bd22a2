"""A run that fails or is stopped loses nothing, and `clean` removes only what driftcal wrote."""

import shlex
import signal

from support.project import RUN
from support.shop import SHIPPED

SHIPPED_PLACES = "results/s/deploy, results/s/recommendations.parquet"


def test_a_failed_refit_keeps_the_shipped_lists_and_says_so(shop):
    before = shop.public()
    shop.configure(exclude=["i01"])
    (shop.folder / "fail").touch()
    said = shop.driftcal("recommend", ok=False)
    assert "told to fail" in said
    assert f"These files are still from an earlier run: {SHIPPED_PLACES}." in said
    assert shop.public() == before

    (shop.folder / "fail").unlink()
    assert "earlier run" not in shop.driftcal_in_process("recommend")
    assert "i01" not in shop.first_items(SHIPPED)


def test_a_failed_fit_for_the_tables_keeps_the_verdict(shop):
    before = shop.public()
    shop.configure(retraining={"ages": [2, 3]})
    (shop.folder / "fail").touch()
    said = shop.driftcal_in_process("tables", ok=False)
    assert "These files are still from an earlier run: results/s/tables." in said
    assert shop.public() == before


def test_a_failed_first_run_speaks_of_no_earlier_one(shop):
    shop.driftcal_in_process("recommend", "--delete-all-output")
    (shop.folder / "fail").touch()
    assert "earlier run" not in shop.driftcal_in_process("recommend", ok=False)


def test_a_refused_config_says_that_the_results_are_an_earlier_runs(shop):
    shop.configure(top_k=-1)
    said = shop.driftcal_in_process("recommend", ok=False)
    assert "Nothing was run, so the files in results are from an earlier run." in said


def stopped_while_fitting(shop, stop):
    """Signal a run while its model hangs in a fit, and return what the run printed."""
    fits = shop.folder / "fits.txt"
    fits.write_text("")
    (shop.folder / "hang").touch()
    said = shop.stop([*RUN, "recommend"], stop, when=fits.read_text)
    (shop.folder / "hang").unlink()
    return said


def test_a_killed_refit_keeps_the_shipped_lists_and_is_done_again(shop):
    before = shop.public()
    shop.configure(exclude=["i01"])
    stopped_while_fitting(shop, signal.SIGKILL)
    assert shop.public() == before
    shop.driftcal_in_process("--unlock")
    shop.driftcal_in_process("recommend")
    assert "i01" not in shop.first_items(SHIPPED)


def test_ctrl_c_gets_one_line_and_keeps_the_shipped_lists(shop):
    before = shop.public()
    shop.configure(exclude=["i01"])
    said = stopped_while_fitting(shop, signal.SIGINT)
    assert [line for line in said.splitlines() if not line.endswith("jobs done)")] == [
        "The run was interrupted. Run it again to go on: finished work is kept. "
        f"These files are still from an earlier run: {SHIPPED_PLACES}.",
    ]
    assert shop.public() == before


def test_the_advised_clean_removes_what_the_warning_counted_and_nothing_else(shop):
    shop.configure("other shop.yaml", windows={"size": "1d", "lengths": [2]})
    added = ["figures/tradeoff_for_slides.png", "splits/fold-1-copy.parquet"]
    added += ["lists/mine/all/fold-1 copy.parquet", "lists/mine/window-1/fold-2.parquet"]
    edited = "user_metrics/mine/window-1/fold-1.parquet"
    for name in (*added, edited):
        (shop.results / "s" / name).parent.mkdir(exist_ok=True)
        (shop.results / "s" / name).write_text("mine")

    warning = shop.driftcal_in_process("other shop.yaml", "tables").splitlines()[-1]
    assert warning.startswith("Warning: 1 file is left over from an earlier config")
    before = set(shop.public())
    advised = shlex.split(warning.rpartition(": ")[2])
    assert advised == ["driftcal", "run", "other shop.yaml", "clean"]
    assert "Removed 1 file of earlier configs" in shop.driftcal(*advised[2:])
    assert before - set(shop.public()) == {"lists/mine/window-1/fold-1.parquet"}


def test_the_demo_does_not_replace_another_configs_study_of_its_name(shop):
    (shop.folder / "config.yaml").rename(shop.folder / "shop.yaml")
    (shop.results / "s").rename(shop.results / "decide")
    said = shop.driftcal_in_process("clean", ok=False)
    assert "results/decide holds the results of another config" in said
