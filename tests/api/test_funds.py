import csv
import io
from datetime import date
from urllib.parse import quote

import numpy as np
import pytest

from fundpick.quant.vocabulary import INDICATORS


@pytest.fixture(scope="module")
def fund(served):
    """One that is eligible, and has filed from the market's first day."""
    return served.get("/funds?q=script").json()["items"][0]


def found(served, **query):
    return [item["id"] for item in served.get("/funds", params=query).json()["items"]]


def test_search_ignores_case_accents_and_the_cnpjs_mask(served, fund):
    for text in [
        "SCRÍPT alert",
        "gestao script",
        fund["id"],
        fund["cnpj"],
        fund["cnpj"][:10].lower(),
        f"CNPJ: {fund['cnpj']}",
    ]:
        assert found(served, q=text) == [fund["id"]]
    for text in ["%", "_", "'; DROP TABLE funds; --"]:
        assert found(served, q=text) == []


def test_a_masked_cnpj_works_in_a_path(served, fund):
    for spelling in [fund["cnpj"], quote(fund["cnpj"], safe=""), fund["id"].lower()]:
        assert served.get(f"/funds/{spelling}").json()["id"] == fund["id"]
        assert served.get(f"/funds/{spelling}/quotes?limit=1").json()["items"][0]["date"] == "2020-10-01"
    assert served.get("/funds/00000000000000/quotes").status_code == 404
    assert served.get("/funds/123").status_code == 422


def test_the_screener_filters_sorts_and_pages(served):
    eligible = served.get("/funds?eligible=true").json()["items"]
    kept = [item for item in eligible if item["indicators"]["beta_12m"] > 0.9 and item["indicators"]["sharpe_3m"] <= 9]
    expected = [item["id"] for item in sorted(kept, key=lambda item: -item["indicators"]["return_6m"])]

    assert 4 < len(expected) < len(eligible)
    assert found(served, where="beta_12m>0.9,sharpe_3m<=9", sort="-return_6m") == expected
    assert found(served, where=["beta_12m>0.9", "sharpe_3m<=9"], sort="-return_6m", limit=2, offset=1) == expected[1:3]


def test_indicators_and_eligibility_agree_with_the_stored_universe(served):
    for item in served.get("/funds?as_of=2024-06-28").json()["items"]:
        reply = served.get(f"/funds/{item['id']}/indicators?as_of=2024-06-30")
        if reply.status_code == 404:  # not born yet
            assert not item["eligible"]
            continue
        answer = reply.json()
        assert (answer["as_of"], answer["eligible"] and answer["group"] == "equity") == ("2024-06-28", item["eligible"])
        if item["eligible"]:
            assert answer["indicators"] == pytest.approx(item["indicators"], abs=1e-10)


def test_a_window_longer_than_the_history_has_no_indicators(served, fund):
    answer = served.get(f"/funds/{fund['id']}/indicators?as_of=2021-06-01").json()
    assert answer["ineligible_because"] == ["history_too_short"]
    assert [name for name in INDICATORS if answer["indicators"][name] is None] == INDICATORS[18:]


def test_quotes_show_what_was_set_aside_and_compound_to_the_truth(served, simulation):
    market, notes = simulation.market, set()
    for column, fund in enumerate(market.funds):
        days = served.get(f"/funds/{fund}/quotes").json()["items"]
        assert len({day["date"] for day in days}) == len(days)
        assert np.prod([1 + (day["daily_return"] or 0) for day in days]) == pytest.approx(market.levels[-1, column])
        noted = served.get(f"/funds/{fund}/quotes?noted=true").json()["items"]
        assert noted == [day for day in days if day["note"] or day["other_rows"]]
        notes |= {row["note"] for day in days for row in [day, *day["other_rows"]]}
    assert notes >= {"invalid_quota", "duplicate", "split", "misplaced_decimal", "other_subclass", "line_continued"}


def test_returns_by_period_and_drawdown_are_the_true_ones(served, simulation, fund):
    market = simulation.market
    levels = market.levels[:, market.columns([fund["id"]])[0]]
    start, end = market.row(date(2022, 12, 31)), market.row(date(2023, 12, 31))
    years = served.get(f"/funds/{fund['id']}/returns?by=year").json()["items"]
    months = served.get(f"/funds/{fund['id']}/returns").json()["items"]
    curve = served.get(f"/funds/{fund['id']}/drawdown?start=2022-12-30&end=2023-12-31").json()

    assert [year["period"] for year in years if year["partial"]] == ["2020", "2025"]
    assert [month["period"] for month in months if month["partial"]] == ["2020-10", "2025-01"]
    for measured in (years[3], curve["items"][-1]):
        assert measured["fund"] == pytest.approx(levels[end] / levels[start] - 1)
        assert measured["cdi"] == pytest.approx(np.prod(1 + market.cdi[start + 1 : end + 1]) - 1)
    year = levels[start : end + 1]
    assert curve["max_drawdown"] == pytest.approx((year / np.maximum.accumulate(year)).min() - 1)
    assert served.get(f"/funds/{fund['id']}/drawdown?end=2001-01-01").json()["items"] == []


def test_a_funds_predictions_are_those_served_on_each_day(served, fund):
    history = served.get(f"/funds/{fund['id']}/predictions?start=2024-09-01&end=2024-10-31").json()["items"]
    assert [(item["as_of"], item["version"]) for item in history] == [
        (day, "peer-3m-2024q3") for day in ("2024-09-30", "2024-10-31")
    ]
    listed = served.get("/predictions?as_of=2024-10-31").json()["items"]
    assert history[1]["score"] == next(item["score"] for item in listed if item["fund"]["id"] == fund["id"])


def test_benchmark_rates_are_fractions(served, simulation):
    (day,) = served.get("/benchmarks?start=2024-03-01&end=2024-03-01").json()["items"]
    assert day["cdi"] == pytest.approx(simulation.market.cdi[simulation.market.row(date(2024, 3, 1))])
    assert served.get("/benchmarks?start=2024-03-02&end=2024-03-01").status_code == 404


def test_a_formula_stays_text_in_csv_and_a_negative_number_stays_a_number(served):
    rows = list(
        csv.DictReader(io.StringIO(served.get("/funds?format=csv&sort=return_12m").content.decode("utf-8-sig")))
    )
    managers = {row["manager"] for row in rows}

    assert "'=1+1" in managers and "=1+1" not in managers
    assert min(float(row["indicators.information_ratio_12m"] or 0) for row in rows) < 0
