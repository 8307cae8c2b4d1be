"""A fund that falls silent for months, and one that stops for good."""

from datetime import date

import pytest

from fundpick.quant.market.calendar import business_days, month_end, months
from tests.pipeline.small_sources import BONDS, EQUITY, class_row, quote, small_sources
from tests.running import serving

SILENT, STOPPED = EQUITY, BONDS


def quota(fund, day):
    if fund == STOPPED:
        return 2 if day <= date(2023, 12, 15) else None
    return None if date(2023, 12, 11) < day < date(2024, 2, 20) else 1.1 if day.year == 2024 else 1


@pytest.fixture(scope="module")
def client(new_settings, tmp_path_factory):
    with small_sources(new_settings, tmp_path_factory.mktemp("served")) as sources:
        sources.put_classes([class_row(SILENT), class_row(STOPPED)])
        for month in months(date(2023, 10, 1), date(2024, 3, 1)):
            days = business_days(month, month_end(month)).tolist()
            filed = [(fund, day, quota(fund, day)) for fund in (SILENT, STOPPED) for day in days]
            sources.put_quotes(month, [quote(*row) for row in filed if row[2]])
        sources.ingest(history_start="2023-10")
        with sources.run.database.writing() as connection:
            connection.exec_driver_sql(
                "INSERT INTO universes (day, fund_count, fingerprint, \"group\") VALUES ('2024-03-28', 0, '', 'equity')"
            )
        with serving(sources.run.settings.model_copy(update={"history_start": "2023-10"})) as client:
            yield client


def test_silent_months_are_null_and_the_month_that_spans_them_says_so(client):
    december, january, february, march = client.get(f"/funds/{SILENT}/returns").json()["items"][2:]
    assert (december["end"], december["partial"], december["spans_gap"]) == ("2023-12-11", True, False)
    assert [january[name] for name in ("period", "fund", "cdi", "partial")] == ["2024-01", None, None, True]
    assert (february["start"], february["partial"], february["spans_gap"]) == ("2023-12-12", True, True)
    days = len(business_days(date(2023, 12, 12), date(2024, 2, 29)))
    assert [february["fund"], february["cdi"]] == pytest.approx([0.1, 1.0004**days - 1])
    assert (march["fund"], march["partial"]) == (0, False)


def test_a_curve_that_starts_in_the_silence_starts_at_the_next_quota(client):
    points = client.get(f"/funds/{SILENT}/drawdown?start=2024-01-15").json()["items"]
    assert (points[0]["date"], points[0]["cdi"], points[-1]["fund"]) == ("2024-02-20", 0, 0)


def test_a_stopped_fund_has_no_indicators_and_one_true_reason(client):
    answer = client.get(f"/funds/{STOPPED}/indicators").json()
    assert set(answer["indicators"].values()) == {None}
    assert answer["ineligible_because"] == ["no_valid_quota"]
    assert [message["detail"] for message in answer["messages"]] == [
        "The fund has filed no valid quota since 2023-12-15."
    ]


def test_an_indicator_needs_quotas_at_both_ends_and_risk_needs_them_between(client):
    def indicators(day):
        return client.get(f"/funds/{SILENT}/indicators?as_of={day}").json()["indicators"]

    assert indicators("2024-02-29")["return_1m"] is None
    assert (indicators("2024-02-29")["return_3m"], indicators("2024-02-29")["volatility_3m"]) == (
        pytest.approx(0.1),
        None,
    )
    assert (indicators("2024-03-28")["return_1m"], indicators("2024-03-28")["volatility_1m"]) == (0, 0)


def test_a_backtest_cannot_buy_a_fund_at_a_quota_from_before_its_silence(client):
    reply = client.get(f"/backtests/custom?funds={SILENT}&start=2024-02")
    assert (reply.status_code, "2024-03 to 2024-03" in reply.json()["detail"]) == (404, True)


def test_any_fund_carries_the_warnings_of_its_day(client):
    def warnings(**query):
        return client.get(f"/funds/{STOPPED}/indicators", params=query).json()["warnings"]

    assert [(each["kind"], each["values"]) for each in warnings()] == [("stopped_filing", {"since": "2023-12-15"})]
    assert warnings(as_of="2023-12-15") == []
