"""The download rule and the configs in studies/, against a loopback server."""

import pytest
from support import publishers
from support.project import LOW_DPI, ROOT, config
from support.publishers import CHECKSUMS, FILES

from driftcal.checking import resolve, validate
from driftcal.config.root import read
from driftcal.reporting.outline import outline_of


@pytest.fixture
def server():
    with publishers.serving(FILES) as running:
        yield running


def shipped(name, server, **smaller):
    """A shipped config that downloads from the server, with these settings for every study."""
    given = read(ROOT / "studies" / f"{name}.yaml")
    for dataset in given["datasets"].values():
        dataset |= {"mirror": server.url, "checksums": CHECKSUMS}
    for study in given["studies"].values():
        study |= smaller
    return given | LOW_DPI


def assert_complete(project, given):
    """Assert that every study has its results, and exactly the figures of its outline."""
    checked = validate(given)
    for name, study in checked.studies.items():
        drawn = {path.name for path in (project.results / name / "figures").iterdir()}
        entries = outline_of(resolve(study, checked.datasets[study.dataset])).figures
        assert drawn == {f"{entry.name}.{kind}" for entry in entries for kind in ("png", "pdf")}
        assert project.table("summary", name)["ndcg"].min() > 0


def test_the_download_rule_recovers_and_spares_a_file_that_is_in_place(project, server):
    given = config(
        {"source": "ml-1m", "mirror": server.url, "checksums": CHECKSUMS}, protocol="random"
    )
    server.faults["ml-1m.zip"] = ["cut", "gone"]
    project.run_in_process(given, "windows", ok=False)
    assert "fetch that file yourself" in project.output
    assert not list(project.folder.glob("downloads/*/*"))
    server.faults.clear()
    project.run(given, "downloads/ml-1m/ml-1m.zip")
    assert "s/sample" in project.run_in_process(given, "windows")
    assert project.run_in_process(given, "windows") == set()
    assert "d/ingest" in project.run_in_process(given, "windows", "--forceall")
    assert server.requests == ["ml-1m.zip"] * 3
    del given["datasets"]["d"]["checksums"]
    project.run_in_process(given, "windows", ok=False)
    assert "does not have the expected checksum md5:" in project.output


@pytest.mark.slow
def test_dong2019_runs_and_skips_netflix_until_it_is_there(project, server):
    given = shipped("dong2019", server, seeds=2)
    project.run_in_process(given)
    assert "Skipped netflix" in project.output
    (project.folder / "downloads/netflix").mkdir()
    (project.folder / "downloads/netflix/combined_data_1.txt").write_text(
        "".join(publishers.netflix().values())
    )
    assert not any(job.startswith("movielens") for job in project.run_in_process(given))
    assert_complete(project, given)
    assert project.table("dataset", "dong2019").select("dataset", "interactions").rows() == [
        ("movielens", 720),
        ("netflix", 720),
    ]


@pytest.mark.slow
def test_the_readmes_study_reaches_a_verdict(project, server):
    given = shipped("kuairec-forward", server, min_users=10)
    project.compute(given, "all")
    assert_complete(project, given)
    assert project.verdict("kuairec-forward")["status"] == "ok"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["kuairec-14d", "lin2024"])
def test_lins_studies_run_from_archive_to_figures(project, server, name):
    """They are planned as they are shipped, and then run with far smaller grids."""
    given = shipped(name, server, seeds=1)
    project.run_in_process(given, "-n")
    project.run_in_process(given, "--until", "categories")
    for study in given["studies"].values():
        study["models"] = study["models"] | {"bpr": {"max_epochs": 2}, "itemknn": {}}
    project.compute(given, "all")
    assert_complete(project, given)
    if name == "lin2024":
        joint = project.table("metrics", "window-sizes")
        assert joint.filter(study="goodreads", length=7)["history_label"][0] == "42 months"
        removed = dict(project.table("preparation", "kuairec").select("step", "removed").rows())
        assert (removed["no time"], removed["min_rating: 0.9"]) == (1, 240)
