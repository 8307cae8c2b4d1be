"""Reads dates, numbers and CNPJs as people write them. A value that could be read in two ways is an error."""

import re
from datetime import date, timedelta
from functools import lru_cache

import polars as pl
from dateutil import parser
from stdnum.br import cnpj as cnpj_rules

NOTHING = ["", "-", "--", "na", "n/a", "n/d", "#n/a", "#n/d", "nan", "null", "none"]
_MONTHS_IN_ENGLISH = {"fev": "feb", "abr": "apr", "mai": "may", "ago": "aug", "set": "sep", "out": "oct", "dez": "dec"}
TIME = r"[t ]\d\d?:\d\d[\d:.]* ?([ap]m|z|[+-][\d:]+)?$"
_MAX_DATES = 75_000  # There are fewer days than this from 1900 to 2099.
NUMBER = r"^[+-]?(([1-9]\d{{0,2}}([{0}]\d{{3}})+|\d+)([{1}]\d*)?|[{1}]\d+)(e[+-]?\d+)?$"


class Misspelt(Exception):
    """Carries the column, the value and the cause. The table adds the file and the line."""


def dates(text: pl.Series, *, brazilian: bool, strict: bool = True, stated: bool = False) -> pl.Series:
    """Where 01/02/2024 could go either way, a `brazilian` file puts the day first, unless that scatters its dates.

    If its author has `stated` that it is Brazilian, the day comes first even then.
    """
    cells = text.unique(maintain_order=True).drop_nulls()
    bare = cells.str.to_lowercase().str.strip_chars().str.replace(TIME, "").replace(NOTHING, None)
    iso = bare.str.extract(r"^((19|20)\d\d-\d\d-\d\d)$").str.to_date("%Y-%m-%d", strict=False)
    others = bare.filter(iso.is_null()).drop_nulls().unique(maintain_order=True).head(_MAX_DATES)
    day_first, month_first = (
        iso.fill_null(bare.replace_strict(others, pl.Series(read, dtype=pl.Date), default=None).cast(pl.Date))
        for read in ([_known_date(cell, order) for cell in others] for order in (True, False))
    )
    best = min(day_first, month_first, key=pl.Series.null_count)
    if strict and (unread := cells.filter(bare.is_not_null() & best.is_null())).len():
        raise Misspelt(text.name, unread[0], "is not a date. Write it as YYYY-MM-DD")
    if day_first.null_count() == month_first.null_count() and not day_first.equals(month_first):
        spans = pl.select(a=day_first, b=month_first).select(pl.all().max() - pl.all().min()).row(0)
        if not stated and (not brazilian or spans[0] > spans[1]):
            value = cells.filter(day_first.ne_missing(month_first))[0]
            raise Misspelt(text.name, value, "could have the day or the month first. Write it as YYYY-MM-DD")
    return text.replace_strict(cells, best, default=None, return_dtype=pl.Date).cast(pl.Date)


def read_date(text: str, day_first: bool) -> date | None:
    if serial := re.fullmatch(r"([3-6]\d{4})([.,]\d+)?", text):  # A spreadsheet counts days.
        return date(1899, 12, 30) + timedelta(int(serial[1]))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(\.0)?$", r"\1-\2-\3", text.replace(" de ", " "))
    if not (parts := re.fullmatch(r"(\w{1,9})[-/., ]+(\w{1,9})[-/., ]+(\d{1,4})", text)):
        return None
    words = [part if part.isdigit() else _MONTHS_IN_ENGLISH.get(part[:3], part[:3]) for part in parts.groups()]
    order_is_open = len(words[0]) <= 2 and words[1].isdigit()
    try:
        found = parser.parse("/".join(words), dayfirst=day_first and order_is_open).date()
    except ValueError, OverflowError:
        return None
    # dateutil quietly tries another order when the one asked for fails.
    in_order = not order_is_open or str(found.day if day_first else found.month) == words[0].lstrip("0")
    return found if in_order and 1900 <= found.year < 2100 else None


_known_date = lru_cache(maxsize=2**15)(read_date)


def numbers(text: pl.DataFrame, *, strict: bool = True, brazilian: bool = False) -> pl.DataFrame:
    """Read every column with one decimal mark. A currency or percent sign is dropped, and does not scale the number."""
    plain = text.select(pl.all().cast(pl.Float64, strict=False))
    if plain.null_count().equals(text.null_count()) and all(column.is_finite().all() for column in plain):
        proves_point = ~pl.all().str.contains(NUMBER.format(".", ","))
        if text.head(1000).select(pl.any_horizontal(proves_point).any()).item():
            return plain  # This spares CVM's large files the slower reading below.
    bare = text.select(_bare(pl.all()))
    with_point, with_comma = (bare.select(_number(pl.all(), *marks)) for marks in (",.", ".,"))
    point_misses, comma_misses = (sum(reading.null_count().row(0)) for reading in (with_point, with_comma))
    undecided = comma_misses == point_misses
    best = with_comma if comma_misses < point_misses or (undecided and brazilian) else with_point
    for name in text.columns:
        percent = text[name].str.ends_with("%")
        faults = {
            "is not a number written like the others": strict & bare[name].is_not_null() & best[name].is_null(),
            "has a percent sign, and other cells have none": percent & (best[name] != 0).filter(~percent).any(),
            "could have a decimal mark or a thousands separator. Write it without the latter, or add a decimal": (
                with_point[name].ne_missing(with_comma[name]) & (undecided and not brazilian)
            ),
        }
        for cause, faulty in faults.items():
            if faulty.any():
                raise Misspelt(name, text[name].filter(faulty)[0], cause)
    return best


def is_number(text: pl.Expr) -> pl.Expr:
    """Tell whether each cell is a number with either decimal mark. An empty cell gives null."""
    return _bare(text).str.contains(f"{NUMBER.format(*',.')}|{NUMBER.format(*'.,')}")


def _bare(text: pl.Expr) -> pl.Expr:
    text = text.str.to_lowercase().str.replace(r"r\$\s*([1-9]\d{0,2}\.\d{3})$", "$1,0")  # R$ 5.000 is five thousand.
    text = text.str.replace(r"(r|us)?\$|%$", "").str.strip_chars().str.replace("\u2212", "-")
    text = text.str.replace(r"^\((.*)\)$", "-$1").str.replace(r"^([+-])\s+", "$1")
    return text.str.replace_all(r"[\s'\u2019](\d{3})", "$1").replace(NOTHING, None)


def _number(text: pl.Expr, thousands: str, decimal: str) -> pl.Expr:
    value = text.str.replace_many([thousands, decimal], ["", "."]).cast(pl.Float64, strict=False)
    return pl.when(text.str.contains(NUMBER.format(thousands, decimal)) & value.is_finite()).then(value)


def cnpj(text: pl.Expr) -> pl.Expr:
    """Return a CNPJ's 14 characters, with the leading zeros that a spreadsheet drops, or null for anything else."""
    bare = text.str.to_uppercase().str.replace(r"^(\d+)[.,]0$", "$1").str.replace_all(r"""[\s./'"=-]""", "")
    padded = pl.when(bare.str.contains(r"^[0-9]{7,13}$")).then(bare.str.zfill(14)).otherwise(bare)
    return padded.str.extract(r"^([0-9A-Z]{12}[0-9]{2})$")


def typed_cnpj(cell: str) -> str | None:
    """Return the CNPJ that a person wrote. Only a bare number may have lost zeros, and its check digits must hold."""
    text = re.sub(r"^(\d+)[.,]0$", r"\1", cell.upper().strip(" '\"="))
    if re.fullmatch(r"[0-9]{7,13}", text):
        return text.zfill(14) if cnpj_rules.is_valid(text.zfill(14)) else None
    bare = re.sub(r"[\s./-]", "", text)
    if re.fullmatch(r"[0-9]{14}", bare):
        return bare
    # Twelve letters and two digits may be a name, so a CNPJ with letters must have its mask or its check digits.
    has_form = re.fullmatch(r"[0-9A-Z]{12}[0-9]{2}", bare)
    return bare if has_form and (re.fullmatch(r"..\....\..../....-..", text) or cnpj_rules.is_valid(bare)) else None
