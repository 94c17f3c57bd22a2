"""Workbooks: finding the sheet and its header, and the day from which dates count."""

import zipfile
from datetime import UTC, date, datetime

import polars as pl
import pytest
import xlsxwriter
from support.logs import loaded

from driftcal import DriftcalError
from driftcal.readers.formats.spreadsheet.date_systems import day_zero

TIMES = [datetime(2023, 7, day, 22, 30, tzinfo=UTC) for day in (1, 2, 3)]
ROWS = pl.DataFrame({"user": ["10", "20", "30"], "item": ["a", "b", "c"], "time": TIMES})


def write_workbook(path, **sheets):
    options = {"remove_timezone": True, "default_date_format": "d-mmm hh:mm"}
    with xlsxwriter.Workbook(path, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)


def test_the_sheet_with_the_columns_is_found_unless_several_have_them(tmp_path):
    path, header = tmp_path / "log.xlsx", ["User", "Item", "Time"]
    rows = ROWS.cast({"user": pl.Int64}).rows()
    write_workbook(
        path, notes=[["Made up"]], blank=[], july=[[], ["Orders"], header, rows[0], [], *rows[1:]]
    )
    assert loaded(path)[0].equals(ROWS)
    write_workbook(
        path,
        first=[header, rows[0]],
        second=[[], header, *rows[1:]],
        third=[[], header, [1, "a", "soon"]],
    )
    with pytest.raises(DriftcalError, match=r"several sheets: first, second, third\. Set sheet"):
        loaded(path)
    assert loaded(path, sheet="[FS]*")[0].equals(ROWS)
    with pytest.raises(DriftcalError, match="line 3: cannot read the time 'soon'"):
        loaded(path, sheet="third")


@pytest.mark.parametrize(("is_1904", "first_of_march"), [(False, 45352), (True, 43890)])
def test_day_numbers_count_from_the_workbooks_own_first_day(tmp_path, is_1904, first_of_march):
    options = {"date_1904": is_1904, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(tmp_path / "log.xlsx", options) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["user", "item", "time"])
        sheet.write_row(1, 0, [1, "a", first_of_march + 0.5])
        sheet.write_row(2, 0, [2, "a", datetime(2024, 3, 1, 12)])
    times = loaded(tmp_path / "log.xlsx", time_format="excel")[0]["time"]
    assert times.to_list() == [datetime(2024, 3, 1, 12, tzinfo=UTC)] * 2


def test_the_date_system_of_binary_and_opendocument_workbooks(tmp_path):
    globals_start = bytes.fromhex("0908 1000 0006 0500") + bytes(12)
    assert day_zero(globals_start + bytes.fromhex("2200 0200 0100")) == date(1904, 1, 1)
    assert day_zero(globals_start + bytes.fromhex("2200 0200 0000 2200 0200 0100")).year == 1899
    with zipfile.ZipFile(tmp_path / "log.ods", "w") as archive:
        archive.writestr("content.xml", '<table:null-date table:date-value="1904-01-01"/>')
    assert day_zero((tmp_path / "log.ods").read_bytes()) == date(1904, 1, 1)
