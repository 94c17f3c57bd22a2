"""The day from which a workbook counts its dates. fastexcel does not tell it."""

import io
import re
import zipfile
from datetime import date

#: Day 0 of the usual 1900 date system.
USUAL_DAY_ZERO = date(1899, 12, 30)
#: Day 0 of the 1904 date system of Excel for the Mac.
_DAY_ZERO_1904 = date(1904, 1, 1)
_XLSX_1904 = rb"""workbookPr\b[^>]*\bdate1904\s*=\s*["'](1|true)"""
_ODS_NULL_DATE = rb"""null-date\b[^>]*date-value\s*=\s*["'](\d{4}-\d\d-\d\d)"""
#: The record that opens a binary workbook's globals, and then its Date1904 record.
_XLS_DATE_MODE = rb"(?s)\x09\x08..\x00[\x05\x06]\x05\x00.*?\x22\x00\x02\x00([\x00\x01])\x00"


def day_zero(workbook: bytes) -> date:
    """Return the date that the number 0 stands for in an .xls, .xlsx or .ods workbook."""
    is_zip = workbook.startswith(b"PK")
    if not is_zip:
        mode = re.search(_XLS_DATE_MODE, workbook)
        return _DAY_ZERO_1904 if mode and mode[1] == b"\x01" else USUAL_DAY_ZERO
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        for name in archive.namelist():
            if name.lower().endswith("workbook.xml") and re.search(_XLSX_1904, archive.read(name)):
                return _DAY_ZERO_1904
            if name == "content.xml":
                null_date = re.search(_ODS_NULL_DATE, archive.read(name))
                if null_date:
                    return date.fromisoformat(null_date[1].decode())
    return USUAL_DAY_ZERO
