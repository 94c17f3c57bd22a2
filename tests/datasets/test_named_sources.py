"""Named sources in their publishers' layouts, from a loopback server or from the user's copy."""

import gzip
import io
import tarfile

import pytest
from support import publishers
from support.logs import events
from support.publishers import CHECKSUMS, FILES

import driftcal
from driftcal import DriftcalError
from driftcal.config.sources import SOURCES


@pytest.fixture
def server():
    with publishers.serving(FILES) as running:
        yield running


def assert_holds_netflixs_ratings(path):
    ratings = events(driftcal.load(source="netflix", path=path)).select("user", "item", "rating")
    expected = [(str(user), str(film), rating) for user, film, rating, _ in publishers.rows(400)]
    assert ratings.rows() == sorted(expected)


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
    assert_holds_netflixs_ratings(folder)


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
    assert_holds_netflixs_ratings(path)
