"""The folders of tests/release/, each with what a release was given and what it made of that."""

import json
import shutil
import sys
import tarfile

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from support.project import Project


def unpacked(pinned, folder):
    """A copy of a release's folder, with its stored results in place."""
    shutil.copytree(pinned, folder)
    with tarfile.open(pinned / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Project(folder)


def public_files(project):
    names = (path.relative_to(project.results) for path in project.results.rglob("*.*"))
    return sorted(name for name in names if "work" not in name.parts)


def assert_holds(new, old, place):
    """Assert that `new` has every value of `old`. Later releases may add keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value, f"{place}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), place
        for number, pair in enumerate(zip(new, old, strict=True)):
            assert_holds(*pair, f"{place}.{number}")
    else:
        assert new == (pytest.approx(old, rel=1e-6) if isinstance(old, float) else old), place


def assert_opens_whole(reopened, released):
    """No stored file is gone or left over, and one more run has nothing to do."""
    assert set(public_files(reopened)) >= set(public_files(released))
    assert "left over" not in reopened.output
    config = (reopened.folder / "config.yaml").read_text()
    assert reopened.run_in_process(config, "all", "recommend") == set()


def assert_same_tables(reopened, released, at_least, but_for_model="", tolerance=1e-6):
    """Later releases may add columns at the end."""
    names = [name for name in public_files(released) if name.suffix in (".csv", ".parquet")]
    assert len(names) >= at_least
    for name in names:
        read = pl.read_parquet if name.suffix == ".parquet" else pl.read_csv
        options = {} if name.suffix == ".parquet" else {"infer_schema_length": None}
        old, new = (read(project.results / name, **options) for project in (released, reopened))
        assert new.columns[: old.width] == old.columns, name
        if "model" in old:
            old, new = (
                table.filter(pl.col("model").ne_missing(but_for_model)) for table in (old, new)
            )
        assert_frame_equal(new.select(old.columns), old, rel_tol=tolerance, abs_tol=tolerance / 100)


def assert_same_manifest(reopened, released, study):
    old, new = (
        json.loads((project.results / study / "manifest.json").read_text())
        for project in (released, reopened)
    )
    assert set(old.pop("versions")) <= set(new["versions"])
    assert set(old.pop("files", [])) <= set(new["files"])
    assert_holds(new, old, "manifest")


def assert_same_program_output(released):
    printed = json.loads(released.call([sys.executable, "program.py"]))
    assert_holds(printed, json.loads((released.folder / "program.json").read_text()), "program")
