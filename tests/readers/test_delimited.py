"""Delimited text as users save it: separators, titles, encodings, quotes and faulty rows."""

import csv
import gzip
import io
import json
import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.logs import events, loaded, read

from driftcal import DriftcalError
from driftcal.readers import tables
from driftcal.readers.formats import delimited

HEADER = ["user", "item", "rating", "time"]
ROWS = [
    ["007", "café", "4.5", "2020-07-05"],
    ["7", "NA", "3", "2020-07-25"],
    ["1234567890123456789", "=1+1", "0.5", "2020-08-01"],
    ["1234567890123456788", "<b>", "5", "2020-08-02"],
]


def csv_text(separator=",", header=HEADER, rows=ROWS, end="\n"):
    return "".join(separator.join(row) + end for row in [header, *rows])


CLEAN = csv_text()
SPELLINGS = {
    "semicolons.csv": csv_text(";").replace(".5", ",5"),
    "tabs.tsv": csv_text("\t"),
    "bom.csv": "\ufeff" + csv_text(end="\r\n"),
    "blank.csv": "\n" + csv_text(end="\n\n") + ",,,\n",
    "header.csv": csv_text(header=[" User", "ITEM ", "Rating", "Time"]),
    "title.csv": "Export of views, July\n\n" + CLEAN,
    "spaced.csv": csv_text(", "),
    "quoted.csv": '"' + csv_text('","', end='"\n"')[:-1],
    "no-last-newline.csv": CLEAN.rstrip(),
    "reversed.csv": csv_text(rows=ROWS[::-1]),
    'it\'s a "log" [1].csv': CLEAN,
    "log.csv.gz": gzip.compress(CLEAN.encode()),
    "log.jsonl": "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in ROWS),
    "log.inter": csv_text("\t", ["user:token", "item:token", "rating:float", "time:float"]),
}


@pytest.fixture
def clean(tmp_path):
    return events(read(tmp_path / "clean.txt", CLEAN, rating="rating"))


def test_ids_stay_as_they_are(clean):
    expected = sorted((user, item, float(rating)) for user, item, rating, _ in ROWS)
    assert clean.select("user", "item", "rating").rows() == expected


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_file_as_users_save_it_reads_like_the_clean_one(tmp_path, clean, name):
    assert events(read(tmp_path / name, SPELLINGS[name], rating="rating")).equals(clean)


@pytest.mark.parametrize("path", ["parts", "parts/*.parquet"])
def test_parquet_parts_read_like_the_clean_file(tmp_path, clean, path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "_SUCCESS").touch()
    for number, part in enumerate(clean.iter_slices(3)):
        part.with_columns(pl.col("time").dt.date()).write_parquet(
            tmp_path / "parts" / f"{number}.parquet"
        )
    assert events(read(tmp_path / path, None, rating="rating")).equals(clean)


def test_the_config_may_name_the_columns_of_a_file_with_no_header(tmp_path, clean):
    content = csv_text("::").partition("\n")[2]
    data = read(tmp_path / "r.dat", content, rating="rating", columns=HEADER, separator="::")
    assert events(data).equals(clean)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_needs_its_setting(tmp_path, clean, encoding):
    with pytest.raises(DriftcalError, match=r"old\.csv.*encoding"):
        read(tmp_path / "old.csv", CLEAN.encode(encoding))
    data = read(tmp_path / "old.csv", None, rating="rating", encoding=encoding)
    assert events(data).equals(clean)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            csv_text(header=["who", *HEADER[1:]]),
            "no column 'user'. Its columns are: 'who', 'item', 'rating', 'time'",
        ),
        (CLEAN + "\na,b,good,2020-01-01\n", "line 7: the rating 'good' is not a number"),
        (
            CLEAN + 'a,"two\nlines",1,2020-01-01\na,b,1,soon\n',
            "line 8: cannot read the time 'soon'",
        ),
        (CLEAN + "a,b,c,1,2020-01-01\n", "line 6: more cells"),
        (CLEAN + 'a,"b,1,2020-01-01\na,b,1,2020-01-01\n', "line 6: a quote opens"),
        (csv_text(";", rows=[["a", "b", "1,234", "2020-01-01"]]), "may be a decimal or thousands"),
        (csv_text(rows=[]), "has no rows"),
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


def test_quotes_are_not_advised_where_they_are_plain_text(tmp_path):
    with pytest.raises(DriftcalError, match="no cell may hold '::'"):
        read(tmp_path / "log.dat", csv_text("::") + 'a::"b::c"::1::2020-01-01\n', separator="::")


def csv_log(*rows, header="user,item,time,title"):
    return "\n".join([header, *rows]) + "\n"


@pytest.mark.parametrize("quotes", ["doubled", "backslash"])
@given(st.lists(st.text('a"\\, \n', max_size=6), min_size=1, max_size=8))
def test_no_title_costs_a_row(tmp_path, quotes, titles):
    dialect = {"doublequote": False, "escapechar": "\\"} if quotes == "backslash" else {}
    content = io.StringIO()
    writer = csv.writer(content, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n", **dialect)
    writer.writerow(["user", "title", "item"])
    writer.writerows([user, title, 7] for user, title in enumerate(titles))
    try:
        rows, _ = loaded(tmp_path / "log.csv", content.getvalue(), time=None)
    except DriftcalError as error:
        assert "Set quotes: backslash" in str(error)
        rows, _ = loaded(tmp_path / "log.csv", time=None, quotes=quotes)
    assert rows.rows() == [(str(user), "7") for user in range(len(titles))]


def test_a_stray_quote_does_not_swallow_rows_in_silence(tmp_path):
    stray = csv_log(
        '1,a,2020-01-01,"Weird Al', "2,a,2020-01-01,x", '3,a,2020-01-01,"Heroes', "4,a,2020-01-01,y"
    )
    with pytest.raises(DriftcalError, match=r"line 2: a quote opens.*quotes: none"):
        loaded(tmp_path / "log.csv", stray)
    assert len(loaded(tmp_path / "log.csv", quotes="none")[0]) == 4
    _, warnings = loaded(tmp_path / "log.csv", stray.replace('"Heroes', 'Pipe 3"'))
    assert "line 2: a quoted cell holds lines that look like rows" in warnings


def test_joined_files_and_nulls_invent_no_user(tmp_path):
    part = csv_log(r"1,a", r"\N,b", header="user,item")
    rows, warnings = loaded(tmp_path / "log.csv", part + part, time=None)
    assert rows.rows() == [("1", "a")] * 2 and "1 repeat of the header" in warnings


@pytest.mark.parametrize(("count", "warns"), [(2, False), (3, True)])
def test_a_file_as_long_as_a_full_sheet_gets_a_warning(tmp_path, monkeypatch, count, warns):
    monkeypatch.setattr(tables, "_FULL_SHEET_ROWS", (3, 4))
    text = csv_log(*(f"{user},a,2020-01-01,x" for user in range(count)))
    assert ("as many rows as a spreadsheet" in loaded(tmp_path / "log.csv", text)[1]) == warns


def test_a_clean_folder_gets_no_warning(tmp_path):
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "0.csv").write_text(csv_log('user,a,2020-01-01,"two\nlines"'))
    (tmp_path / "1.csv").write_text(csv_log("2,item,2020-01-01,x"))
    rows, warnings = loaded(tmp_path)
    assert (len(rows), warnings) == (2, "")
