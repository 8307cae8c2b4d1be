import io

import pytest
import xlsxwriter

from fundpick.errors import RefusedFile
from fundpick.sources.workbooks import read_workbook


def workbook(**sheets):
    """Each sheet is {first cell: row}."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for cell, row in rows.items():
                sheet.write_row(cell, row)
    return file.getvalue()


def test_stored_numbers_keep_every_digit_beside_numbers_typed_with_a_comma():
    rows = {"A1": ["My funds"], "A3": ["Return", "Fee\nrate"], "A4": [1.234, "1.234,5"], "A6": [-1.25e-11, "0,5"]}
    table = read_workbook("a.xlsx", workbook(Cover={"A1": ["By", "me"]}, Data=rows), ["return"])
    assert table.name == "a.xlsx, sheet Data"
    assert table.numbers(["Return", "Fee rate"]).rows() == [(1.234, 1234.5), (-1.25e-11, 0.5)]
    assert table.lines.to_list() == [4, 6]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (workbook(Data={}), "it is empty"),
        (workbook(Data={"A1": [1, 2]})[:900], "cut short"),
        (workbook(Data={"A1": [1, 2]}).replace(b"xl/workbook.xml", b"xl/workbook.bak"), "damaged"),
        (workbook(Data={"A1": [1], "XFD1048576": [1]}), "column XFD and row 1,048,576, past the limit"),
        (b"\xd0\xcf\x11\xe0", "not an xlsx workbook, or has a password"),
    ],
    ids=["empty", "cut", "damaged", "vast", "encrypted"],
)
def test_a_bad_workbook_is_refused_with_its_cause(data, cause):
    with pytest.raises(RefusedFile, match=cause):
        read_workbook("a.xlsx", data)
