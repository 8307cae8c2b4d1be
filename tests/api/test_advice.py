import re
from datetime import date
from pathlib import Path

import numpy as np
import pytest
import structlog

from fundpick.answers.reviews import reader
from fundpick.texts import catalogue
from tests import advised_market as market
from tests.advised_market import CHEAP, DEAR, DIVIDED, OTHER, QUALIFIED, advised_market
from tests.running import command, serving, sql

MANUAL = Path(__file__).parents[2] / "docs" / "advice.md"


@pytest.fixture(scope="module")
def advised(new_settings):
    with advised_market(new_settings) as run:
        yield run.settings


@pytest.fixture(scope="module")
def client(advised):
    with serving(advised, date(2024, 7, 1)) as client:
        yield client


def alternatives(client, fund=DEAR, **query):
    return client.get(f"/funds/{fund}/alternatives", params=query).raise_for_status().json()


def offered(client, fund=DEAR, **query):
    return [(item["fund"]["id"], item["fund"]["subclass_id"]) for item in alternatives(client, fund, **query)["items"]]


def holding(fund=DEAR, amount=50_000, bought="2022-03-15", **more):
    return {"fund": fund, "amount": amount, "bought": bought, **more}


def review(client, *holdings, **options):
    return client.post("/reviews", json={"holdings": holdings, **options}).raise_for_status().json()


def test_only_twins_that_the_public_can_buy_are_offered_cheapest_first(client):
    answer = alternatives(client, "11.222.333/0001-81")
    assert offered(client) == [(CHEAP, None), (DIVIDED, "B")]
    assert [item["yearly_saving"] for item in answer["items"]] == pytest.approx([0.015, 0.01])
    assert answer["items"][0]["terms"]["minimum_investment"] == 5000
    assert answer["excluded"] == {"audience": 1}


def test_alternatives_heed_the_audience_and_the_filters(client):
    first = alternatives(client, audience="qualified")["items"][0]
    assert (first["fund"]["id"], first["depends_on_market"]) == (QUALIFIED, True)
    assert first["messages"][0]["code"] == "twins.performance_fee"
    assert offered(client, exclude_funds=CHEAP) == [(DIVIDED, "B")]
    assert offered(client, min_net_assets=5e7) == [(DIVIDED, "B")]
    assert alternatives(client, funds=OTHER)["messages"][0]["code"] == "twins.all_excluded"


def test_a_twin_is_offered_until_it_stops_filing(client):
    assert offered(client, as_of="2024-06-10")[0] == (market.STOPPED, None)
    later = alternatives(client, as_of="2024-06-20")
    assert (later["measured_on"], later["excluded"]["stopped"]) == ("2024-05-31", 1)


def test_each_subclass_has_its_own_twins(client):
    assert offered(client, DIVIDED) == offered(client, DIVIDED, subclass="a") == [(CHEAP, None), (DIVIDED, "B")]
    assert offered(client, DIVIDED, subclass="B") == [(CHEAP, None)]
    assert client.get(f"/funds/{DIVIDED}/alternatives?subclass=C").status_code == 404


def test_an_empty_answer_says_why(client):
    assert alternatives(client, OTHER)["messages"][0]["code"] == "twins.none"
    assert alternatives(client, market.ABSORBING)["messages"][0]["code"] == "twins.not_compared"
    for path in ("99999999000199/alternatives", f"{DEAR}/alternatives?as_of=0001-01-01"):
        assert client.get(f"/funds/{path}").status_code == 404


def test_the_worked_review_in_the_manual_is_right_to_the_cent(client):
    section = MANUAL.read_text().partition("## A worked review")[2].partition("\n## ")[0]
    holdings = client.post("/holdings", content=re.search("```csv\n(.*?)```", section, re.S)[1]).json()
    answer = client.post("/reviews", json=holdings).json()
    stated = re.findall(r"^\| `([\w.\[\]]+)` \|.*\| (\S+) \|$", section, re.M)
    assert len(stated) > 15
    for path, value in stated:
        found = answer
        for step in re.findall(r"\w+", path):
            found = found[int(step) if step.isdigit() else step]
        assert (f"{found:,.2f}" if isinstance(found, float) else str(found)) == value, path


def test_a_holding_that_cannot_be_reviewed_is_explained_and_the_rest_still_are(client):
    cases = {
        "unknown_fund": holding("99999999000199"),
        "unknown_subclass": holding(subclass="X"),
        "kind_not_served": holding(market.RECEIVABLES),
        "stopped": holding(market.STOPPED),
        "winding_up": holding(market.LIQUIDATING),
        "closed_end": holding(market.CLOSED),
        "line_changed": holding(market.ABSORBING),
        "bought_earlier": holding(bought="0001-01-01"),
        "bought_later": holding(bought="9999-12-31"),
        "no_ranking": holding(OTHER),
        "switch_to_twin": holding(),
    }
    answer = review(client, *cases.values())
    found = dict(zip(cases, answer["holdings"], strict=True))
    assert [each["reason_code"] for each in found.values()] == [f"review.{code}" for code in cases]
    assert [each["action"] for each in found.values()] == ["check"] * 10 + ["switch"]
    assert found["bought_earlier"]["messages"] == []
    assert (found["stopped"]["valued_on"], found["stopped"]["cash_date"]) == ("2024-06-07", None)
    assert (found["bought_earlier"]["value"], found["kind_not_served"]["tax_due"]) == (None, None)
    assert (answer["portfolio"]["holdings"], answer["portfolio"]["left_out"]) == (5, 6)
    assert (answer["portfolio"]["tax_unknown"], answer["messages"][1]["code"]) == (3, "review.tax_left_out")
    assert "review.partly_valued" in [message["code"] for message in found["switch_to_twin"]["messages"]]


def test_fgts_money_is_never_sent_to_an_ordinary_fund(client):
    (held,) = review(client, holding(market.FGTS))["holdings"]
    assert (held["action"], held["reason_code"], held["alternative"]) == ("check", "review.reserved", None)


def test_a_split_loses_only_its_own_days_return_and_copies_are_one_bet(client):
    answer = review(client, *(holding(fund, bought="2023-01-02") for fund in (OTHER, market.SPLIT, DEAR)))
    other, split, _ = answer["holdings"]
    assert other["value"] == 45_000
    day = np.searchsorted(market.DAYS, np.datetime64("2023-06-01"))
    assert split["value"] == round(45_000 * market.ELSEWHERE[day - 1] / market.ELSEWHERE[day], 2)
    assert [each["messages"][0]["code"] == "review.split" for each in (other, split)] == [False, True]
    (bet,) = answer["portfolio"]["same_bets"]
    assert [fund["id"] for fund in bet["funds"]] == [OTHER, market.SPLIT]


def test_a_fund_whose_newest_quota_is_in_doubt_gets_no_advice_on_its_old_one(client):
    def reviewed(day):
        return review(client, holding(market.JUMPING), as_of=day)["holdings"][0]

    jumped = reviewed("2024-03-05")
    assert (jumped["reason_code"], jumped["valued_on"]) == ("review.quota_in_doubt", "2024-03-04")
    assert (jumped["action"], jumped["tax_due"]) == ("check", None)
    assert reviewed("2024-03-06")["reason_code"] == "review.no_ranking"


def test_the_portfolio_is_measured_with_the_same_cash_flows(client):
    portfolio = review(client, holding(), holding(amount=1000, bought="2023-11-03"))["portfolio"]
    assert portfolio["ibovespa_value"] == portfolio["value"] == 60_960
    assert portfolio["volatility"] == pytest.approx(
        (market.PORTFOLIO[-252:] / market.PORTFOLIO[-253:-1]).std(ddof=1) * 252**0.5
    )


def test_a_review_of_a_past_day_uses_that_days_quota(client):
    answer = review(client, holding(), as_of="2023-11-05")
    assert (answer["as_of"], answer["requested_on"]) == ("2023-11-03", "2023-11-06")
    assert (answer["holdings"][0]["value"], answer["records"][0]["cases"]) == (62_500, 0)


def test_a_twin_whose_minimum_is_out_of_reach_gives_way_to_the_next(client):
    switch = review(client, holding(amount=1000))["holdings"][0]["alternative"]
    assert (switch["fund"]["id"], switch["fund"]["subclass_id"]) == (DIVIDED, "B")


def test_a_subclass_is_valued_on_its_own_quotas(client):
    usual, named = review(client, holding(DIVIDED), holding(DIVIDED, subclass="B"))["holdings"]
    years = (len(market.DAYS) - 1 - np.searchsorted(market.DAYS, np.datetime64("2022-03-15"))) / 252
    assert [usual["value"], named["value"]] == [round(60_000 * rate**years, 2) for rate in (1.001, 1.01)]
    assert "review.subclass_assumed" in [message["code"] for message in usual["messages"]]


@pytest.mark.parametrize(
    "body",
    [
        {"holdings": []},
        {"holdings": [holding()] * 2001},
        {"holdings": [{"fund": DEAR, "amount": 1}]},
        {"holdings": [holding(value=1, valued_on="2022-03-14")]},
        {"holdings": [holding(amount=0)]},
        {"holdings": [holding(amount="50.000")]},
        {"holdings": [holding(bought=1647302400)]},
        {"holdings": [holding()], "exclude_funds": [1]},
        {"holdings": [holding()], "misspelt": 1},
    ],
)
def test_a_faulty_review_is_refused(client, body):
    assert client.post("/reviews", json=body).status_code == 422


def test_holdings_are_not_stored_cached_or_logged_even_when_a_review_breaks(advised, monkeypatch):
    def rows():
        tables = sql(advised, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return sql(advised, " UNION ALL ".join(f"SELECT count(*) FROM {name}" for (name,) in tables))

    body, before = {"holdings": [holding(amount=31415.92)]}, rows()
    with structlog.testing.capture_logs([structlog.processors.format_exc_info]) as logs, serving(advised) as client:
        assert client.post("/reviews", json=body).headers["cache-control"] == "no-store"
        monkeypatch.setattr(reader, "gather", lambda quotes, funds, holdings, *days: {}[str(holdings)])
        assert client.post("/reviews", json=body).status_code == 500
    assert "KeyError" in str(logs)
    assert not re.search(f"{DEAR}|31415", str(logs))
    assert rows() == before


@pytest.mark.parametrize(("language", "value"), [("pt", "R$\xa060.000,00"), ("en", "R$60,000.00")])
def test_the_handout_stands_alone_in_either_language(client, language, value):
    body = {"holdings": [holding(), holding(OTHER), holding("99999999000199")]}
    page = client.post(f"/reviews?format=html&language={language}", json=body).text
    assert value in page
    assert catalogue()["review.not_advice"][language] in page
    assert "&lt;script&gt;" in page
    assert not re.search("<script|src=|href=|url\\(", page)


def test_the_command_reviews_a_file_and_writes_the_handout(advised, tmp_path):
    (file := tmp_path / "client.csv").write_text(f"CNPJ;Valor;Data\n{DEAR};R$ 50.000,00;15/03/2022\n")
    ended = command(advised, "review", file, "--report", tmp_path / "review.html", "--language", "en")
    assert re.search(r"AURORA +2022-03-15 +50,000.00 +60,000.00 +10,000.00 +1,500.00 .* switch", ended.stdout)
    assert "R$1,500.00" in (tmp_path / "review.html").read_text()
    assert "would overwrite the holdings" in command(advised, "review", file, "--report", file).stderr


def test_a_run_on_a_twin_stops_a_switch_from_the_day_that_it_shows(new_settings):
    with advised_market(new_settings) as run:
        units = np.where(np.datetime64("2024-06-04") <= market.DAYS, 6e6, 1e7)
        sql(run.settings, f"DELETE FROM quote_months WHERE fund_id = '{CHEAP}'")
        with run.database.writing() as connection:
            market.store_quotes(connection, market.quotes(CHEAP, market.saving(0.015), units=units))
        with serving(run.settings) as client:
            options = {"funds": [CHEAP]}
            before, after = (review(client, holding(), as_of=day, **options) for day in ("2024-06-03", "2024-06-11"))
            (item,) = alternatives(client, as_of="2024-06-11", **options)["items"]
    assert (before["holdings"][0]["action"], after["holdings"][0]["alternative"]) == ("switch", None)
    assert [warning["kind"] for warning in item["warnings"]] == ["run_on_assets"]


def test_old_twins_are_not_served_while_the_newer_ones_are_being_measured(new_settings):
    with advised_market(new_settings, date(2023, 6, 30)) as run, serving(run.settings) as client:
        assert client.get(f"/funds/{DEAR}/alternatives").status_code == 503
        assert review(client, holding())["holdings"][0]["alternative"] is None
