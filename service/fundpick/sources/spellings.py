"""Dates, numbers and CNPJs, however they are written. What could be read in two ways is an error."""

from datetime import date

import polars as pl

NOTHING = ["-", "--", "na", "n/a", "n/d", "#n/a", "#n/d", "nan", "null", "none"]
_MONTHS = "jan fev|feb mar abr|apr mai|may jun jul ago|aug set|sep out|oct nov dez|dec"
_TIME = r"[t ]\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m|z|[+-]\d\d:?\d\d)?$"
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_WITH_POINT = r"^[+-]?(([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d*)?|\.\d+)(e[+-]?\d+)?$"
_WITH_COMMA = r"^[+-]?(([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d*)?|,\d+)(e[+-]?\d+)?$"


class Misspelt(Exception):
    """The column, the value and the cause. The table adds the file and the line."""


def dates(text: pl.Series, *, brazilian: bool, strict: bool = True) -> pl.Series:
    """Where 01/02/2024 could go either way, a `brazilian` file puts the day first, unless that scatters its dates."""
    distinct = text.unique(maintain_order=True).drop_nulls()
    if distinct.str.contains(r"^(19|20)\d\d-\d\d-\d\d$").all():  # as CVM writes them
        iso = distinct.str.to_date("%Y-%m-%d", strict=False)
        if not iso.has_nulls():
            return text.replace_strict(distinct, iso, default=None, return_dtype=pl.Date).cast(pl.Date)
    bare = pl.col("text").str.to_lowercase().str.strip_chars().str.replace(_TIME, "")
    cells = pl.DataFrame({"text": distinct}).with_columns(bare=bare).filter(~pl.col("bare").is_in([*NOTHING, ""]))
    readings = cells.select("text", day_first=_date(day_first=True), month_first=_date(day_first=False))
    day_first, month_first = readings["day_first"], readings["month_first"]
    best = min(day_first, month_first, key=pl.Series.null_count)
    if strict and best.has_nulls():
        raise Misspelt(text.name, cells["text"].filter(best.is_null())[0], "is not a date. Write it as YYYY-MM-DD")
    if day_first.null_count() == month_first.null_count() and not day_first.equals(month_first):
        spans = readings.select(pl.col(pl.Date).max() - pl.col(pl.Date).min()).row(0)
        if not brazilian or spans[0] > spans[1]:
            value = cells["text"].filter(day_first.ne_missing(month_first))[0]
            raise Misspelt(text.name, value, "could have the day or the month first. Write it as YYYY-MM-DD")
    return text.replace_strict(cells["text"], best, default=None, return_dtype=pl.Date).cast(pl.Date)


def _date(*, day_first: bool) -> pl.Expr:
    """Column `bare` as a date, with this order wherever the spelling leaves it open."""
    text = pl.col("bare").str.replace(r"\.0+$", "").str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3")
    serial = text.str.extract(r"^([3-6]\d{4})$").cast(pl.Int32)
    parts = text.str.replace_all(" de ", " ").str.extract_groups(r"^(\w+)\W+(\w+)\W+(\d+)$").struct
    first, second, third = parts[0], parts[1], parts[2]
    year_first = first.str.contains(r"^\d{4}$")
    month_leads = ~year_first & (first.str.contains(r"^\D") | (second.str.contains(r"^\d") & (not day_first)))
    names = {name: number for number, group in enumerate(_MONTHS.split(), 1) for name in group.split("|")}
    month = pl.when(month_leads).then(first).otherwise(second)
    month = pl.coalesce(month.cast(pl.Int32, strict=False), month.str.head(3).replace_strict(names, default=None))
    day = pl.when(year_first).then(third).when(month_leads).then(second).otherwise(first)
    year = pl.when(year_first).then(first).otherwise(third).cast(pl.Int32, strict=False)
    year = pl.when(year < 70).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year)
    written = pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False)
    counted = pl.lit(_SPREADSHEET_EPOCH) + pl.duration(days=serial)
    return pl.coalesce(counted, pl.when(year.is_between(1900, 2099)).then(written))


def numbers(text: pl.DataFrame, *, strict: bool = True) -> pl.DataFrame:
    """A currency or percent sign is dropped, and the number stays as written."""
    plain = text.select(pl.all().cast(pl.Float64, strict=False))
    if plain.null_count().equals(text.null_count()) and all(column.is_finite().all() for column in plain):
        # One such cell near the top spares a large file the slow way.
        proof = text.head(1000).select(pl.any_horizontal(~pl.all().str.contains(_WITH_COMMA)).any())
        if proof.item():
            return plain
    bare = text.select(_bare(pl.all()))
    with_point = bare.select(_number(pl.all(), _WITH_POINT, ",", "."))
    with_comma = bare.select(_number(pl.all(), _WITH_COMMA, ".", ","))
    point_misses, comma_misses = (sum(reading.null_count().row(0)) for reading in (with_point, with_comma))
    best = with_comma if comma_misses < point_misses else with_point
    for name in text.columns:
        filled = bare[name].is_not_null()
        percent = text[name].str.ends_with("%")
        checks = {
            "is not a number written like the others": strict & filled & best[name].is_null(),
            "has a percent sign, and other cells have none": percent & (best[name] != 0).filter(~percent).any(),
        }
        if comma_misses == point_misses:
            cause = "could have a decimal mark or a thousands separator. Write it without the latter, or add a decimal"
            checks[cause] = with_point[name].ne_missing(with_comma[name])
        for cause, faulty in checks.items():
            if faulty.any():
                raise Misspelt(name, text[name].filter(faulty)[0], cause)
    return best


def share_of_numbers(text: pl.Series) -> float:
    cells = pl.select(_bare(pl.lit(text))).to_series().drop_nulls()
    return float(cells.str.contains(f"{_WITH_POINT}|{_WITH_COMMA}").sum()) / max(len(cells), 1)


def _bare(text: pl.Expr) -> pl.Expr:
    text = text.str.to_lowercase().str.replace(r"(r|us)?\$|%$", "").str.strip_chars().str.replace("\u2212", "-")
    text = text.str.replace(r"^\((.*)\)$", "-$1").str.replace(r"^([+-])\s+", "$1")
    return text.str.replace_all(r"[\s'\u2019](\d{3})", "$1").replace(NOTHING, None)


def _number(text: pl.Expr, pattern: str, thousands: str, decimal: str) -> pl.Expr:
    digits = text.str.replace_all(thousands, "", literal=True).str.replace(decimal, ".", literal=True)
    value = digits.cast(pl.Float64, strict=False)
    return pl.when(text.str.contains(pattern) & value.is_finite()).then(value)


def cnpj(text: pl.Expr) -> pl.Expr:
    """The 14 characters, with the leading zeros that a spreadsheet drops; null for anything else."""
    bare = text.str.to_uppercase().str.replace(r"^(\d+)[.,]0$", "$1").str.replace_all(r"""[\s./'"=-]""", "")
    padded = pl.when(bare.str.contains(r"^[0-9]{7,13}$")).then(bare.str.zfill(14)).otherwise(bare)
    return padded.str.extract(r"^([0-9A-Z]{12}[0-9]{2})$")
