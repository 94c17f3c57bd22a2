"""What users wrote and stored with the first release still works.

format-1/ holds a synthetic log, a config, a model and a program. stored.tar.xz and program.json
are what commit a43e233 made of them, so never regenerate those.
"""

import shutil
from pathlib import Path

import pytest
from support import releases
from support.releases import assert_holds, unpacked

PINNED = Path(__file__).with_name("format-1")
CONFIG = (PINNED / "config.yaml").read_text()
# Two seeds of BPR on this log differ by about this much, and so may two kinds of CPU.
SEED_NOISE = {"ndcg": 0.05, "miscalibration": 0.4}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpacked(PINNED, tmp_path_factory.mktemp("released") / "project")


@pytest.fixture(scope="module", params=["with .snakemake", "without .snakemake"])
def reopened(request, tmp_path_factory):
    project = unpacked(PINNED, tmp_path_factory.mktemp("reopened") / "project")
    if request.param.startswith("without"):
        shutil.rmtree(project.folder / ".snakemake")
    project.run_in_process(CONFIG, "all", "recommend")
    return project


@pytest.mark.slow
def test_stored_results_open_whole(released, reopened):
    releases.assert_opens_whole(reopened, released)


@pytest.mark.slow
def test_tables_and_records_keep_their_numbers(released, reopened):
    releases.assert_same_tables(reopened, released, at_least=81, but_for_model="bpr")


@pytest.mark.slow
def test_bpr_stays_within_seed_noise(released, reopened):
    for metric, noise in SEED_NOISE.items():
        for length in (3, 6):
            old, new = (
                project.value(metric, "lengths", model="bpr", length=length)
                for project in (released, reopened)
            )
            assert new == pytest.approx(old, abs=noise)


@pytest.mark.slow
def test_the_verdict_and_the_manifest_keep_their_keys_and_values(released, reopened):
    old = released.verdict("decide")
    new = reopened.verdict("decide")
    assert set(old.pop("notes")) <= set(new["notes"])
    assert old.pop("sentences")[0] == new["sentences"][0]
    assert_holds(new, old, "verdict")
    for study in ("decide", "lengths", "bias"):
        releases.assert_same_manifest(reopened, released, study)


def test_a_program_gives_what_it_gave(released):
    releases.assert_same_program_output(released)
