"""Reads the CDI and Selic from BCB, the Ibovespa from B3, and any of them from a user's file."""

import base64
import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache
from itertools import islice
from typing import Any

import polars as pl

from fundpick.errors import RefusedFile
from fundpick.quant.market.calendar import is_business_day
from fundpick.sources.download import ATTEMPTS, SourceClient, SourceReply
from fundpick.sources.limits import check_not_a_page, check_size
from fundpick.sources.tables import Table
from fundpick.sources.user_files import decode, read_user_file

SERIES = {"cdi": 12, "selic": 11}
IBOVESPA = "ibovespa"
YEARS_AT_A_TIME = 5  # BCB refuses over ten years, and is slow near that.
PUBLICATION_LAG = timedelta(10)  # By then a source has published a day's value.
MAX_BYTES = 5 * 10**6  # Forty years of one series take 0.4 MB.
SCHEMA = pl.Schema({"name": pl.String, "day": pl.Date, "value": pl.Float64})

_DAY = ("date", "data", "day", "dia", "datetime")
_VALUE = ("value", "valor", "close", "fechamento", "último", "taxa", "rate")
_SIGNS = {"cdi": r"cdi(?![a-z])|sgs\W?12(?!\d)", "selic": r"selic|sgs\W?11(?!\d)", IBOVESPA: r"ibov|bvsp"}
# Since 2000 the rates have kept between 0.007 and 0.094. A yearly or monthly rate, or a fraction, falls outside.
_RATE = (0.002, 0.1, "a rate in percent a day, such as 0.043739")
PLAUSIBLE = {"cdi": _RATE, "selic": _RATE, IBOVESPA: (1_000, 5_000_000, "a close in points, such as 128481.02")}


@dataclass(frozen=True)
class BenchmarkFile:
    values: pl.DataFrame  # Its columns are those of SCHEMA.
    set_aside: Counter[str]


def fetch_benchmark(source: SourceClient, name: str, days: list[date], today: date) -> pl.DataFrame:
    """Fetch a benchmark for at least these days, which must be sorted."""
    return _fetch_ibovespa(source, days, today) if name == IBOVESPA else _fetch_rates(source, name, days, today)


def _fetch_rates(source: SourceClient, name: str, days: list[date], today: date) -> pl.DataFrame:
    parts = [SCHEMA.to_frame()]
    while days:
        window = [day for day in days if (day - days[0]).days < 365 * YEARS_AT_A_TIME]
        query = f"formato=json&dataInicial={window[0]:%d/%m/%Y}&dataFinal={window[-1]:%d/%m/%Y}"
        path = f"dados/serie/bcdata.sgs.{SERIES[name]}/dados?{query}"
        parts.append(_fetch(source, name, path, expect_values=today - window[0] > PUBLICATION_LAG))
        days = days[len(window) :]
    return pl.concat(parts)


def _fetch_ibovespa(source: SourceClient, days: list[date], today: date) -> pl.DataFrame:
    """Fetch the closes of every year that has one of these days."""
    parts = [SCHEMA.to_frame()]
    for year in sorted({day.year for day in days}):
        asked = json.dumps({"index": "IBOV", "language": "pt-br", "year": str(year)}, separators=(",", ":"))
        path = f"indexStatisticsProxy/IndexCall/GetPortfolioDay/{base64.b64encode(asked.encode()).decode()}"
        parts.append(_fetch(source, IBOVESPA, path, year, expect_values=today - date(year, 1, 1) > PUBLICATION_LAG))
    return pl.concat(parts)


def _fetch(source: SourceClient, name: str, path: str, year: int | None = None, *, expect_values: bool) -> pl.DataFrame:
    """Ask again after an empty answer for the past, which a source gives now and then by mistake."""
    read = cache(lambda reply: _from_reply(name, reply, year))  # The reply that passes the check is read only once.
    for _ in range(ATTEMPTS if expect_values else 1):
        values: pl.DataFrame = read(source.get(name, path, read))
        if not values.is_empty():
            break
    return values


def _from_reply(name: str, reply: SourceReply, year: int | None = None) -> pl.DataFrame:
    if b"Value(s) not found" in reply.body:  # BCB sends this with status 404 or 200.
        return SCHEMA.to_frame()
    if reply.status == 404:
        raise RefusedFile(name, "the source answered 404 Not Found")
    check_not_a_page(name, reply.body)
    check_size(name, len(reply.body), MAX_BYTES)
    table = _from_json(name, reply.body)
    table = _from_grid(table, year) if year else table
    if table.rows.is_empty():
        return SCHEMA.to_frame()
    values = _series(table, name, table.need(*_VALUE)).drop_nulls()
    if name == IBOVESPA:
        values = values.filter(pl.col("value") != 0)  # A zero stands for a day with no session.
    least, most, expected = PLAUSIBLE[name]
    for _, day, value in values.filter(~pl.col("value").is_between(least, most)).head(1).iter_rows():
        raise RefusedFile(name, f"the source gave {value:g} for {day}, which is not {expected}")
    return values


def is_json(data: bytes) -> bool:
    return re.match(rb"(\xef\xbb\xbf|\xff\xfe)?[\s\0]*[\[{]", data) is not None


def read_benchmark_file(name: str, body: bytes, today: date) -> BenchmarkFile:
    """Read a table of dates and values, or a saved reply from BCB or B3."""
    check_size(name, len(body), MAX_BYTES)
    table = _from_json(name, body) if is_json(body) else read_user_file(name, body, [*_DAY, *_VALUE])
    if table.rows.is_empty():
        raise RefusedFile(name, "it holds no rows")
    if table.rows.width >= 13 and table.find("jan", "rateValue1"):
        years = re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", f"{table.title} {name}")
        if not years:
            raise RefusedFile(name, "B3's grid does not say its year. Put it in the name, as in ibov_2024.json")
        table = _from_grid(table, int(years[0]))
    if not table.find(*_DAY):
        raise RefusedFile(name, "it is not a CVM file, nor a benchmark with a header such as date,value")
    day = table.rows[table.need(*_DAY)]
    table = table.filter(day.str.contains(r"\d").fill_null(True))  # BCB's site ends a table with its source.

    parts = []
    for benchmark, column in _benchmark_columns(table).items():
        series = _series(table, benchmark, column)
        least, most, expected = PLAUSIBLE[benchmark]
        if (odd := table.rows[column].filter(~series["value"].is_between(least, most))).len():
            raise table.fault(column, odd[0], f"is not {expected}")
        parts.append(series)
    rows = pl.concat(parts)
    reasons = {
        "no_value": pl.col("value").is_null(),
        "outside_the_period": pl.col("day") > today,
        "not_a_business_day": pl.lit(pl.Series(~is_business_day(rows["day"].to_numpy()))),
        "duplicate": ~pl.struct("name", "day", "value").is_first_distinct(),
    }
    why = rows.select(pl.coalesce(pl.when(test).then(pl.lit(reason)) for reason, test in reasons.items())).to_series()
    return BenchmarkFile(rows.filter(why.is_null()), Counter(why.drop_nulls()))


def _benchmark_columns(table: Table) -> dict[str, str]:
    """Tell which column holds which benchmark, going by the header, or else by the title or the file's name."""

    def named(text: str) -> list[str]:
        return [benchmark for benchmark, sign in _SIGNS.items() if re.search(sign, text.lower().replace("_", " "))]

    others = [column for column in table.rows if column.name != table.need(*_DAY) and column.count()]
    by_header = [(named(column.name)[0], column.name) for column in others if len(named(column.name)) == 1]
    if by_header and len(dict(by_header)) == len(by_header):
        return dict(by_header)
    benchmarks = named(table.title) or named(table.name.partition(", sheet ")[0].rpartition(", ")[2])
    benchmarks = benchmarks or named(table.name.partition(", sheet ")[2])
    if len(benchmarks) != 1:
        raise RefusedFile(table.name, "it does not say which benchmark it is. Name it cdi, selic or ibovespa")
    return {benchmarks[0]: others[0].name if len(others) == 1 else table.need(*_VALUE)}


def _series(table: Table, benchmark: str, column: str) -> pl.DataFrame:
    day = table.need(*_DAY)
    rows = table.numbers([column]).select(name=pl.lit(benchmark), day=table.dates(day), value=pl.first())
    faults = {
        "is not a date": pl.col("day").is_null(),
        "appears twice, with different values": pl.col("value").drop_nulls().n_unique().over("day") > 1,
    }
    for cause, test in faults.items():
        if (faulty := table.rows[day].filter(rows.select(test).to_series())).len():
            raise table.fault(day, faulty[0], cause)
    return rows


def _from_json(name: str, data: bytes) -> Table:
    try:
        document: Any = json.loads(decode(name, data))
    except ValueError, RecursionError:
        raise RefusedFile(name, "it is cut short, or is not JSON") from None
    records = (document["results"] or []) if isinstance(document, dict) and "results" in document else document
    if not (isinstance(records, list) and all(isinstance(record, dict) for record in records)):
        raise RefusedFile(name, f"it is an error reply, not a series: {json.dumps(document, ensure_ascii=False)[:200]}")
    keys = dict.fromkeys(key for record in records[:31] for key in islice(record, 50))
    cells = {key: [None if record.get(key) is None else str(record[key]) for record in records] for key in keys}
    rows = pl.DataFrame(cells, schema=dict.fromkeys(keys, pl.String))
    table = Table(name, rows, pl.int_range(1, rows.height + 1, eager=True))
    return table.tidy() if keys else table


def _from_grid(table: Table, year: int) -> Table:
    """Turn B3's grid, which has a row per day of the month and a column per month, into a row per date."""
    if table.rows.is_empty():
        return table
    day = table.need("day", "dia")
    table = table.filter(table.rows[day].str.contains(r"^\d\d?$").fill_null(False))  # This drops the extremes.
    names = "jan fev mar abr mai jun jul ago set out nov dez", "jan feb mar apr may jun jul aug sep oct nov dec"
    columns = [
        table.need(f"rateValue{month}", *words)
        for month, words in enumerate(zip(*map(str.split, names), strict=True), 1)
    ]
    rows = pl.concat(
        table.rows.select(date=f"{year}-{month}-" + pl.col(day), value=column)
        for month, column in enumerate(columns, 1)
    )
    return replace(table, rows=rows, lines=pl.concat([table.lines] * 12)).filter(rows["value"].is_not_null())
