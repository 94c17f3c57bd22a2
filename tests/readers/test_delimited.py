import gzip
import json
import re

import polars as pl
import pytest
from support.logs import events, read

from driftcal import DriftcalError
from driftcal.readers.formats import delimited

HEADER = ["user", "item", "rating", "time"]
ROWS = [
    ["007", "café", "4.5", "2020-07-05"],
    ["7", "NA", "3", "2020-07-25"],
    ["1234567890123456789", "=1+1", "0.5", "2020-08-01"],
    ["1234567890123456788", "<b>", "5", "2020-08-02"],
]


def text(separator=",", header=HEADER, rows=ROWS, end="\n"):
    return "".join(separator.join(row) + end for row in [header, *rows])


CLEAN = text()
SPELLINGS = {
    "semicolons.csv": text(";").replace(".5", ",5"),
    "tabs.tsv": text("\t"),
    "bom.csv": "\ufeff" + text(end="\r\n"),
    "blank.csv": "\n" + text(end="\n\n") + ",,,\n",
    "header.csv": text(header=[" User", "ITEM ", "Rating", "Time"]),
    "title.csv": "Export of views, July\n\n" + CLEAN,
    "spaced.csv": text(", "),
    "quoted.csv": '"' + text('","', end='"\n"')[:-1],
    "no-last-newline.csv": CLEAN.rstrip(),
    "reversed.csv": text(rows=ROWS[::-1]),
    'it\'s a "log" [1].csv': CLEAN,
    "log.csv.gz": gzip.compress(CLEAN.encode()),
    "log.jsonl": "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in ROWS),
    "log.inter": text("\t", ["user:token", "item:token", "rating:float", "time:float"]),
}


@pytest.fixture
def clean(tmp_path):
    return events(read(tmp_path / "clean.txt", CLEAN, rating="rating"))


def test_ids_stay_as_they_are(clean):
    assert clean.select("user", "item", "rating").rows() == sorted(
        (u, i, float(r)) for u, i, r, _ in ROWS
    )


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_file_as_users_save_it_reads_like_the_clean_one(tmp_path, clean, name):
    assert events(read(tmp_path / name, SPELLINGS[name], rating="rating")).equals(clean)


@pytest.mark.parametrize("path", ["parts", "parts/*.parquet"])
def test_parquet_parts(tmp_path, clean, path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "_SUCCESS").touch()
    for number, part in enumerate(clean.iter_slices(3)):
        part.with_columns(pl.col("time").dt.date()).write_parquet(
            tmp_path / "parts" / f"{number}.parquet"
        )
    assert events(read(tmp_path / path, None, rating="rating")).equals(clean)


def test_json_numbers_keep_their_digits_and_a_bad_line_is_named(tmp_path):
    content = '{"user": 1234567890123456789, "item": 18446744073709551615, "time": 1600000000}\n'
    assert events(read(tmp_path / "log.jsonl", content)).row(0)[:2] == (
        "1234567890123456789",
        "18446744073709551615",
    )
    with pytest.raises(DriftcalError, match="line 2"):
        read(tmp_path / "log.jsonl", content + '{"user": 1, "item": , "time": 1600000000}')


def test_no_header(tmp_path, clean):
    content = text("::").partition("\n")[2]
    assert events(
        read(tmp_path / "r.dat", content, rating="rating", columns=HEADER, separator="::")
    ).equals(clean)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_needs_its_setting(tmp_path, clean, encoding):
    with pytest.raises(DriftcalError, match=r"old\.csv.*encoding"):
        read(tmp_path / "old.csv", CLEAN.encode(encoding))
    assert events(read(tmp_path / "old.csv", None, rating="rating", encoding=encoding)).equals(
        clean
    )


def test_rows_with_gaps_and_other_events_are_counted(tmp_path):
    content = (
        "user,item,time,event\na,x,2020-01-01,Purchase\n,x,2020-01-01,purchase\n"
        "a,,2020-01-01,purchase\nb,x,,purchase\nc,x,2020-01-01,refund\n"
    )
    data = read(tmp_path / "log.csv", content, where={"event": ["purchase"]})
    assert events(data)["user"].to_list() == ["a"]
    assert {step["step"]: step["removed"] for step in data.log.summary["steps"]} == {
        "read": 0, "where event: purchase": 1, "no user": 1, "no item": 1, "no time": 1,
    }  # fmt: skip


def test_the_rating_threshold_is_inclusive_in_any_precision(tmp_path):
    rows = pl.DataFrame(
        {"user": [1, 2], "item": [1, 1], "r": pl.Series([0.9, 0.89], dtype=pl.Float32)}
    )
    rows.write_parquet(tmp_path / "log.parquet")
    data = read(tmp_path / "log.parquet", None, time=None, rating="r", min_rating=0.9)
    assert events(data)["user"].to_list() == ["1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            text(header=["who", *HEADER[1:]]),
            "no column 'user'. Its columns are: 'who', 'item', 'rating', 'time'",
        ),
        (CLEAN + "\na,b,good,2020-01-01\n", "line 7: the rating 'good' is not a number"),
        (
            CLEAN + 'a,"two\nlines",1,2020-01-01\na,b,1,soon\n',
            "line 8: cannot read the time 'soon'",
        ),
        (CLEAN + "a,b,c,1,2020-01-01\n", "line 6: more cells"),
        (CLEAN + 'a,"b,1,2020-01-01\na,b,1,2020-01-01\n', "line 6: a quote opens"),
        (text(";", rows=[["a", "b", "1,234", "2020-01-01"]]), "may be a decimal or thousands"),
        (text(rows=[]), "has no rows"),
        ("", "is empty"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, content, message):
    with pytest.raises(DriftcalError, match=re.escape(message)):
        read(tmp_path / "log.csv", content, rating="rating")


def test_chunks_change_neither_rows_nor_line_numbers(tmp_path, clean, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 40)
    assert events(read(tmp_path / "log.csv", CLEAN, rating="rating")).equals(clean)
    with pytest.raises(DriftcalError, match="line 6"):
        read(tmp_path / "log.csv", CLEAN + "a,b,1,soon\n")


def test_a_mark_for_thousands_is_dropped_only_between_thousands(tmp_path):
    content = "user;item;r\n1;a;1.234,5\n2;a;4,5\n"
    settings = {"time": None, "rating": "r", "decimal": ","}
    assert events(read(tmp_path / "log.csv", content, **settings))["rating"].to_list() == [
        1234.5,
        4.5,
    ]
    with pytest.raises(DriftcalError, match=r"line 4: .*'4\.5' is not a number with decimal: ','"):
        read(tmp_path / "log.csv", content + "3;a;4.5\n", **settings)


def test_quotes_are_not_advised_where_they_are_plain_text(tmp_path):
    with pytest.raises(DriftcalError, match="no cell may hold '::'"):
        read(tmp_path / "log.dat", text("::") + 'a::"b::c"::1::2020-01-01\n', separator="::")
