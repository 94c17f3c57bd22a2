"""Made-up archives in the publishers' layouts, and a loopback server for them."""

import contextlib
import gzip
import hashlib
import http.server
import io
import json
import threading
import zipfile
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from driftcal.readers import download


def rows(days, users=30, items=90, each=40):
    """(user, item, rating, time), spread over so many days up to the end of 2017."""
    random, end = np.random.default_rng(0), datetime(2017, 12, 31, 12, tzinfo=UTC)
    return [
        (
            user,
            int(item) + 1,
            1 + (user + n) % 5,
            end - timedelta(days=(user * each + n) * 7919 % days),
        )
        for user in range(users)
        for n, item in enumerate(random.permutation(items)[:each])
    ]


def lines(values, separator=",", header=None):
    return "".join(
        separator.join(map(str, row)) + "\n" for row in [*([header] if header else []), *values]
    )


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        for name, content in members.items():
            file.writestr(zipfile.ZipInfo(name), content)
    return archive.getvalue()


def json_lines(objects):
    return gzip.compress("".join(json.dumps(row) + "\n" for row in objects).encode(), mtime=0)


def files():
    """The bytes of each file that a named source downloads, by its name."""
    items = range(1, 91)
    stamped = [(u, i, r, int(t.timestamp())) for u, i, r, t in rows(400)]
    tags = lines(((i, f'"[{i % 4}, 7]"') for i in items), header=["video_id", "feat"])
    views = [(u, i, 1, 1, t, f"{t:%Y%m%d}.0", t.timestamp(), r / 2) for u, i, r, t in rows(63)]
    columns = "user_id,video_id,play_duration,video_duration,time,date,timestamp,watch_ratio"
    matrix = lines([*views, (1, 1, 1, 1, "", "", "", 2)], header=[columns])
    films = [(i, f"Amélie, {i}", "Drama|War" if i % 2 else "Comedy") for i in items]
    dat = {"ratings.dat": lines(stamped, "::"), "movies.dat": lines(films, "::").encode("latin-1")}
    csv = {
        "ratings.csv": lines(stamped, header=["userId,movieId,rating,timestamp"]),
        "movies.csv": lines(
            ((i, f'"{title}"', genres) for i, title, genres in films),
            header=["movieId,title,genres"],
        ),
    }
    flags = lines(
        ((i, title, "", "", "", 0, *(int(g == i % 3) for g in range(18))) for i, title, _ in films),
        "|",
    )
    layouts = {
        "ml-100k": {"u.data": lines(stamped, "\t"), "u.item": flags.encode("latin-1")},
        "ml-1m": dat,
        "ml-10m": dat,
    }
    layouts |= dict.fromkeys(("ml-20m", "ml-25m", "ml-32m", "ml-latest-small"), csv)
    books = rows(8 * 365 + 2)
    kuairec = {"small_matrix.csv": matrix, "big_matrix.csv": matrix, "item_categories.csv": tags}
    return {
        **{
            f"{name}.zip": zipped({f"{name}/{k}": v for k, v in members.items()})
            for name, members in layouts.items()
        },
        "KuaiRec.zip": zipped({f"KuaiRec 2.0/data/{name}": text for name, text in kuairec.items()}),
        "KuaiRec_1D_13.csv": lines(
            ((u, i, t.timestamp()) for u, i, _, t in rows(14)),
            header=["user_id,video_id,timestamp"],
        ).encode(),
        "item_categories.csv": tags.encode(),
        "GoodReads_HY_16.csv": lines(
            ((*row[:3], row[3].date()) for row in books),
            header=["user_id,item_id,rating,timestamp"],
        ).encode(),
        "goodreads_interactions_dedup.json.gz": json_lines(
            {
                "user_id": f"u{u}",
                "book_id": str(i),
                "rating": r,
                "date_added": f"{t:%a %b %d %H:%M:%S %z %Y}",
                "read_at": "",
            }
            for u, i, r, t in books
        ),
        "goodreads_book_genres_initial.json.gz": json_lines(
            {
                "book_id": str(i),
                "genres": {"fiction": 9, ("romance", "comics, graphic", "poetry")[i % 3]: 3}
                if i > 1
                else {},
            }
            for i in items
        ),
    }


FILES = files()
CHECKSUMS = {
    name: f"sha256:{hashlib.sha256(content).hexdigest()}" for name, content in FILES.items()
}


def netflix():
    """The text of each film's ratings, as in the Netflix Prize's files."""
    by_film = {}
    for user, film, rating, time in rows(400):
        by_film.setdefault(film, []).append((user, rating, time.date()))
    return {film: f"{film}:\n{lines(ratings)}" for film, ratings in by_film.items()}


@contextlib.contextmanager
def serving(content):
    """Yield a server of these files, from which driftcal downloads with no pause between tries.

    The server's `faults` maps a file's name to a fault, or to one for each of its next requests.
    They are 'cut', 'cut unannounced', 'corrupt', 'page', 'busy' and 'gone'. A number is a fault
    too: the server ignores any range, and drops the connection after so many bytes. `encodings`
    maps a file's name to the Content-Encoding with which its bytes are labelled.
    """

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name, server = self.path.lstrip("/"), self.server
            body, fault = content[name], server.faults.get(name, "")
            if isinstance(fault, list):
                fault = fault.pop(0) if fault else ""
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * server.resumes
            limit = None
            if isinstance(fault, int):
                start, limit, fault = 0, fault, ""
            server.requests.append(name)
            server.starts.append(start)
            if fault in ("busy", "gone"):
                return self.send_error(503 if fault == "busy" else 404)
            self.send_response(206 if start else 200)
            if name in server.encodings:
                self.send_header("Content-Encoding", server.encodings[name])
            if server.resumes:
                self.send_header("Accept-Ranges", "bytes")
                self.send_header("ETag", str(hash(body)))
                self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
            body = b"\n<!DOCTYPE html><p>Try later" if fault == "page" else body[start:]
            if fault != "cut unannounced":
                self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            half = len(body) // 2
            if fault == "corrupt":
                body = body[:half] + bytes(9) + body[half + 9 :]
            self.wfile.write(body[:half] if fault.startswith("cut") else body[:limit])

        def log_message(self, *_):
            pass

    with (
        pytest.MonkeyPatch.context() as patch,
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
    ):
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setattr(download, "PAUSES", (0, 0))
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.content, server.faults, server.encodings = content, {}, {}
        server.resumes = False  # Whether it serves ranges.
        server.requests, server.starts = [], []  # Each request's file, and its first byte.
        threading.Thread(
            target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True
        ).start()
        try:
            yield server
        finally:
            server.shutdown()
