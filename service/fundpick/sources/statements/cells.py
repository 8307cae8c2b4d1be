"""Reads a statement's numbers and dates cell by cell, so that one faulty row need not spoil a whole book."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date

from fundpick.sources.spellings import NOTHING, NUMBER, TIME, read_date

DATE = re.compile(
    r"(?<![\d./-])(\d\d?[/.-](?:\d\d?|[A-Za-z]{3})[/.-](?:\d{4}|\d\d)|\d{4}-\d\d-\d\d|\d\d? de \w+ de \d{4})\b"
)
MONTH_NAME = (
    "jan(?:eiro)?|fev(?:ereiro)?|mar(?:[cç]o)?|abr(?:il)?|maio?|jun(?:ho)?|jul(?:ho)?|ago(?:sto)?"
    "|(?:set|nov|dez)(?:embro)?|out(?:ubro)?"
)
MONTH = re.compile(
    rf"(?<![\w./])({MONTH_NAME}|(?:0?[1-9]|1[0-2])(?=/20\d\d))(?: de | ?[/-] ?|\./| )(20\d\d|\d\d)(?![\w/%]|[.,]\d)",
    re.I,
)
MASKED_CNPJ = re.compile(r"\b\w{2}\.\w{3}\.\w{3}/\w{4}-\d\d\b|\b\d{14}\b", re.ASCII)
MIN_MONTH_FIRST_DATES = 3  # Fewer dates with the month first, in a Brazilian file, are taken for typing errors.

_FORMS = {",": re.compile(NUMBER.format(".", ","), re.ASCII), ".": re.compile(NUMBER.format(",", "."), re.ASCII)}
_OTHER_UNIT = re.compile(r"[$€£%]|usd|eur")
_FIGURE = re.compile(r"[-+(\u2212 ]*(r\$|us\$|[$€£]|brl|usd)?[-+(\u2212 ]*\d[\d.,' ]*(e[-+]?\d+)?[-)% cd]*", re.I)


class BadCell(Exception):
    """Carries the code of the catalogue's text that says what is wrong."""


def is_empty(cell: str) -> bool:
    return cell.lower().removeprefix("r$").strip(" \u2013\u2014") in NOTHING


def is_figure(cell: str) -> bool:
    """Tell whether a cell looks like a number, in whatever form or unit."""
    return len(cell) < 40 and bool(_FIGURE.fullmatch(cell))


def is_data(cell: str) -> bool:
    """Tell whether a cell is a number, a date or a CNPJ, which no heading is."""
    if re.fullmatch(r"20[0-4]\d", cell):  # A year may head a column of returns.
        return False
    return is_figure(cell) or bool(DATE.match(cell) or MASKED_CNPJ.search(cell))


def _readings(cell: str) -> dict[str, float]:
    """Return the number that a cell holds under each decimal mark that fits it."""
    text = re.sub(r"r\$|brl|(?<!\d)\s|\s(?!\d)|[\s'](?=\d{3}\b)", "", cell.lower()).replace("\u2212", "-")
    text = re.sub(r"^\((.*)\)$|^(.*\d)[-d]$", r"-\1\2", text).removesuffix("c")
    return {
        mark: float(text.replace("." if mark == "," else ",", "").replace(",", "."))
        for mark, form in _FORMS.items()
        if len(text) < 40 and form.match(text)
    }


def decimal_mark(cells: Iterable[str], stated: str | None, *, money: bool) -> str | None:
    """Return the decimal mark that most of the cells show, or None if none shows it. The `stated` one wins a tie."""
    shown: Counter[str] = Counter()
    for cell in cells:
        readings = _readings(cell)
        if len(readings) == 1:
            shown.update(readings.keys())
        elif money and len(set(readings.values())) > 1:
            # Reais have two decimals, so 5.000 speaks for the comma where the language or the sign does too.
            mark = "," if "." in cell else "."
            shown[mark] += mark == (stated or ("," if "r$" in cell.lower() else None))
    if not shown.total():
        return None
    return max((stated or ",", ",", "."), key=shown.__getitem__)


def read_number(cell: str, mark: str | None, *, money: bool) -> float | None:
    if is_empty(cell):
        return None
    readings = _readings(cell)
    if not readings:
        raise BadCell("not_reais" if _OTHER_UNIT.search(cell.lower().replace("r$", "")) else "not_a_number")
    numbers = set(readings.values())
    if len(numbers) > 1 and mark is None:
        raise BadCell("unclear_number")
    if mark and mark not in readings:
        raise BadCell("other_form")
    number = readings[mark] if mark else numbers.pop()
    if money and len(numbers) > 1 and mark and mark in cell:
        raise BadCell("three_decimals")
    if abs(number) > 1e12:
        raise BadCell("not_a_number")
    return number


def likeliest_numbers(cells: Sequence[str]) -> list[float]:
    """Read a column only to tell what it holds, so with zero for a faulty cell."""
    mark = decimal_mark(cells, None, money=False) or ","
    return [_readings(cell).get(mark, 0) for cell in cells]


def _days(cell: str) -> tuple[date | None, date | None]:
    """Return the cell's date with the day first, and with the month first."""
    text = re.sub(TIME, "", cell.lower()).strip(" ,")
    return (read_date(text, True), read_date(text, False)) if len(text) < 40 else (None, None)


def likeliest_day(cell: str) -> date | None:
    """Return the cell's date, with the day first if it can be."""
    return next(filter(None, _days(cell)), None)


def is_day_first(cells: Iterable[str], *, brazilian: bool) -> bool | None:
    """Return whether a file's dates put the day first, or None if nothing tells."""
    readings = [_days(cell) for cell in set(cells)]
    day_first = sum(not by_month for by_day, by_month in readings if by_day)
    month_first = sum(not by_day for by_day, by_month in readings if by_month)
    unclear = any(by_day and by_month and by_day != by_month for by_day, by_month in readings)
    if brazilian:
        return bool(day_first) or (unclear and month_first < MIN_MONTH_FIRST_DATES) or not month_first
    return day_first >= month_first if day_first or month_first else None


def read_day(cell: str, day_first: bool | None) -> date | None:
    if is_empty(cell):
        return None
    by_day, by_month = _days(cell)
    if day_first is None and by_day != by_month:
        raise BadCell("unclear_date")
    if not (day := by_month if day_first is False else by_day):
        raise BadCell("not_a_date")
    return day
