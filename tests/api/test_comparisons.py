import numpy as np
import pytest


@pytest.fixture(scope="module")
def ranked(served):
    return [item["fund"]["id"] for item in served.get("/predictions").json()["items"]]


def levels(served, fund):
    quotes = [quote for quote in served.get(f"/funds/{fund}/quotes").json()["items"] if quote["valid"]]
    return dict(
        zip(
            (quote["date"] for quote in quotes),
            np.cumprod([1 + (quote["daily_return"] or 0) for quote in quotes]),
            strict=True,
        )
    )


def test_every_figure_comes_from_the_days_that_the_funds_share(served, ranked):
    quoted = {fund: sum(day >= "2023" for day in levels(served, fund)) for fund in ranked}
    funds = sorted(ranked, key=quoted.get)[:10]  # These have the most days missing.
    answer = served.get("/comparisons", params={"funds": funds, "start": "2023-01-01"}).json()
    own = [levels(served, fund) for fund in funds]
    days = sorted(day for day in set.intersection(*map(set, own)) if day >= answer["start"])
    values = np.array([[each[day] for each in own] for day in days])
    returns = values[1:] / values[:-1] - 1
    rates = [
        day["cdi"] for day in served.get("/benchmarks", params={"start": days[0], "end": days[-1]}).json()["items"][1:]
    ]

    assert answer["curves"]["dates"] == days
    assert len(returns) < len(rates)
    assert answer["messages"][-1]["values"] == {"days": len(rates) - len(returns)}
    assert answer["cdi"]["total_return"] == pytest.approx(np.prod(np.add(rates, 1)) - 1)
    expected = {
        "total_return": values[-1] / values[0] - 1,
        "annual_return": (values[-1] / values[0]) ** (252 / len(rates)) - 1,
        "volatility": returns.std(axis=0, ddof=1) * (252 * len(returns) / len(rates)) ** 0.5,
        "max_drawdown": (values / np.maximum.accumulate(values)).min(axis=0) - 1,
        "rank": [ranked.index(fund) + 1 for fund in funds],
    }
    for name, figures in expected.items():
        assert [each[name] for each in answer["funds"]] == pytest.approx(figures), name
    assert np.array(answer["correlations"]) == pytest.approx(np.corrcoef(returns.T))
    for fund, total in zip(funds, expected["total_return"], strict=True):
        assert np.prod([1 + period["funds"][fund] for period in answer["periods"]]) - 1 == pytest.approx(total)
        assert answer["curves"]["funds"][fund][-1] == pytest.approx(total, abs=1e-8)


def test_a_fund_that_stopped_ends_the_comparison_and_is_named(served, ranked):
    closed = next(fund for fund in served.get("/funds").json()["items"] if fund["status"] == "cancelled")
    last = served.get(f"/funds/{closed['id']}").json()["last_quote"]
    steady = served.get("/funds?q=script").json()["items"][0]["id"]
    answer = served.get("/comparisons", params={"funds": [steady, closed["id"]]}).json()
    assert (answer["end"], answer["funds"][1]["rank"]) == (last, None)
    assert {"fund": closed["short_name"], "last": last} in [message["values"] for message in answer["messages"]]

    reply = served.get("/comparisons", params={"funds": [steady, closed["id"]], "start": "2025-01-10"})
    assert (reply.status_code, last in reply.json()["detail"]) == (404, True)


def test_a_past_end_takes_that_days_ranks_and_a_short_span_is_not_annualised(served, ranked):
    answer = served.get(f"/comparisons?funds={ranked[0]}&start=2024-06-28&end=2024-10-15&by=month").json()
    assert (answer["ranking"]["as_of"], answer["funds"][0]["annual_return"]) == ("2024-09-30", None)
    assert [period["period"] for period in answer["periods"]] == ["2024-07", "2024-08", "2024-09", "2024-10"]


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("", 422),
        ("funds={fund},{fund}", 422),
        ("funds={eleven}", 422),
        ("funds=00000000000000", 404),
        ("funds={fund}&start=2024-02-01&end=2024-01-01", 404),
        ("funds={fund}&start=9999-12-31", 404),
        ("funds={fund}&end=0001-01-01", 404),
    ],
)
def test_a_comparison_that_cannot_be_made_is_refused(served, ranked, query, status):
    assert (
        served.get("/comparisons?" + query.format(fund=ranked[0], eleven=",".join(ranked[:11]))).status_code == status
    )


def test_a_calendar_year_is_the_one_on_the_funds_own_page(served, ranked):
    year = {"start": "2024-01-01", "end": "2024-12-31"}
    compared = served.get("/comparisons", params={"funds": ranked[0]} | year).json()
    own = served.get(f"/funds/{ranked[0]}/returns?by=year").json()["items"]
    (expected,) = (each["fund"] for each in own if each["period"] == "2024")
    assert (compared["start"], compared["funds"][0]["total_return"]) == ("2023-12-29", pytest.approx(expected))
    assert served.get(f"/funds/{ranked[0]}/drawdown", params=year).json()["items"][-1]["fund"] == pytest.approx(
        expected
    )
