"""What users wrote and stored with the second release still works.

92a05c9/ holds a synthetic log, and a config, own methods and a program that use what that release
added. stored.tar.xz and program.json are what commit 92a05c9 made of them, so never regenerate
those.
"""

from pathlib import Path

import pytest
from support import releases
from support.releases import assert_holds, unpacked

PINNED = Path(__file__).with_name("92a05c9")
CONFIG = (PINNED / "config.yaml").read_text()


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpacked(PINNED, tmp_path_factory.mktemp("released") / "project")


@pytest.fixture(scope="module")
def reopened(tmp_path_factory):
    project = unpacked(PINNED, tmp_path_factory.mktemp("reopened") / "project")
    project.run(CONFIG, "all", "recommend")
    return project


@pytest.mark.slow
def test_stored_results_open_whole(released, reopened):
    releases.assert_opens_whole(reopened, released)


@pytest.mark.slow
def test_tables_and_records_keep_their_numbers(released, reopened):
    # These tables hold scores in single precision, whose last digits depend on the CPU type.
    releases.assert_same_tables(reopened, released, at_least=94, tolerance=1e-5)


@pytest.mark.slow
def test_the_verdict_and_the_manifest_keep_their_keys_and_values(released, reopened):
    old, new = released.verdict("decide"), reopened.verdict("decide")
    # Wording is no part of the promise, apart from the sentence that names the choice.
    assert old["sentences"][0] == new["sentences"][0]
    assert len(old.pop("warnings")) == len(new["warnings"])
    assert set(old.pop("notes")) <= set(new["notes"])
    del old["sentences"]
    # The release chose the retraining interval on the test period, which was wrong.
    del old["retraining"]["every"], old["retraining"]["loss"]
    assert (new["retraining"]["chosen_on"], new["retraining"]["every"]) == ("validation", 1)
    assert_holds(new, old, "verdict")
    for study in ("decide", "last", "halves"):
        releases.assert_same_manifest(reopened, released, study)


def test_a_program_gives_what_it_gave(released):
    releases.assert_same_program_output(released)
