"""Well-formed data that cannot be true is refused by name, from a download and from a user's file alike."""

from datetime import date

import polars as pl
import pytest

from fundpick.quant.market.calendar import business_days, month_end
from tests.pipeline.small_sources import QUOTE_HEADER, month_of_quotes, small_sources, text

JANUARY, FEBRUARY, MARCH = (date(2024, month, 1) for month in (1, 2, 3))
FUNDS = [f"{number:08}000100" for number in range(1, 21)]


@pytest.fixture
def sources(new_settings, tmp_path):
    with small_sources(new_settings, tmp_path / "served") as sources:
        yield sources


def rescale(path, factor, since=date.min):
    values = pl.read_csv(path, try_parse_dates=True)
    scale = pl.when(pl.col("date") >= since).then(factor).otherwise(1)
    values.with_columns(value=pl.col("value") * scale).write_csv(path)


@pytest.mark.parametrize(
    ("name", "factor", "since", "cause"),
    [
        ("ibovespa", 1 / 1000, date.min, "is not a close in points"),
        ("ibovespa", -1, MARCH, "is not a close in points"),
        ("ibovespa", 1 / 10, MARCH, "ibovespa cannot go from 128481 on 2024-02-29 to 12848.1 on 2024-03-01"),
        ("cdi", 266, date.min, "is not a rate in percent a day"),
        ("selic", 1 / 100, MARCH, "is not a rate in percent a day"),
    ],
)
def test_a_benchmark_in_another_unit_is_refused_and_the_stored_one_stays(sources, name, factor, since, cause):
    sources.ingest()
    before, path = sources.data(), sources.server.folder / "series" / f"{name}.csv"
    rescale(path, factor, since)
    for [error] in (sources.ingest().errors, sources.load(path).errors):
        assert error.startswith(name) and cause in error
    assert sources.data() == before


def test_a_file_must_join_the_stored_series_or_replace_all_of_it(sources, tmp_path):
    sources.ingest()
    (tmp_path / "ibovespa.csv").write_text("date,value\n2024-03-28,12848.10\n")
    assert "replaces them all" in sources.load(tmp_path / "ibovespa.csv").errors[0]
    rescale(whole := sources.server.folder / "series" / "ibovespa.csv", 1 / 10)
    assert sources.load(whole).errors == []


def test_absurd_values_that_an_earlier_release_stored_are_fetched_again(sources):
    sources.ingest()
    before = sources.data()
    with sources.run.database.writing() as connection:
        connection.exec_driver_sql("UPDATE benchmarks SET value = value * 266 WHERE name = 'cdi'")
    assert sources.ingest().errors == [] and sources.data() == before


def rows(month, funds=FUNDS, since=date.min, **wrong):
    def row(fund, day):
        cells = {"quota": 2.5, "assets": 10**6, "holders": 300} | (wrong if day >= since else {})
        return "FI;{};;{};;{quota};{assets};0;0;{holders}".format(fund, day, **cells)

    return [row(fund, day) for fund in funds for day in business_days(month, month_end(month)).tolist()]


def put(sources, month, lines):
    return sources.put_quotes(month, [*month_of_quotes(month), *lines])


def test_quotes_of_another_size_are_refused_by_column_and_day(sources, tmp_path):
    for month in (JANUARY, FEBRUARY, MARCH):
        put(sources, month, rows(month))
    sources.ingest()
    before = sources.data()
    for cause, lines in {
        "on 2024-03-01, most funds' VL_QUOTA is 1e+03 times": rows(MARCH, quota=2500),
        "on 2024-03-28, most funds' VL_QUOTA is 0.01 times": rows(MARCH, since=date(2024, 3, 28), quota=0.025),
        "VL_PATRIM_LIQ is 0.001 times what it is in 2024-02": rows(MARCH, assets=1000),
        "NR_COTST is 0 times": rows(MARCH, holders=0),
        "lost their decimal point": rows(MARCH, quota=2_500_000_000_000),
        "VL_QUOTA is mostly zero or negative": rows(MARCH, quota=0),
    }.items():
        put(sources, MARCH, lines)
        (tmp_path / "mine.csv").write_bytes(text(QUOTE_HEADER, *lines))
        [downloaded], [loaded] = sources.ingest().errors, sources.load(tmp_path / "mine.csv").errors
        assert downloaded.startswith("inf_diario_fi_202403.zip") and loaded.startswith("mine.csv")
        assert cause in downloaded and cause in loaded
        assert sources.data() == before


def test_a_crash_a_few_splits_and_zeros_on_a_holiday_are_believed(sources):
    put(sources, JANUARY, rows(JANUARY))
    holiday = [f"FI;{fund};;2024-02-13;;0;0;0;0;0" for fund in FUNDS[:9]]
    put(sources, FEBRUARY, [*rows(FEBRUARY, FUNDS[:5], quota=2500), *rows(FEBRUARY, FUNDS[5:], quota=1.1), *holiday])
    assert sources.ingest().errors == []


def test_a_wrong_first_month_can_be_put_right(sources):
    put(sources, JANUARY, rows(JANUARY, quota=2500))
    put(sources, FEBRUARY, rows(FEBRUARY))
    assert "what it is in 2024-01" in sources.ingest().errors[0]
    put(sources, JANUARY, rows(JANUARY))
    assert sources.ingest().errors == [] == sources.holes()
