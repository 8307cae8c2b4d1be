"""The lists, for a reader who holds funds, buys from a shelf, or looks outside equity."""

import re

import pytest
from playwright.sync_api import expect
from pydantic import SecretStr

from tests.running import ADMIN
from tests.web.browsing import PHONE, figure, flaws, open_section, percent, pick_links, picked, type_into


def test_held_funds_come_first_as_trades_and_outlast_a_second_tab_and_the_logo(page, served_mixed, dear_cash):
    ranked = served_mixed.get("/predictions").json()["items"]
    best, worst = served_mixed.get("/picks").json()["picks"][0]["fund"], ranked[-1]["fund"]
    cash = dear_cash[0]
    page.goto(f"{served_mixed.base_url}/#/picks?n=3")
    type_into(page, "Funds that I already hold", " ".join(fund["cnpj"] for fund in (best, worst, cash)))
    page.keyboard.press("Enter")
    sell, keep, buy, other = (page.locator(".trades .side").nth(at).get_by_role("link") for at in range(4))
    expect(sell).to_have_text([worst["short_name"]])
    expect(keep).to_have_text([best["short_name"]])
    expect(buy).to_have_count(2)
    expect(other).to_have_text([cash["short_name"]])
    expect(page.locator(".provenance + .card h2")).to_have_text("To follow this list")

    page.locator(".brand").click()
    page.get_by_role("link", name="Equity picks").click()
    expect(pick_links(page)).to_have_count(3)
    second = page.context.new_page()
    second.goto(page.url)
    expect(second.locator(".chip")).to_have_count(3)
    second.locator(".chip").last.click()
    expect(page.locator(".chip")).to_have_count(2)
    page.get_by_label("Group", exact=True).select_option("cash")
    expect(page.locator(".chip")).to_have_count(0)


def test_the_shelf_follows_the_reader_and_is_named_in_each_result(page, new_mixed, serving, dear_cash):
    with new_mixed(admin_token=SecretStr("sesame")) as settings, serving(settings) as client:
        funds = [fund["id"] for fund in client.get("/funds?group=all&limit=500").json()["items"]]
        client.put("/shelves/corner", json={"funds": funds}, headers=ADMIN).raise_for_status()
        page.goto(f"{client.base_url}/#/picks")
        page.get_by_text("Only funds that I can buy").click()
        page.get_by_label("Platform's shelf").select_option("corner")
        named = page.locator(".content").get_by_text("Shelf: corner")
        expect(named).to_be_visible()
        page.get_by_role("link", name="Portfolios").click()
        expect(page.get_by_role("group", name="Combinations")).to_be_visible()
        expect(named).to_be_visible()
        for section in ("Backtest", "Funds"):
            open_section(page, section)
            expect(page.locator("h1")).to_have_text(section)
            expect(named).to_be_visible()
        page.goto(f"{client.base_url}/#/funds/{dear_cash[0]['id']}")
        expect(page.locator(".cheaper")).to_contain_text("Shelf: corner")
        open_section(page, "My portfolio")
        page.get_by_role("button", name="Try an example").click()
        expect(named).to_be_visible()


def test_a_group_follows_the_reader_and_is_shown_against_the_cdi(page, served_mixed):
    first = served_mixed.get("/picks?group=cash").json()["picks"][0]
    page.goto(f"{served_mixed.base_url}/#/picks?category=livre")
    page.get_by_label("Group", exact=True).select_option("cash")
    expect(pick_links(page)).to_have_text(picked(served_mixed, group="cash"))
    year = served_mixed.get(f"/funds/{first['fund']['id']}/indicators?as_of=2024-12-31").json()["share_of_cdi"]["12m"]
    expect(figure(page, "Last 12 months")).to_contain_text(f"{year:.1%} of CDI")
    expect(page.locator(".outlook b").first).to_have_text(percent(first["expected_excess"], 2))

    open_section(page, "Backtest")
    total = served_mixed.get("/backtests?group=cash").json()["total"]
    expect(figure(page, "Strategy")).to_contain_text(f"{total['all_funds'] / total['cdi']:.1%} of CDI")
    expect(page.locator(".content")).not_to_contain_text("Ibovespa")
    open_section(page, "Evidence")
    evidence = served_mixed.get("/evidence?group=cash").json()
    expect(figure(page, "Against the average fund")).to_contain_text(percent(evidence["picks_excess"], 2))
    intervals = page.get_by_role("group", name="Against simpler rankings").locator("td:nth-child(3)").all_inner_texts()
    assert 0.5 < max(map(float, re.findall(r"\d\.\d+", " ".join(intervals)))) <= 1
    page.get_by_label("Group", exact=True).select_option("credit")
    expect(page.get_by_role("alert")).to_contain_text("Private credit funds are not ranked.")

    open_section(page, "Operations")
    page.get_by_label("Group", exact=True).select_option("cash")
    page.get_by_text("How to roll back").click()
    expect(page.locator("details code").first).to_have_text(
        "fundpick models rollback --group cash --recipe peer --horizon 3m"
    )


def test_a_cash_funds_page_says_what_it_costs_in_reais_and_leads_to_compare(page, served_mixed, dear_cash):
    fund, offer = dear_cash
    page.set_viewport_size(PHONE)
    page.goto(f"{served_mixed.base_url}/#/funds")
    type_into(page, "Name, manager or CNPJ", fund["cnpj"])
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name=fund["short_name"]).click()
    type_into(page, "Amount held (R$)", "250,000")
    page.keyboard.press("Enter")
    cost = 250_000 * offer["yearly_saving"]
    expect(page.locator(".cheaper h2")).to_contain_text(
        f"R${cost:,.0f} a year is what this fund costs against {offer['fund']['short_name']}"
    )
    expect(page.locator(".curves .legend li")).to_have_text(["Fund", "CDI"])
    assert flaws(page) == []
    page.locator(".cheaper").get_by_role("link", name="Compare").first.click()
    expect(page.locator(".legend li")).to_have_text(
        [f"1. {fund['short_name']}", f"2. {offer['fund']['short_name']}", "CDI"]
    )


@pytest.mark.parametrize("locale", ["pt-BR"])
def test_a_newcomer_sees_each_part_and_its_proof_on_one_screen(page, served_mixed):
    page.set_viewport_size(PHONE)
    page.goto(f"{served_mixed.base_url}/")
    badges = page.locator(".parts .badge")
    expect(badges).to_have_count(5)
    expect(badges.last).to_be_in_viewport()
    words = {"skill": "Tem funcionado", "inconclusive": "Não comprovado", "harmful": "Tem prejudicado"}
    records = [served_mixed.get(f"/evidence?group={group}").json() for group in ("cash", "multimarket", "equity")]
    assert badges.all_inner_texts()[2:] == [words[record["verdict"]] for record in records]
