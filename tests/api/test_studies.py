import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from support import logs
from support.project import ROOT, config
from support.releases import unpacked

import driftcal
from driftcal.api import running
from driftcal.models.ease import Ease

MODULE = """
import pathlib, time

class Mine:
    def __init__(self, seconds=0):
        self.seconds = seconds

    def fit(self, training):
        pathlib.Path("started").touch()
        time.sleep(self.seconds)
        self.counts = training.matrix.sum(axis=0)

    def score(self, users):
        return self.counts[None].repeat(len(users), 0)
"""


@pytest.fixture(scope="module", params=["format-1", "92a05c9"])
def released(request, tmp_path_factory):
    return unpacked(ROOT / "tests/release" / request.param, tmp_path_factory.mktemp("r") / "r")


def test_the_results_of_a_release_open(released):
    folders = [file.parents[1] for file in released.results.glob("*/tables/metrics.csv")]
    assert len(folders) >= 3
    for folder in folders:
        study = driftcal.open_study(folder)
        assert (study.verdict is None) == (folder.name != "decide")
        assert set(study.tables) == {file.stem for file in folder.glob("tables/*.csv")}
        means = pl.read_csv(folder / "tables/metrics.csv", infer_schema_length=None)["mean"]
        assert study.tables["metrics"]["mean"].equals(means)
        assert str(folder) in repr(study)
        assert str(folder) in study._repr_html_()

    verdict = driftcal.open_study(released.results / "decide").verdict
    assert dict(verdict) == released.verdict("decide")
    assert verdict.status == "ok"
    assert f"{verdict}\n" == (released.results / "decide/summary.txt").read_text()


def test_a_folder_that_is_no_study_gets_the_names_of_those_that_are(released):
    for folder in (released.folder, released.results, released.results / "mistyped"):
        with pytest.raises(driftcal.DriftcalError, match=r"have finished in .*results/decide"):
            driftcal.open_study(folder)


@pytest.fixture
def made_up(tmp_path):
    (tmp_path / "tables").mkdir()
    files = {
        "summary.txt": "Show <b>.\n       a <i>  b\n  aim  1      2\nWarning: <u>\n",
        "tables/verdict.json": "{}",
        "tables/metrics.csv": "model,mean\n1,-0.5\n",
        "tables/examples.csv": "user,rank,item,name\n007,1,'-a7,\n1e3,2,'=1,\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_ids_are_the_logs_own_and_a_later_run_changes_no_open_study(made_up):
    tables = driftcal.open_study(made_up).tables
    (made_up / "tables/metrics.csv").write_text("model,mean\nother,1\n")
    assert tables["examples"].rows() == [("007", 1, "-a7", None), ("1e3", 2, "=1", None)]
    assert tables["metrics"].rows() == [("1", -0.5)]
    with pytest.raises(KeyError, match="Did you mean 'metrics'"):
        tables["metric"]


def test_html_has_the_summary_as_text_and_its_columns_as_a_table(made_up):
    html = driftcal.open_study(made_up).verdict._repr_html_()
    assert re.findall("<t[hd] [^>]*>(.*?)</t", html) == ["", "a &lt;i&gt;", "b", "aim", "1", "2"]
    assert re.findall("<strong>(.*?)</", html) == ["Show &lt;b&gt;.", "Warning: &lt;u&gt;"]


def test_a_damaged_file_gets_a_clear_error(made_up):
    (made_up / "tables/verdict.json").write_text("{")
    with pytest.raises(driftcal.DriftcalError, match="cannot read the results in"):
        driftcal.open_study(made_up)


def test_a_dict_may_hold_frames_paths_dates_and_classes(project, api_runs_in_process):
    rows = logs.synthetic()
    given = config(
        logs.saved(project.folder, rows),
        windows={"size": "1d", "lengths": [2], "end": str(rows["time"].max().date())},
        models={"ease": {"regularization": [10, 100]}},
        exclude=["i01"],
        min_users=5,
    )
    expected = project.compute(given).table("metrics")

    given["datasets"]["d"]["interactions"] = rows.to_pandas().astype({"user": "category"})
    given["datasets"]["d"]["categories"]["path"] = project.folder / "tags.csv"
    given["studies"]["s"] |= {
        "windows": {"size": "1d", "lengths": range(2, 3), "end": rows["time"].max().date()},
        "models": {Ease: {"regularization": np.array([10, 100])}},
        "exclude": pl.DataFrame({"item": ["i01"]}),
    }
    given["studies"]["other"] = given["studies"]["s"]
    Path("there").mkdir()
    Path("there/config.yaml").write_text("mine")
    study = driftcal.run(given, "tables", study="s", cores=1, directory="there")
    assert study.path == project.folder / "there/results/s"
    assert study.tables["metrics"].equals(expected)
    assert study.verdict["recommended"]["model"] == "ease"
    assert not Path("there/results/other").exists()
    assert Path("there/config.yaml").read_text() == "mine"

    def logs_written():
        return {log: log.stat().st_mtime_ns for log in Path("there/results").rglob("*.log")}

    before = logs_written()
    given["datasets"]["d"]["interactions"] = given["datasets"]["d"]["interactions"].copy()
    driftcal.run(given, ["tables"], study="s", cores=1, directory="there")
    assert logs_written() == before


class Local:
    __module__ = "__main__"


TWO = config()
TWO["studies"]["t"] = TWO["studies"]["s"]


@pytest.mark.parametrize(
    ("given", "keys", "message"),
    [
        (TWO, {}, "has the studies s and t. Say which to run"),
        (TWO, {"study": "x"}, "no study 'x'"),
        ({}, {}, "needs the keys datasets and studies"),
        ("absent.yaml", {}, "cannot read the config absent.yaml"),
        (config(), {"cores": 0}, "cores must be"),
        (config(models=[Local]), {}, "studies.s: the model Local exists only in this process"),
        (config(models=[Ease()]), {}, "not an instance of Ease"),
        (config(top_k=object()), {}, "studies.s.top_k: a config cannot hold"),
    ],
)
def test_misuse_is_refused_before_anything_runs(project, given, keys, message):
    with pytest.raises(driftcal.DriftcalError, match=message):
        driftcal.run(given, **keys)
    assert not project.results.exists()


def test_a_comparison_runs_its_own_studies_alone(project, api_runs_in_process):
    given = config(protocol="random") | {"comparisons": {"both": {"studies": ["s", "t"]}}}
    given["studies"] |= dict.fromkeys(("t", "other"), given["studies"]["s"])
    Path("many.yaml").write_text(yaml.safe_dump(given))
    comparison = driftcal.run("many.yaml", "tables", study="both", cores=1)
    assert comparison.tables["summary"]["study"].to_list() == ["s", "t"]
    assert not (project.results / "other").exists()


def test_a_failure_raises_the_runs_own_message_and_other_lines_are_shown(capsys):
    def call(program):
        return running._call([sys.executable, "-c", f"import sys; {program}"], os.environ)

    assert call("print('Fitting', flush=True); sys.exit('driftcal error: a\\nb')") == "a\nb"
    assert capsys.readouterr().out == "Fitting\n"
    assert call("sys.exit('Locked')") == "the run ended with exit code 1.\nLocked"
    assert call("print('Done')") is None


@pytest.mark.slow
def test_a_run_in_an_event_loop_follows_the_users_files(project, monkeypatch, capsys):
    Path("code").mkdir()
    Path("code/elsewhere.py").write_text(MODULE)
    monkeypatch.syspath_prepend("code")
    from elsewhere import Mine

    rows = logs.synthetic()
    given = config(logs.saved(project.folder, rows), models=[Mine])

    async def cell():
        return driftcal.run(given, "tables")

    first = asyncio.run(cell())
    assert "Fitting and evaluating" in capsys.readouterr().out
    logs.saved(project.folder, rows.filter(pl.col("user") != "u001"))
    given["studies"]["s"]["models"] = ["popularity"]
    Path("shop.yaml").write_text(yaml.safe_dump(given))
    second = driftcal.run("shop.yaml", "tables")
    assert [study.tables["dataset"]["users"].item() for study in (first, second)] == [120, 119]
    assert set(first.tables["metrics"]["model"]) == {"mine"}

    frame = pl.DataFrame({"user": "u", "item": "i", "time": [str(date(2024, 3, 1)), "soon"]})
    with pytest.raises(driftcal.DriftcalError, match=r"^the frame, row 1 \(counting from 0\): "):
        driftcal.run(config({"interactions": frame}))


@pytest.mark.slow
def test_ctrl_c_stops_the_run_and_leaves_no_lock(project):
    Path("mine.py").write_text(MODULE)
    given = config(models={"mine": {"type": "mine:Mine", "seconds": 100}})
    process = subprocess.Popen(
        [sys.executable, "-c", f"import driftcal; driftcal.run({json.dumps(given)})"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not Path("started").exists():
        assert process.poll() is None
        time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    output = process.communicate(timeout=60)[0]
    assert "The run was interrupted" in output
    assert output.endswith("KeyboardInterrupt\n")
    assert not any(Path(".snakemake").glob("locks/*"))
