"""Downloads that go wrong on a loopback server, and the user's own copies of named sources."""

import gzip
import io
import random
import subprocess
import tarfile
import zlib

import pytest
from support import publishers
from support.logs import events

import driftcal
from driftcal import DriftcalError
from driftcal.readers import download
from driftcal.readers.download import Download

FILES = publishers.files() | {"large.bin": random.Random(0).randbytes(1 << 20)}
BOOKS = "GoodReads_HY_16.csv"


@pytest.fixture
def server(monkeypatch, project):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSES", (0, 0))
    with publishers.serving(dict(FILES)) as running:
        yield running


def blob_id(content):
    done = subprocess.run(
        ["git", "hash-object", "--stdin"], input=content, capture_output=True, check=True
    )
    return f"git:{done.stdout.decode().strip()}"


@pytest.mark.parametrize(
    ("fault", "message"), [("cut unannounced", "checksum is not git:"), ("page", "web page")]
)
def test_a_plain_file_is_checked_too(server, fault, message):
    settings = {"source": "lin2024-goodreads", "mirror": server.url}
    with pytest.raises(DriftcalError, match="checksum is not git:c3a22486"):
        driftcal.load(**settings)
    server.faults[BOOKS], settings["checksums"] = fault, {BOOKS: blob_id(FILES[BOOKS])}
    with pytest.raises(DriftcalError, match=message):
        driftcal.load(**settings)
    server.faults[BOOKS] = [fault, "busy"]
    assert len(events(driftcal.load(**settings))) == 1200


def test_a_cut_download_goes_on_where_it_stopped_unless_the_file_has_changed(server, project):
    server.resumes, target = True, project.folder / "large.bin"
    wanted = Download(f"{server.url}/large.bin", None, str(target))
    server.faults["large.bin"] = ["cut", "cut", "cut", "busy", "busy"]
    with pytest.raises(DriftcalError, match="503"):
        download.fetch(wanted)
    download.fetch(wanted)
    assert target.read_bytes() == FILES["large.bin"]
    assert [start / 2**20 for start in server.starts] == [0, 0.5, 0.75, 0.875, 0.875, 0.875]

    server.faults["large.bin"] = ["cut", "gone"]
    with pytest.raises(DriftcalError, match="404"):
        download.fetch(wanted)
    server.content["large.bin"] = FILES["large.bin"][::-1]
    download.fetch(wanted)
    assert target.read_bytes() == FILES["large.bin"][::-1]
    assert [path.name for path in project.folder.iterdir()] == ["large.bin"]


@pytest.mark.parametrize("drops", [[70_000, 140_000] * 9, list(range(70_000, 999_999, 70_000))])
def test_a_server_that_always_starts_over_gets_no_more_tries(server, project, drops):
    server.resumes, server.faults["large.bin"] = True, list(drops)
    with pytest.raises(DriftcalError, match=r"the download of .* failed"):
        download.fetch(Download(f"{server.url}/large.bin", None, str(project.folder / "large.bin")))
    assert len(server.requests) == 1 + len(download.PAUSES)


PLAIN = FILES["large.bin"]
STORED = gzip.compress(PLAIN)


@pytest.mark.parametrize(
    ("name", "encoding", "sent", "published"),
    [
        ("log.json.gz", "gzip", STORED, STORED),
        ("log.json.gz", "gzip", gzip.compress(STORED), STORED),
        ("log.csv", "gzip", STORED, PLAIN),
        ("log.csv", "deflate", zlib.compress(PLAIN), PLAIN),
    ],
    ids=["as stored", "packed twice", "packed for the transfer", "deflated"],
)
def test_the_published_bytes_are_saved_whatever_the_content_encoding(
    server, project, name, encoding, sent, published
):
    server.content[name], server.encodings[name] = sent, encoding
    server.resumes, server.faults[name] = True, ["cut"]
    download.fetch(Download(f"{server.url}/{name}", None, str(project.folder / name)))
    assert {path.name: path.read_bytes() for path in project.folder.iterdir()} == {name: published}
    assert server.starts == [0, len(sent) // 2]


def test_a_packed_web_page_is_no_gz_file(server, project):
    server.content["log.gz"], server.encodings["log.gz"] = gzip.compress(b"<html>Log in"), "gzip"
    with pytest.raises(DriftcalError, match="web page"):
        download.fetch(Download(f"{server.url}/log.gz", None, str(project.folder / "log.gz")))


def test_a_copy_is_used_as_it_is_packed_or_not(server, project):
    folder = project.folder / "copy"
    (folder / "sub").mkdir(parents=True)
    for name in ("goodreads_interactions_dedup.json", "goodreads_book_genres_initial.json"):
        with pytest.raises(DriftcalError, match=f"holds no {name}.gz"):
            driftcal.load(source="goodreads", path=folder, mirror=server.url)
        (folder / "sub" / name).write_bytes(gzip.decompress(FILES[f"{name}.gz"]))
    assert len(events(driftcal.load(source="goodreads", path=folder, mirror=server.url))) == 1200
    assert server.requests == []


def tarred(members, mode):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=mode) as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return content.getvalue()


@pytest.mark.parametrize("path", [".", "nf_prize_dataset.tar.gz"])
def test_netflixs_own_archive(project, path):
    films = {
        f"training_set/mv_{film:07}.txt": text.encode()
        for film, text in publishers.netflix().items()
    }
    members = {"download/README": b"Made up", "download/training_set.tar": tarred(films, "w")}
    (project.folder / "nf_prize_dataset.tar.gz").write_bytes(tarred(members, "w:gz"))
    found = (
        events(driftcal.load(source="netflix", path=path)).select("user", "item", "rating").rows()
    )
    assert found == sorted(
        (str(u), str(film), rating) for u, film, rating, _ in publishers.rows(400)
    )
