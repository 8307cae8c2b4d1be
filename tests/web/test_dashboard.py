"""What each view shows, in both languages, on a phone and behind a proxy."""

import json
import re
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from tests.advised_market import DEAR, advised_market
from tests.web.browsing import (
    MINUS,
    PHONE,
    UNFINISHED,
    changed_reply,
    download_csv,
    figure,
    flaws,
    open_section,
    percent,
    pick_links,
    picked,
    skip_without_axe,
    type_into,
)

SCRIPT = "<script>alert(1)</script>"


def test_from_the_picks_to_a_fund_to_its_backtest_and_a_comparison(page, served):
    picks = served.get("/picks").json()
    first, second = picks["picks"][:2]
    page.goto(f"{served.base_url}/#/picks")
    expect(pick_links(page)).to_have_text(picked(served))
    expect(page.locator(".provenance")).to_contain_text(re.compile(r"List of Dec\s31,\s2024.*review: Jan\s31,\s2025"))
    expect(page.locator(".verdict")).to_contain_text("It is not proven")
    expect(page.locator(".outlook").first).to_contain_text(" to ".join(map(percent, first["excess_range"])))
    expect(page.get_by_label("Model", exact=True)).to_be_hidden()
    page.get_by_text("Why its score is").first.click()
    lines = page.locator(".pick").first.locator(".reasons li > :last-child").all_inner_texts()
    *parts, score = (Decimal(line.replace(MINUS, "-")) for line in lines)
    assert sum(parts) == score == round(Decimal(first["score"]), 3)

    pick_links(page).first.click()
    today = served.get("/predictions", params={"funds": first["fund"]["id"]}).json()
    expect(figure(page, "Rank")).to_have_text(f"{today['items'][0]['rank']} of {today['eligible_funds']}")
    expect(figure(page, "Return, 12 months")).to_contain_text("252 business days")
    expect(page.locator("[data-watermark] .js-plotly-plot")).to_have_count(3)
    month = served.get(f"/funds/{first['fund']['id']}/returns").json()["items"][-1]
    expect(page.locator(".returns tbody tr").nth(1)).to_contain_text(percent(month["ibovespa"]).lstrip("+"))
    assert download_csv(page)[0].startswith(f"drawdown-{first['fund']['id']}-")

    page.get_by_role("link", name="Backtest this fund").click()
    backtest = served.get("/backtests/custom", params={"funds": first["fund"]["id"]}).json()
    expect(figure(page, "Strategy")).to_contain_text(percent(backtest["total"]["all_funds"]))
    expect(page.locator(".callout li")).to_have_count(len(backtest["messages"]))
    expect(page.locator(".held a").first).to_have_text(first["fund"]["short_name"])

    page.go_back()
    page.locator("main").get_by_role("link", name="Compare").click()
    type_into(page, "Funds to compare", second["fund"]["cnpj"])
    page.keyboard.press("Enter")
    compared = served.get("/comparisons", params={"funds": [first["fund"]["id"], second["fund"]["id"]]}).json()
    correlations = page.get_by_role("group", name="Correlations").locator(".heat")
    expect(correlations).to_have_text([f"{value:.2f}" for row in compared["correlations"] for value in row])
    expect(page.locator(".scatterlayer .trace")).to_have_count(4)


def test_a_comparison_shows_the_performance_fee(page, served):
    fund = next(fund for fund in served.get("/funds?eligible=true").json()["items"] if fund["terms"]["performance_fee"])
    page.goto(f"{served.base_url}/#/compare?funds={fund['id']}")
    table = page.get_by_role("group", name="Side by side")
    expect(table).to_be_visible()
    column = table.locator("thead th").all_inner_texts().index("Performance fee")
    expect(table.locator("tbody tr").first.locator("> *").nth(column)).to_have_text(
        f"{fund['terms']['performance_fee']:.0%}"
    )


def test_the_evidence_opens_with_the_follower_and_says_why_its_counts_differ(page, served):
    evidence = served.get("/evidence").json()
    page.goto(f"{served.base_url}/#/evidence")
    expect(page.locator(".content > :first-child")).to_contain_text(percent(evidence["picks_excess"]))
    expect(page.locator(".content > :nth-child(2)")).to_contain_text(
        f"Months followed: {evidence['followed_months']}. Rankings judged below: {evidence['months']},"
    )
    expect(page.get_by_role("heading", name="The six best scores")).to_be_hidden()
    expect(page.locator(".content .up")).to_have_count(0)
    page.get_by_role("link", name="See it as a backtest").click()
    expect(page.get_by_label("Rebalance")).to_have_value("monthly")
    page.locator(".verdict").get_by_role("link", name="See the evidence").click()
    expect(page.locator("h1")).to_have_text("Evidence")


def test_different_exports_get_different_names(page, served):
    page.clock.set_fixed_time("2025-01-17T15:04:05Z")
    page.goto(f"{served.base_url}/#/picks")
    assert download_csv(page)[0] == "picks-20250117T120405.csv"
    page.get_by_label("Looking ahead").select_option("1m")
    assert download_csv(page)[0] == "picks-1m-20250117T120405.csv"


@pytest.mark.parametrize("locale", ["pt-BR"])
def test_the_language_follows_the_browser_until_it_is_switched(page, served):
    page.goto(f"{served.base_url}/#/picks?horizon=1m")
    expect(page.locator(".provenance")).to_contain_text("Lista de 31/12/2024")
    expect(page.locator("html")).to_have_attribute("lang", "pt-BR")
    page.get_by_role("button", name="English").click()
    expect(page.locator(".provenance")).to_contain_text("List of 31 Dec 2024")
    page.reload()
    expect(page.get_by_label("Looking ahead")).to_have_value("1m")


def test_hindsight_shows_only_under_the_papers_assumptions(page, served):
    for view in ("backtest?recipe=paper", "portfolios?recipe=paper&n=10"):
        page.goto(f"{served.base_url}/#/{view}")
        expect(page.locator("tbody .total").first).to_have_text(re.compile("Compounded|All the picks"))
        expect(page.locator(".content")).not_to_contain_text(re.compile("hindsight|Best|Worst", re.IGNORECASE))
        page.goto(f"{served.base_url}/#/{view}&assumptions=paper")
        expect(page.locator("header > .badge").first).to_have_text("Hindsight")
    expect(page.locator("tbody tr")).to_have_count(101)
    expect(page.locator(".verdict")).to_be_visible()


def test_a_baseline_that_beat_the_model_is_not_shown_in_green(page, served):
    def trail(evidence):
        lost = {"model_lead": -0.02, "model_beat_it": False, "model_lead_verdict": "inconclusive"}
        evidence["baselines"]["return_12m"] |= {"verdict": "skill", **lost}

    changed_reply(page, "**/evidence", trail)
    page.goto(f"{served.base_url}/#/evidence")
    row = page.get_by_role("row").filter(has_text="12-month return alone")
    expect(row.locator(".badge.warn")).to_have_text("Model behind, unproven")
    expect(row.locator(".good")).to_have_count(0)
    expect(page.locator(".content")).not_to_contain_text("Hindsight")


def test_fillers_and_retrainings_are_named_for_what_they_are(page, served):
    def retrain(jobs):
        job = jobs["items"][0]
        job |= {"kind": "retrain", "arguments": {"version": "old"}, "result": job["result"] | {"trained": ["new"]}}

    changed_reply(page, "**/picks?*", lambda body: [pick.update(filler=True) for pick in body["picks"]])
    changed_reply(page, "**/jobs?*", retrain)
    page.goto(f"{served.base_url}/#/picks?criterion=high_return")
    expect(page.locator(".content")).to_contain_text("all of these were chosen by score")
    expect(page.locator(".content")).not_to_contain_text("highest 1-month return")
    open_section(page, "Operations")
    expect(page.get_by_role("group", name="Jobs").get_by_role("link").first).to_have_text("new")


def test_a_banner_says_that_the_past_is_still_being_filled_in(page, served):
    changed_reply(page, "**/status*", lambda status: status.update(backfilling=True))
    page.goto(f"{served.base_url}/#/nowhere")
    expect(page.locator("#banners")).to_contain_text("Still filling in the past.")


def test_a_funds_page_opens_with_its_cheaper_twin(page, new_settings, serving):
    with advised_market(new_settings) as run, serving(run.settings) as client:
        twin = client.get(f"/funds/{DEAR}/alternatives").json()["items"][0]
        page.goto(f"{client.base_url}/#/funds/{DEAR}")
        offer = page.get_by_role("group", name="Cheaper funds").get_by_role("row").nth(1)
        expect(offer).to_contain_text(twin["fund"]["short_name"])
        expect(offer).to_contain_text(f"{twin['yearly_saving']:.2%}")
        expect(page.locator(UNFINISHED)).to_have_count(0)


def test_a_stopped_funds_page_says_so(page, served):
    funds = served.get("/funds", params={"eligible": False}).json()["items"]
    stopped = next(fund for fund in funds if fund["status"] == "cancelled")
    page.goto(f"{served.base_url}/#/funds/{stopped['id']}")
    expect(page.locator(".callout.warn h2")).to_have_text("This fund has stopped filing, and cannot be picked")
    expect(page.locator(".verdict")).to_have_count(0)


def test_hostile_names_stay_text_in_the_page_and_the_csv(page, served):
    scripted = served.get("/funds", params={"q": "script"}).json()["items"][0]
    formula = next(fund for fund in served.get("/funds").json()["items"] if fund["manager"] == "=1+1")
    assert SCRIPT in scripted["short_name"]

    page.goto(f"{served.base_url}/#/funds")
    rows = {row["id"]: row for row in download_csv(page)[1]}
    assert rows[scripted["id"]]["name"] == scripted["name"]
    assert (rows[formula["id"]]["name"], rows[formula["id"]]["manager"]) == (formula["name"], "'=1+1")

    type_into(page, "Name, manager or CNPJ", SCRIPT)
    page.keyboard.press("Enter")
    expect(page.locator("tbody .fund")).to_have_text([f"{scripted['short_name']}<b>GESTÃO</b>"])
    page.goto(f"{served.base_url}/#/compare?funds={scripted['id']}")
    expect(page.locator(".legend li").first).to_have_text(f"1. {scripted['short_name']}")
    expect(page.locator("body script")).to_have_count(0)


def every_view(page, client):
    """Open each view on a phone, and yield its address once it is drawn."""
    picks = client.get("/picks").json()
    funds = [pick["fund"]["id"] for pick in picks["picks"][:2]]
    holdings = json.dumps([{"fund": funds[0], "amount": "5000", "bought": "2023-03-15"}])
    page.set_viewport_size(PHONE)
    page.goto(f"{client.base_url}/#/nowhere")
    page.evaluate("holdings => localStorage.setItem('fundpick-holdings:/', holdings)", holdings)
    views = {
        f"picks?held={funds[0]}": ".pick",
        "avoid": ".verdict",
        "portfolios?recipe=paper&assumptions=paper": ".rows",
        "holdings": ".decision",
        "": ".parts",
        "backtest/naive?n=8&assumptions=paper": ".held",
        "evidence": ".facts",
        "funds?where=sharpe_12m>=-9": ".chip",
        f"funds/{picks['picks'][0]['fund']['cnpj']}?years=1": ".returns",
        f"compare?funds={','.join(funds)}": ".number",
        f"backtest/custom?funds={','.join(funds)}&weights=3,1": ".held",
        f"models/{picks['model']['version']}": "code",
        "operations?log=promotions": "td.prose",
        f"funds/{funds[0]}/quotes": ".empty",
    }
    for view, landmark in views.items():
        page.goto(f"{client.base_url}/#/{view}")
        expect(page.locator(f"main {landmark}").first).to_be_attached()
        expect(page.locator(UNFINISHED)).to_have_count(0)
        page.evaluate("document.querySelectorAll('.controls details').forEach(panel => panel.open = true)")
        yield view


@pytest.mark.parametrize("locale", ["pt-BR"])
def test_every_view_fits_a_phone_keeps_names_in_view_and_satisfies_axe(page, served):
    for view in every_view(page, served):
        assert flaws(page) == [], view
    skip_without_axe()


@pytest.mark.parametrize(("strips", "slash"), [(True, "/"), (False, "")])
def test_the_dashboard_and_the_reference_work_behind_a_prefix(page, populated, serving, proxying, strips, slash):
    with (
        serving(populated.model_copy(update={"root_path": "/tools/funds"})) as client,
        proxying(client, "/tools/funds", strips) as proxy,
    ):
        page.goto(f"{proxy.url}{slash}#/portfolios?recipe=paper")
        assert len(download_csv(page)[1]) == 16
        if not strips:
            return  # The reference is slow to draw, and its addresses are the same in both cases.

        page.get_by_role("link", name="API reference").click()
        page.locator('[data-path="/health/live"]').click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".request-url")).to_contain_text(f"{proxy.url}/health/live")
        expect(page.locator(".live-responses-table .response-col_status").last).to_have_text("200")
        page.get_by_role("link", name="dashboard").click()
        expect(page.locator(".parts")).to_be_visible()
