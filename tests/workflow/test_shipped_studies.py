"""Named sources and the shipped studies, against a loopback server."""

import hashlib

import pytest
from support import publishers
from support.logs import events
from support.project import ROOT, config

import driftcal
from driftcal import DriftcalError
from driftcal.checking import resolve, validate
from driftcal.config.root import read
from driftcal.config.sources import SOURCES
from driftcal.readers import download
from driftcal.reporting.outline import outline_of

FILES = publishers.files()
CHECKSUMS = {
    name: f"sha256:{hashlib.sha256(content).hexdigest()}" for name, content in FILES.items()
}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSES", (0, 0))
    with publishers.serving(FILES) as running:
        yield running


def shipped(name, server, **smaller):
    """A shipped config that downloads from the server, with these settings for every study."""
    given = read(ROOT / "studies" / f"{name}.yaml")
    for dataset in given["datasets"].values():
        dataset |= {"mirror": server.url, "checksums": CHECKSUMS}
    for study in given["studies"].values():
        study |= smaller
    return given


def assert_complete(project, given, studies):
    checked = validate(given)
    for name in studies:
        study = checked.studies[name]
        drawn = {path.name for path in (project.results / name / "figures").iterdir()}
        entries = outline_of(resolve(study, checked.datasets[study.dataset])).figures
        assert drawn == {f"{entry.name}.{kind}" for entry in entries for kind in ("png", "pdf")}
        assert project.table("summary", name)["ndcg"].min() > 0


@pytest.mark.parametrize("source", sorted(set(SOURCES) - {"netflix"}))
def test_each_source_is_read_in_its_publishers_layout(project, server, source):
    data = driftcal.load(source=source, mirror=server.url, checksums=CHECKSUMS)
    assert events(data).shape[0] == 1200
    assert events(data)["time"].max().year == 2017
    assert data.categories.shape == (90, 5 if "kuairec" in source else 3)


@pytest.mark.parametrize("layout", ["combined", "training_set", "zip"])
def test_netflix_from_the_users_copy(project, layout):
    films, folder = publishers.netflix(), project.folder / "copy"
    (folder / "training_set").mkdir(parents=True)
    if layout == "training_set":
        for film, text in films.items():
            (folder / f"training_set/mv_{film:07}.txt").write_text(text)
    elif layout == "zip":
        (folder / "archive.zip").write_bytes(
            publishers.zipped({"combined_data_1.txt": "".join(films.values())})
        )
    else:
        (folder / "combined_data_1.txt").write_text("".join(films.values()))
    found = (
        events(driftcal.load(source="netflix", path=folder)).select("user", "item", "rating").rows()
    )
    assert found == sorted(
        (str(user), str(film), rating) for user, film, rating, _ in publishers.rows(400)
    )


@pytest.mark.parametrize("fault", ["cut", "cut unannounced", "corrupt"])
@pytest.mark.parametrize(
    ("source", "file", "checksums"),
    [
        ("ml-1m", "ml-1m.zip", CHECKSUMS),
        ("ml-latest-small", "ml-latest-small.zip", {}),
        ("goodreads", "goodreads_interactions_dedup.json.gz", {}),
    ],
    ids=["checksum", "zip", "gzip"],
)
def test_a_bad_download_is_refused_and_the_next_succeeds(
    project, server, fault, source, file, checksums
):
    settings = {"source": source, "mirror": server.url, "checksums": checksums}
    server.faults[file] = fault
    with pytest.raises(DriftcalError, match=f"put it at .*downloads/{source}/{file}"):
        driftcal.load(**settings)
    assert not list(project.folder.glob(f"downloads/*/*{file}*"))
    server.faults.clear()
    assert len(events(driftcal.load(**settings))) == 1200


def test_the_download_rule_recovers_and_spares_a_file_that_is_in_place(project, server):
    given = config(
        {"source": "ml-1m", "mirror": server.url, "checksums": CHECKSUMS}, protocol="random"
    )
    server.faults["ml-1m.zip"] = ["cut", "gone"]
    project.run(given, "windows", ok=False)
    assert "fetch that file yourself" in project.output
    assert not list(project.folder.glob("downloads/*/*"))
    server.faults.clear()
    assert "s/sample" in project.run(given, "windows")
    assert project.run(given, "windows") == set()
    assert "d/ingest" in project.run(given, "windows", "--forceall")
    assert server.requests == ["ml-1m.zip"] * 3
    del given["datasets"]["d"]["checksums"]
    project.run(given, "windows", ok=False)
    assert "does not have the expected checksum md5:" in project.output


def test_dong2019_runs_and_skips_netflix_until_it_is_there(project, server):
    given = shipped("dong2019", server, seeds=2)
    project.run(given)
    assert "Skipped netflix" in project.output
    (project.folder / "downloads/netflix").mkdir()
    (project.folder / "downloads/netflix/combined_data_1.txt").write_text(
        "".join(publishers.netflix().values())
    )
    assert not any(job.startswith("movielens") for job in project.run(given))
    assert_complete(project, given, given["studies"])
    assert project.table("dataset", "dong2019").select("dataset", "interactions").rows() == [
        ("movielens", 720),
        ("netflix", 720),
    ]


def test_the_readmes_study_reaches_a_verdict(project, server):
    given = shipped("kuairec-forward", server, min_users=10) | {"figures": {"dpi": 50}}
    project.compute(given, "all")
    assert_complete(project, given, given["studies"])
    assert project.verdict("kuairec-forward")["status"] == "ok"


@pytest.mark.parametrize("name", ["kuairec-14d", "lin2024"])
def test_lins_studies_run_from_archive_to_figures(project, server, name):
    """Snakemake plans them and fetches their files. Their hundreds of jobs run in this process."""
    given = shipped(name, server, seeds=1) | {"figures": {"dpi": 50}}
    project.run(given, "-n")
    project.run(given, "--until", "categories")
    for study in given["studies"].values():
        study["models"] = study["models"] | {"bpr": {"max_epochs": 2}, "itemknn": {}}
    project.compute(given, "all")
    assert_complete(project, given, given["studies"])
    if name == "lin2024":
        joint = project.table("metrics", "window-sizes")
        assert joint.filter(study="goodreads", length=7)["history_label"][0] == "42 months"
        removed = dict(project.table("preparation", "kuairec").select("step", "removed").rows())
        assert (removed["no time"], removed["min_rating: 0.9"]) == (1, 240)
