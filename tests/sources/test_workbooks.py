import io
import tracemalloc
import zipfile
from datetime import date

import pytest
import xlsxwriter

from fundpick.errors import RefusedFile
from fundpick.sources.archives import bundle
from fundpick.sources.user_files import read_user_file
from fundpick.sources.workbooks import read_workbook


def written(rows="", *, after="", texts="", sheets=1, prolog=""):
    """A workbook from the XML of its rows. All of its sheets are the same part."""
    listed = "".join(f'<sheet name="S{number}" r:id="a"/>' for number in range(sheets))
    links = (
        '<Relationship Id="a" Type="x/worksheet" Target="/xl/worksheets/sheet1.xml"/>'
        '<Relationship Id="b" Type="x/sharedStrings" Target="sharedStrings.xml"/>'
    )
    parts = {
        "xl/workbook.xml": f'<workbook xmlns:r="r"><sheets>{listed}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "xl/sharedStrings.xml": f'<sst uniqueCount="4000000000">{texts}</sst>',
        "xl/worksheets/sheet1.xml": f"{prolog}<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>",
    }
    return bundle({name: xml.encode() for name, xml in parts.items()})


def cell(column, row):
    return f'<row r="{row}"><c r="{column}{row}"><v>1</v></c></row>'


ENTITIES = '<!DOCTYPE w [<!ENTITY a "' + "x" * 9000 + '"><!ENTITY b "' + "&a;" * 9000 + '">]>'
VAST = {
    "the last cell": (lambda: written(cell("A", 1) + cell("XFD", 1048576)), "17,179,869,184 cells"),
    "a far cell": (lambda: written(cell("A", 1) + cell("Z", 1_000_000)), "26,000,000 cells"),
    "a far row in other quotes": (lambda: written(cell("A", 10**12).replace('"', "'")), "cells, and the limit"),
    "a wide row with no places": (
        lambda: written(f"<row>{'<c/>' * 900}<c><v>1</v></c></row>" + cell("A", 30_000)),
        "cells, and the limit",
    ),
    "a few wide rows": (lambda: written(cell("XFD", 1) + cell("XFD", 29)), "16,384 columns"),
    "far cells on many sheets": (lambda: written(cell("Z", 15_000), sheets=400), "cells, and the limit"),
    "a repeated text": (
        lambda: written('<row><c t="s"><v>0</v></c></row>' * 60_000, texts=f"<si><t>{'x' * 32_000}</t></si>"),
        "as text: it is larger than the limit of 10 MB",
    ),
    "one long text": (lambda: written(texts=f"<si><t>{'x' * 10**7}</t></si>"), "damaged"),
    "many texts": (lambda: written(texts="<si/>" * 2 * 10**6), "cells, texts and styles"),
    "many empty cells": (lambda: written(f"<row>{'<c/>' * 2 * 10**6}</row>"), "cells, texts and styles"),
    "many sheets": (lambda: written(cell("A", 1), sheets=20_000), "limit of 500 sheets"),
    "many members": (lambda: bundle({f"{n}": b"" for n in range(3000)} | {"xl/workbook.xml": b""}), "2,000 members"),
    "many merges": (
        lambda: written(cell("A", 90_000), after='<mergeCell ref="A1:XFD1048576"/>' * 1000),
        "cells, and the limit",
    ),
    "deep elements": (lambda: written("<a>" * 300_000), "damaged"),
    "entities": (lambda: written("<row><c><v>&b;</v></c></row>", prolog=ENTITIES), "damaged"),
    "ods": (lambda: bundle({"content.xml": b'<table-row number-rows-repeated="999999999"/>'}), "Save it as xlsx"),
    "xlsb": (lambda: bundle({"xl/workbook.bin": b"\x83\x01"}), "Save it as xlsx"),
    "xls": (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "old xls workbook"),
}


@pytest.mark.parametrize("kind", VAST)
def test_a_small_workbook_that_stands_for_a_vast_one_is_refused_in_little_memory(kind):
    make, cause = VAST[kind]
    data = make()
    tracemalloc.start()
    try:
        with pytest.raises(RefusedFile, match=cause):
            read_user_file("upload", data)
        assert tracemalloc.get_traced_memory()[1] < 50 * 10**6
    finally:
        tracemalloc.stop()


def test_a_member_that_understates_its_size_is_not_unpacked():
    data = bytearray(written(" " * 10**7))
    size = zipfile.ZipFile(io.BytesIO(data)).getinfo("xl/worksheets/sheet1.xml").file_size
    with pytest.raises(RefusedFile, match="does not match its checksum"):
        read_workbook("a.xlsx", bytes(data.replace(size.to_bytes(4, "little"), (100).to_bytes(4, "little"))))


@pytest.mark.parametrize("options", [{}, {"date_1904": True}, {"constant_memory": True}])
def test_each_kind_of_cell_is_read_as_it_is_shown(options):
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        sheet = book.add_worksheet("Posição")
        sheet.write_datetime("A2", date(2023, 9, 29), book.add_format({"num_format": "dd/mm/yyyy"}))
        sheet.write_datetime("B2", date(2023, 9, 29), book.add_format({"num_format": 14}))
        sheet.write("C2", 45198, book.add_format({"num_format": '[Red]"R$ d" #,##0.00'}))
        sheet.write_row("E2", [-1.234, 10500884000105, True, "A & <B>"])
        sheet.write_rich_string("I2", "Fundo ", book.add_format({"bold": True}), "Ações")
        sheet.write_formula("J2", "=1+1", None, 2)
    [sheet] = read_workbook("a.xlsx", file.getvalue())
    assert sheet.name == "Posição"
    assert sheet.rows == [
        [],
        ["2023-09-29", "2023-09-29", "45198", "", "-1234e-3", "10500884000105", "true", "A & <B>", "Fundo Ações", "2"],
    ]


def test_hidden_rows_hidden_sheets_and_merged_cells_are_told():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet, other = book.add_worksheet(), book.add_worksheet()
        sheet.write_column("A1", [1, 2, 3])
        sheet.set_row(1, options={"hidden": True})
        sheet.merge_range("B2:B3", "Fund")
        other.write("A1", 1)
        other.hide()
    first, second = read_workbook("a.xlsx", file.getvalue())
    assert (first.hidden_rows, first.merged, first.visible, second.visible) == ({1}, [(1, 1, 2)], True, False)
