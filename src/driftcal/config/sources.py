"""Named datasets: their publishers' addresses, checksums and layouts."""

from typing import Any, NamedTuple


class Published(NamedTuple):
    """One table of a source. `settings` are those of a table in the config, less the path."""

    url: str | None
    checksum: str | None
    settings: dict[str, Any]

    @property
    def file_name(self) -> str:
        return (self.url or "").rpartition("/")[2]


class Source(NamedTuple):
    #: Its folder under downloads/.
    folder: str
    credit: str
    interactions: Published
    categories: Published | None = None
    timezone: str = "UTC"
    #: Its keys in `reporting/paper/references.bib`.
    cites: tuple[str, ...] = ()


_LIN = (
    "https://raw.githubusercontent.com/nicolelin13/DynamicCalibrationUMAP/"
    "85d10b17e463b7e260bb44f7361babeff982349d/Data/"
)
_UCSD = "https://mcauleylab.ucsd.edu/public_datasets/gdrive/goodreads/"
_KUAIREC_CREDIT = "KuaiRec (Gao et al. 2022), CC BY-SA 4.0"
_UCSD_CREDIT = "UCSD Book Graph (Wan and McAuley 2018), for academic use"
_VIDEO_TAGS = {"item": "video_id", "category": "feat"}
_BOOK_GENRES = Published(
    f"{_UCSD}goodreads_book_genres_initial.json.gz",
    None,
    # Without these two catch-alls, eight genres remain, as in Lin et al.'s text.
    {"item": "book_id", "category": "genres", "ignore": ["fiction", "non-fiction"]},
)
_ML_100K_GENRES = [
    *("Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller"),
    *("War", "Western"),
]
_RATINGS = {"user": "userId", "item": "movieId", "rating": "rating", "time": "timestamp"}
_BARE_RATINGS = _RATINGS | {"columns": list(_RATINGS.values())}
_GENRES = {"item": "movieId", "category": "genres", "ignore": ["(no genres listed)"]}
_MOVIES_DAT = _GENRES | {
    "member": "movies.dat",
    "separator": "::",
    "columns": ["movieId", "title", "genres"],
    "encoding": "latin-1",  # ML-10M is UTF-8, which differs only in the unused titles.
}
#: The settings for the ratings and the movies, in each layout that MovieLens has had.
_LAYOUTS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "data": (
        _BARE_RATINGS | {"member": "u.data", "separator": "\t"},
        {
            "member": "u.item",
            "separator": "|",
            "encoding": "latin-1",
            "columns": ["movieId", "title", "cinema", "video", "url", "unknown", *_ML_100K_GENRES],
            "item": "movieId",
            "category": _ML_100K_GENRES,
        },
    ),
    "dat": (_BARE_RATINGS | {"member": "ratings.dat", "separator": "::"}, _MOVIES_DAT),
    "csv": (_RATINGS | {"member": "ratings.csv"}, _GENRES | {"member": "movies.csv"}),
}


def _movielens(name: str, layout: str, md5: str | None) -> Source:
    url = f"https://files.grouplens.org/datasets/movielens/{name}.zip"
    checksum = f"md5:{md5}" if md5 else None
    ratings, movies = _LAYOUTS[layout]
    return Source(
        folder=name,
        credit="MovieLens, by GroupLens (Harper and Konstan 2015)",
        interactions=Published(url, checksum, ratings),
        categories=Published(url, checksum, movies),
        cites=("harper2015",),
    )


def _kuairec(matrix: str) -> Source:
    archive = (
        "https://zenodo.org/records/18164998/files/KuaiRec.zip",
        "md5:261550d472c48eff4990fb13c0e5bcf7",
    )
    views = {"user": "user_id", "item": "video_id", "time": "date", "rating": "watch_ratio"}
    return Source(
        "kuairec",
        _KUAIREC_CREDIT,
        Published(*archive, views | {"member": f"{matrix}_matrix.csv"}),
        Published(*archive, _VIDEO_TAGS | {"member": "item_categories.csv"}),
        "Asia/Shanghai",
        ("gao2022",),
    )


SOURCES = {
    "kuairec-small": _kuairec("small"),
    "kuairec-big": _kuairec("big"),
    "lin2024-kuairec": Source(
        "lin2024-kuairec",
        f"{_KUAIREC_CREDIT}, as sampled by Lin et al. 2024",
        Published(
            f"{_LIN}KuaiRec/KuaiRec_1D_13/KuaiRec_1D_13.csv",
            "sha256:710d4fb52f87731651539cb24b375fd3cfab6a9644715c61b8baad9852c6eeee",
            {"user": "user_id", "item": "video_id", "time": "timestamp"},
        ),
        Published(
            f"{_LIN}KuaiRec/item_categories.csv",
            "sha256:b8b8330387cd69659ff6b35b9b69bb35303196a5264d5d7743e92ae8e19cd15e",
            _VIDEO_TAGS,
        ),
        "Asia/Shanghai",
        ("gao2022", "lin2024"),
    ),
    "lin2024-goodreads": Source(
        "goodreads",
        f"{_UCSD_CREDIT}, as sampled by Lin et al. 2024",
        Published(
            f"{_LIN}GoodReads/GoodReads_HY_16/GoodReads_HY_16.csv",
            "git:c3a22486fbfb1ff781b6ea01e31391991923e1f4",
            {"user": "user_id", "item": "item_id", "rating": "rating", "time": "timestamp"},
        ),
        _BOOK_GENRES,
        cites=("wan2018", "lin2024"),
    ),
    "goodreads": Source(
        "goodreads",
        _UCSD_CREDIT,
        Published(
            f"{_UCSD}goodreads_interactions_dedup.json.gz",
            None,
            {"user": "user_id", "item": "book_id", "rating": "rating", "time": "date_added"},
        ),
        _BOOK_GENRES,
        cites=("wan2018",),
    ),
    "ml-100k": _movielens("ml-100k", "data", "0e33842e24a9c977be4e0107933c0723"),
    "ml-1m": _movielens("ml-1m", "dat", "c4d9eecfca2ab87c1945afe126590906"),
    "ml-10m": _movielens("ml-10m", "dat", "ce571fd55effeba0271552578f2648bd"),
    "ml-20m": _movielens("ml-20m", "csv", "cd245b17a1ae2cc31bb14903e1204af3"),
    "ml-25m": _movielens("ml-25m", "csv", "6b51fb2759a8657d3bfcbfc42b592ada"),
    "ml-32m": _movielens("ml-32m", "csv", "d472be332d4daa821edc399621853b57"),
    "ml-latest-small": _movielens("ml-latest-small", "csv", None),
    "netflix": Source(
        "netflix",
        "Netflix Prize data, for research use",
        Published(
            None,
            None,
            {
                "member": ["combined_data_*.txt", "mv_*.txt"],
                "layout": "netflix",
                "separator": ",",
                "columns": ["user", "rating", "date"],
                "user": "user",
                "item": "film",
                "rating": "rating",
                "time": "date",
            },
        ),
    ),
}
