"""Downloads that go wrong on a loopback server."""

import gzip
import random
import subprocess
import zlib

import pytest
from support import publishers
from support.logs import events
from support.publishers import CHECKSUMS

import driftcal
from driftcal import DriftcalError
from driftcal.readers import download
from driftcal.readers.download import Download

FILES = publishers.FILES | {"large.bin": random.Random(0).randbytes(1 << 20)}
BOOKS = "GoodReads_HY_16.csv"


@pytest.fixture
def server(project):
    with publishers.serving(dict(FILES)) as running:
        yield running


def blob_id(content):
    """The checksum that Git gives a file."""
    git = subprocess.run(
        ["git", "hash-object", "--stdin"], input=content, capture_output=True, check=True
    )
    return f"git:{git.stdout.decode().strip()}"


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
