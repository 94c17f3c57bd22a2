"""What users wrote and stored with the first release still works.

format-1/ holds a synthetic log, a config, a model and a program. stored.tar.xz and program.json
are what commit a43e233 made of them, so never regenerate those.
"""

import json
import shutil
import sys
import tarfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.project import Project

PINNED = Path(__file__).with_name("format-1")
CONFIG = (PINNED / "config.yaml").read_text()
# Two seeds of BPR on this log differ by about this much, and so may two kinds of CPU.
SEED_NOISE = {"ndcg": 0.05, "miscalibration": 0.4}


def unpacked(folder):
    shutil.copytree(PINNED, folder)
    with tarfile.open(PINNED / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Project(folder)


def public_files(project):
    names = (path.relative_to(project.results) for path in project.results.rglob("*.*"))
    return sorted(name for name in names if "work" not in name.parts)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpacked(tmp_path_factory.mktemp("released") / "project")


@pytest.fixture(scope="module", params=["with .snakemake", "without .snakemake"])
def reopened(request, tmp_path_factory):
    project = unpacked(tmp_path_factory.mktemp("reopened") / "project")
    if request.param.startswith("without"):
        shutil.rmtree(project.folder / ".snakemake")
    project.run(CONFIG, "all", "recommend")
    return project


def assert_holds(new, old, place):
    """Later releases may add keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value, f"{place}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), place
        for number, pair in enumerate(zip(new, old, strict=True)):
            assert_holds(*pair, f"{place}.{number}")
    else:
        assert new == (pytest.approx(old, rel=1e-6) if isinstance(old, float) else old), place


def test_stored_results_open_whole(released, reopened):
    assert set(public_files(reopened)) >= set(public_files(released))
    assert "left over" not in reopened.output
    assert reopened.run(CONFIG, "all", "recommend") == set()


def test_tables_and_records_keep_their_numbers(released, reopened):
    names = [name for name in public_files(released) if name.suffix in (".csv", ".parquet")]
    assert len(names) > 80
    for name in names:
        read = pl.read_parquet if name.suffix == ".parquet" else pl.read_csv
        options = {} if name.suffix == ".parquet" else {"infer_schema_length": None}
        old, new = (read(project.results / name, **options) for project in (released, reopened))
        assert new.columns[: old.width] == old.columns, name
        if "model" in old:
            old, new = (table.filter(pl.col("model") != "bpr") for table in (old, new))
        assert_frame_equal(new.select(old.columns), old, rel_tol=1e-6)


def test_bpr_stays_within_seed_noise(released, reopened):
    for metric, noise in SEED_NOISE.items():
        for length in (3, 6):
            old, new = (
                project.value(metric, "lengths", model="bpr", length=length)
                for project in (released, reopened)
            )
            assert new == pytest.approx(old, abs=noise)


def test_the_verdict_and_the_manifest_keep_their_keys_and_values(released, reopened):
    old = released.verdict("decide")
    new = reopened.verdict("decide")
    assert set(old.pop("notes")) <= set(new["notes"])
    assert old.pop("sentences")[0] == new["sentences"][0]
    assert_holds(new, old, "verdict")
    for study in ("decide", "lengths", "bias"):
        old, new = (
            json.loads((project.results / study / "manifest.json").read_text())
            for project in (released, reopened)
        )
        assert set(old.pop("versions")) <= set(new["versions"])
        assert_holds(new, old, "manifest")


def test_a_program_gives_what_it_gave(released):
    found = json.loads(released.call([sys.executable, "program.py"]))
    assert_holds(found, json.loads((PINNED / "program.json").read_text()), "program")
