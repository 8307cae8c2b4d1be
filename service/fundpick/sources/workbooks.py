"""Reads the sheets of an xlsx workbook as text, within limits that are checked as it goes.

Anyone who may read can send a workbook, and a few kilobytes can stand for gigabytes. The spreadsheet libraries build a
sheet's whole rectangle, or every merged cell, before a caller can look at its size, and the quick ones do not tell
which rows are hidden. So the XML is streamed through expat, and only cells that hold something are kept.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Literal
from xml.parsers import expat

from fundpick.errors import RefusedFile
from fundpick.sources.archives import checked_entries, unpack
from fundpick.sources.limits import MAX_CELLS, check_cells, check_columns, check_size

# An honest workbook takes a few bytes for each cell, so a larger file may have as many cells as bytes.
CELLS_OF_ANY_WORKBOOK = 500_000
MAX_SHEETS = 500
MAX_XML_BYTES_PER_CELL = 100
MAX_MEAN_CHARACTERS_PER_CELL = 20  # A shared text counts each time that it is used.
MAX_TAG_BYTES = 2**18
MAX_DEPTH = 50

_DATE_FORMAT_IDS = {*range(14, 18), 22, *range(27, 37), *range(50, 59)}
_PERCENT_FORMAT_IDS = {9, 10}
_FORMAT_LITERALS = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]\[]*\]')
_FOREIGN_CURRENCY = re.compile(r"\[\$\$|us\$|usd|eur|[€£]")
_ESCAPED_CONTROL = re.compile(r"_x00[01][0-9A-F]_")

type _Unit = Literal["date", "percent", "foreign"] | None
type _Element = tuple[str, dict[str, str], str]  # A tag, its attributes and its text.


@dataclass
class Sheet:
    """Rows and columns are counted from zero. A row ends at its last cell that holds something."""

    name: str
    rows: list[list[str]] = field(default_factory=list)
    visible: bool = True
    hidden_rows: set[int] = field(default_factory=set)
    merged: list[tuple[int, int, int]] = field(default_factory=list)  # A column, with its first and last row.


def read_workbook(name: str, data: bytes, max_cells: int = MAX_CELLS, *, with_units: bool = False) -> list[Sheet]:
    """Return the sheets that hold something. A date is ISO text, and a fraction such as 1.234 is written 1234e-3.

    `with_units` marks the numbers that are shown as percentages or in a foreign currency, so none passes for reais.
    """
    try:
        return _Workbook(name, data, max_cells, with_units).sheets()
    except expat.ExpatError, LookupError, ValueError:
        raise RefusedFile.because(name, "file.damaged_workbook") from None


class _Workbook:
    """One reading of a workbook. The limits apply to all its sheets together."""

    def __init__(self, name: str, data: bytes, max_cells: int, with_units: bool) -> None:
        self.name, self.data, self.with_units = name, data, with_units
        entries = checked_entries(name, data, max_members=4 * MAX_SHEETS)
        self.parts = {entry.filename.lower().replace("\\", "/"): entry for entry in entries}
        self.max_cells = min(max_cells, max(CELLS_OF_ANY_WORKBOOK, len(data)))
        self.max_elements = min(3 * max_cells, max(CELLS_OF_ANY_WORKBOOK, 2 * len(data)))
        self.cells = self.characters = self.elements = self.xml_bytes = 0
        self.epoch = date(1899, 12, 30)
        self.shared_texts: list[str] = []
        self.units: dict[str, _Unit] = {}

    def sheets(self) -> list[Sheet]:
        listed = []
        for tag, attributes, _ in self._elements("xl/workbook.xml"):
            if tag == "workbookPr" and attributes.get("date1904") in ("1", "true"):
                self.epoch = date(1904, 1, 1)
            elif tag == "sheet":
                listed.append({key.rpartition(":")[2]: value for key, value in attributes.items()})
                if len(listed) > MAX_SHEETS:
                    raise RefusedFile.because(self.name, "file.too_many_sheets", limit=MAX_SHEETS)
        paths = {}
        for tag, link, _ in self._elements("xl/_rels/workbook.xml.rels"):
            if tag == "Relationship":
                path = posixpath.normpath(posixpath.join("/xl", link["Target"])).lstrip("/").lower()
                paths[link["Id"]] = paths[link["Type"].rpartition("/")[2]] = path
        if paths.get("sharedStrings") in self.parts:
            self.shared_texts = [text for tag, _, text in self._texts(paths["sharedStrings"]) if tag == "si"]
        if paths.get("styles") in self.parts:
            self.units = self._units(paths["styles"])
        sheets = [Sheet(each["name"][:100], visible=each.get("state", "visible") == "visible") for each in listed]
        for sheet, each in zip(sheets, listed, strict=True):
            self._fill(sheet, paths[each["id"]])
        return [sheet for sheet in sheets if sheet.rows]

    def _units(self, path: str) -> dict[str, _Unit]:
        """Return what each style shows a number as, which is all that tells a date from a sum of money."""
        units: dict[int, _Unit] = dict.fromkeys(_DATE_FORMAT_IDS, "date")
        units.update(dict.fromkeys(_PERCENT_FORMAT_IDS, "percent"))
        formats: list[int] = []
        for tag, attributes, _ in self._elements(path):
            if tag == "numFmt":
                units[int(attributes["numFmtId"])] = _unit(attributes.get("formatCode", "")[:255].lower())
            elif tag == "xf":
                formats.append(int(attributes.get("numFmtId", 0)))
            elif tag == "cellStyleXfs":  # Cells refer to the list that follows this one.
                formats.clear()
            elif tag == "cellXfs":
                return {str(style): units[number] for style, number in enumerate(formats) if units.get(number)}
        return {}

    def _fill(self, sheet: Sheet, path: str) -> None:
        cells: dict[int, str] = {}
        row = column = -1
        width = 0
        has_formula = False
        for tag, attributes, text in self._texts(path):
            if tag == "f":
                has_formula = True
            elif tag == "c":
                # A program that writes formulas need not work them out. One that gives no text is of the type "str".
                if has_formula and not text and attributes.get("t") != "str":
                    text, attributes["t"] = "#", "e"
                has_formula = False
                column = _column(attributes["r"].rstrip("0123456789")) if "r" in attributes else column + 1
                if text and (text := self._shown(text, attributes)):
                    cells[column] = text
                    self.characters += len(text)
            elif tag == "row":
                row = int(attributes.get("r", row + 2)) - 1
                if cells:
                    if row < len(sheet.rows):
                        raise ValueError("The rows are out of order.")
                    width = max(width, (end := max(cells) + 1))
                    self._check_extent((row + 1) * width)
                    check_columns(self.name, width)
                    sheet.rows += [[]] * (row - len(sheet.rows))
                    sheet.rows.append([cells.get(at, "") for at in range(end)])
                    if attributes.get("hidden") in ("1", "true"):
                        sheet.hidden_rows.add(row)
                cells, column = {}, -1
            elif tag == "mergeCell" and (span := re.fullmatch(r"([A-Z]+)(\d+):[A-Z]+(\d+)", attributes["ref"])):
                first, last = int(span[2]) - 1, min(int(span[3]), len(sheet.rows)) - 1
                if 0 <= first < last and _column(span[1]) < width:
                    sheet.merged.append((_column(span[1]), first, last))
        # Honest merges never overlap, so they cover no more cells than the sheet has.
        self._check_extent(sum(last - first for _, first, last in sheet.merged))
        self.cells += len(sheet.rows) * width

    def _check_extent(self, cells_of_sheet: int) -> None:
        check_cells(self.name, self.cells + cells_of_sheet, self.max_cells)
        check_size(f"{self.name}, as text", self.characters, MAX_MEAN_CHARACTERS_PER_CELL * self.max_cells)

    def _shown(self, stored: str, cell: dict[str, str]) -> str:
        match cell.get("t", "n"):
            case "s":
                return self.shared_texts[int(stored)]
            case "b":
                return "true" if stored == "1" else "false"
            case "e":
                return "#N/A"
            case "n":
                number, unit = float(stored), self.units.get(cell.get("s", ""))
                if unit == "date" and 1 <= number < 100_000:
                    return (self.epoch + timedelta(int(number))).isoformat()
                if self.with_units and unit in ("percent", "foreign"):
                    return f"{number:.2%}" if unit == "percent" else f"$ {number:.2f}"
                if number.is_integer():
                    return str(int(number))
                # 1234e-3 means the same beside numbers that were typed with either decimal mark.
                sign, digits, power = Decimal(repr(number)).as_tuple()
                return f"{'-' * sign}{''.join(map(str, digits))}e{power}"
        return stored

    def _texts(self, path: str) -> Iterator[_Element]:
        """Yield the elements of a part, with each cell and each shared text joined from its pieces."""
        pieces: list[str] = []
        for tag, attributes, text in self._elements(path):
            if tag in ("v", "t"):
                pieces.append(text)
            elif tag == "rPh":  # Its text is a guide to pronunciation, and is not shown.
                pieces.pop()
            elif tag in ("c", "si"):
                text = "".join(pieces)
                yield tag, attributes, _ESCAPED_CONTROL.sub(" ", text) if "_x" in text else text
                pieces.clear()
            else:
                yield tag, attributes, text

    def _elements(self, path: str) -> Iterator[_Element]:
        self.xml_bytes += self.parts[path].file_size
        check_size(f"{self.name}, unpacked", self.xml_bytes, MAX_XML_BYTES_PER_CELL * self.max_cells)
        xml = unpack(self.name, self.data, self.parts[path])
        # Attributes take time too, and an honest sheet has fewer than two to an element.
        self.elements += max(xml.count(b"<") - xml.count(b"</"), xml.count(b"=") // 2)
        if self.elements > self.max_elements:
            raise RefusedFile.because(self.name, "file.too_many_elements", limit=self.max_elements)
        return _parse(xml)


def _parse(xml: bytes) -> Iterator[_Element]:
    """Yield each element as it ends. No tree is built, so the memory does not grow with their number."""
    if b"<!DOCTYPE" in xml or b"\0" in xml:  # A document type can define entities, and UTF-16 would hide one.
        raise ValueError("No spreadsheet writes this.")
    opened: list[dict[str, str]] = []
    text: list[str] = []
    ended: list[_Element] = []

    def start(_: str, attributes: dict[str, str]) -> None:
        opened.append(attributes)
        text.clear()

    def end(tag: str) -> None:
        ended.append((tag.rpartition(":")[2], opened.pop(), "".join(text)))
        text.clear()

    parser = expat.ParserCreate(intern=None)
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text.append
    for at in range(0, len(xml), MAX_TAG_BYTES):
        chunk, is_last = xml[at : at + MAX_TAG_BYTES], at + MAX_TAG_BYTES >= len(xml)
        if len(opened) > MAX_DEPTH or not (is_last or b"<" in chunk):
            raise ValueError("An element is too deep or too long.")
        parser.Parse(chunk, is_last)
        yield from ended
        ended.clear()


def _unit(format_code: str) -> _Unit:
    placeholders = _FORMAT_LITERALS.sub("", format_code)
    if _FOREIGN_CURRENCY.search(format_code.replace("\\", "")):
        return "foreign"
    if "d" in placeholders or "y" in placeholders:
        return "date"
    return "percent" if "%" in placeholders else None


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError("These letters name no column.")
    return sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(letters))) - 1
