"""Forms under real key presses: they keep what is typed, show their own mistakes, and match the figures below."""

import csv
import re

import pytest
from playwright.sync_api import expect

from fundpick.quant.vocabulary import RecipeName
from tests.web.browsing import download_csv, figure, open_section, percent, pick_links, picked, type_into

FILTERS = "Only funds that I can buy"


@pytest.mark.parametrize(
    ("locale", "label", "keys", "shown"),
    [("en-US", "As of", "09302024", "09/30/2024"), ("pt-BR", "Data de referência", "30/09/2024", "30/09/2024")],
)
def test_a_date_typed_over_another_is_one_step_of_history(page, served, label, keys, shown):
    page.goto(f"{served.base_url}/#/picks?as_of=2025-01-17")
    expect(page.locator("h1")).to_have_text(re.compile("This month's picks|Seleção do mês"))
    type_into(page, label, keys)
    expect(page.locator("h1")).to_have_text(re.compile("Past picks|Seleção passada"))
    expect(pick_links(page)).to_have_text(picked(served, as_of="2024-09-30"))
    expect(page.get_by_label(label)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_label(label)).to_have_value(shown)
    expect(pick_links(page).first).to_have_attribute("href", re.compile(r"\?as_of=2024-09-30$"))

    page.go_back()
    expect(pick_links(page)).to_have_text(picked(served))
    assert page.url.endswith("?as_of=2025-01-17")


def test_a_mistake_in_a_folded_panel_shows_in_place_of_the_figures(page, served):
    page.goto(f"{served.base_url}/#/picks")
    page.get_by_text(FILTERS).click()
    type_into(page, "Funds to pick", "25")
    page.get_by_text(FILTERS).click()
    page.get_by_label("Looking ahead").select_option("1m")
    expect(page.get_by_role("alert")).to_contain_text("Funds to pick: Write a whole number from 1 to 20.")
    expect(pick_links(page)).to_have_count(0)

    page.get_by_role("button", name="Correct it").click()
    page.keyboard.press("End")
    page.keyboard.press("Backspace")
    page.keyboard.press("Enter")
    expect(pick_links(page)).to_have_text(picked(served, horizon="1m", n=2))
    expect(page.get_by_label("Funds to pick")).to_be_focused()

    type_into(page, "Funds to pick", "x")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Reset").click()
    expect(pick_links(page)).to_have_text(picked(served))
    expect(page.get_by_label("Funds to pick")).to_have_value("")


def test_a_click_straight_after_typing_counts_and_takes_what_was_typed(page, served):
    first, second = (pick["fund"] for pick in served.get("/picks").json()["picks"][:2])
    page.goto(f"{served.base_url}/#/funds")
    expect(page.get_by_role("link", name="Next")).to_be_visible()
    type_into(page, "Name, manager or CNPJ", first["cnpj"])
    assert [row["id"] for row in download_csv(page)[1]] == [first["id"]]

    type_into(page, "Name, manager or CNPJ", second["cnpj"])
    page.get_by_role("link", name="Management fee").click(delay=150)
    expect(page.locator("thead th").nth(1)).to_contain_text("Management fee")
    expect(page.locator("tbody .fund a")).to_have_text([second["short_name"]])

    page.goto(f"{served.base_url}/#/picks")
    page.get_by_text(FILTERS).click()
    type_into(page, "Funds to leave out", first["cnpj"])
    chosen = [row["fund.short_name"] for row in download_csv(page)[1]]
    assert chosen == picked(served, exclude_funds=first["id"])
    type_into(page, "Funds to pick", "25")
    page.get_by_text("Advanced").click(delay=150)
    expect(page.get_by_label("Order by")).to_be_visible()


def test_a_page_is_found_as_it_was_left(page, served):
    fund = served.get("/picks").json()["picks"][0]["fund"]
    page.set_viewport_size({"width": 800, "height": 500})
    page.goto(f"{served.base_url}/#/backtest/custom?funds={fund['id']}")
    open_section(page, "Picks")
    page.get_by_text(FILTERS).click()
    type_into(page, "Funds to pick", "3")
    open_section(page, "Funds")
    open_section(page, "Backtest")
    expect(page.locator(".chip")).to_contain_text(fund["short_name"])
    open_section(page, "Picks")
    expect(pick_links(page)).to_have_text(picked(served, n=3))
    expect(page.get_by_label("Funds to pick")).to_be_visible()

    pick_links(page).last.focus()
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(picked(served, n=3)[-1])
    assert page.evaluate("scrollY") == 0 < scrolled
    page.go_back()
    expect(pick_links(page).last).to_be_focused()
    assert page.evaluate("scrollY") == scrolled


AMOUNTS = {
    "5.000": "5000",
    "5,000": "5000",
    "10.000.000": "10000000",
    "R$ 1.234,56": "1234.56",
    "1,234.5": "1234.5",
    "1 000": "1000",
    "0,5": "0.5",
    "1234": "1234",
    "1.23.4": None,
    "1234.567": None,
    "-5": None,
    "5 mil": None,
}
READ_ALL = """async ([kind, texts]) => {
  const { read } = (await import("./static/forms/typed.js"))[kind];
  return texts.map((text) => { try { return read(text); } catch { return null; } });
}"""


@pytest.mark.parametrize(
    ("locale", "label", "shown", "numbers", "days"),
    [
        ("pt-BR", "Patrimônio líquido mínimo (R$)", "10.000.000", ["1250", "1.25", "-0.5"], ["2024-04-03", None]),
        ("en-US", "Net assets from (R$)", "10,000,000", ["1.25", "1250", "-0.5"], ["2024-03-04", "2024-12-31"]),
    ],
)
def test_amounts_numbers_and_dates_are_read_as_the_reader_writes_them(page, served, label, shown, numbers, days):
    page.goto(f"{served.base_url}/#/funds")
    page.locator("summary").first.click()
    type_into(page, label, "10.000.000")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"\?min_net_assets=10000000$"))
    expect(page.get_by_label(label)).to_have_value(shown)

    assert page.evaluate(READ_ALL, ["MONEY", list(AMOUNTS)]) == list(AMOUNTS.values())
    assert page.evaluate(READ_ALL, ["NUMBER", ["1.250", "1,250", "-0,5"]]) == numbers
    typed_days = ["3/4/2024", "12312024", "2024-02-29", "2023-02-29", "03/02/0003", "3/4/24", "030424", "1/1/99"]
    assert page.evaluate(READ_ALL, ["DAY", typed_days]) == [
        *days,
        "2024-02-29",
        None,
        None,
        days[0],
        days[0],
        "1999-01-01",
    ]


def test_funds_are_chosen_by_name_or_pasted_and_a_wrong_cnpj_is_named(page, served):
    one, two, three = (pick["fund"] for pick in served.get("/picks").json()["picks"][:3])
    words = one["short_name"].split()[0]
    suggested = served.get("/funds", params={"q": words, "sort": "-net_assets", "limit": 8}).json()["items"]
    page.goto(f"{served.base_url}/#/backtest/custom")
    type_into(page, "Funds to hold", words)
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(len(suggested))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".chip")).to_contain_text(suggested[1]["short_name"])
    page.locator(".chip").click()

    page.keyboard.type(f"{one['cnpj']}; {two['id']} 11.222.333/001-81  {three['cnpj']},")
    page.keyboard.press("Enter")
    expect(page.locator(".chip")).to_contain_text([fund["short_name"] for fund in (one, two, three)])
    expect(page.get_by_role("alert")).to_contain_text("“11.222.333/001-81” is not a whole CNPJ.")
    type_into(page, "Funds to hold", "11.222.333/0001-81")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("No fund has the CNPJ 11.222.333/0001-81.")
    page.get_by_role("button", name="no such fund").click()
    expect(figure(page, "Strategy")).to_be_visible()
    assert download_csv(page)[0].startswith(f"backtest-{one['id']}-{two['id']}-{three['id']}-")


@pytest.mark.parametrize("locale", ["pt-BR"])
def test_the_screener_takes_percentages_with_a_decimal_comma(page, served):
    funds = served.get("/funds", params={"eligible": True}).json()["items"]
    returns = sorted(fund["indicators"]["return_12m"] for fund in funds)
    page.goto(f"{served.base_url}/#/funds")
    page.get_by_text("Filtrar por indicador").click()
    type_into(page, "Valor", f"{50 * (returns[-3] + returns[-4]):.3f}".replace(".", ","))
    page.get_by_role("button", name="Adicionar").click()
    expect(page.locator("tbody tr")).to_have_count(3)
    _, rows = download_csv(page, delimiter=";")
    assert {row["indicators.return_12m"] for row in rows} == {repr(each).replace(".", ",") for each in returns[-3:]}


def test_weights_are_typed_beside_their_funds_and_follow_them(page, served):
    one, two, three = (pick["fund"] for pick in served.get("/picks").json()["picks"][:3])
    page.goto(f"{served.base_url}/#/backtest/custom?funds={one['id']},{two['id']},{three['id']}&weights=1,3,5")
    expect(page.get_by_label(two["short_name"], exact=True)).to_have_value("3")
    expect(page.locator("main")).not_to_contain_text("equal weights")
    page.locator(".chip").first.click()
    type_into(page, three["short_name"], "1")
    page.keyboard.press("Enter")
    expect(page.locator(".weights small")).to_have_text(["75.0% of the money", "25.0% of the money"])
    test = served.get("/backtests/custom", params={"funds": [two["id"], three["id"]], "weights": "3,1"}).json()
    expect(figure(page, "Strategy")).to_contain_text(percent(test["total"]["all_funds"]))
    expect(page.get_by_role("link", name="See what has lasted")).to_have_attribute("href", "#/evidence")


def test_a_second_date_replaces_the_one_just_typed(page, served):
    page.goto(f"{served.base_url}/#/picks")
    for keys, day in [("09302024", "2024-09-30"), ("06282024", "2024-06-28")]:
        page.get_by_label("As of").click()
        page.keyboard.type(keys)
        expect(page).to_have_url(re.compile(rf"\?as_of={day}$"))


def test_a_click_waits_for_the_search_of_a_name_that_was_just_typed(page, served):
    first = served.get("/picks").json()["picks"][0]["fund"]
    page.goto(f"{served.base_url}/#/picks")
    page.get_by_text(FILTERS).click()
    searches = []
    page.route("**/funds?*", lambda route: searches.append(route))
    type_into(page, "Funds to leave out", first["short_name"])
    page.get_by_role("link", name="CSV").click()
    with page.expect_download() as started:
        page.unroute("**/funds?*")  # This lets the waiting searches through.
    rows = csv.DictReader(started.value.path().read_text("utf-8-sig").splitlines())
    assert [row["fund.short_name"] for row in rows] == picked(served, exclude_funds=first["id"])


def test_the_funds_that_a_reader_holds_stay_out_of_addresses(page, served):
    fund = served.get("/picks").json()["picks"][0]["fund"]
    page.goto(f"{served.base_url}/#/picks")
    type_into(page, "Funds that I already hold", fund["cnpj"])
    with page.expect_request(re.compile(f"held={fund['id']}")):
        page.keyboard.press("Enter")
    page.get_by_label("Looking ahead").select_option("1m")
    page.reload()
    expect(page.locator(".chip")).to_contain_text(fund["short_name"])
    expect(pick_links(page)).to_have_text(picked(served, horizon="1m", held=fund["id"]))
    assert page.url.endswith("#/picks?horizon=1m")
    page.get_by_role("button", name="Reset").click()
    expect(page.locator(".chip")).to_have_count(0)

    open_section(page, "My portfolio")
    page.reload()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    type_into(page, "Or add a fund by hand", fund["cnpj"])
    page.keyboard.press("Enter")
    expect(page.get_by_label("(R$)").first).to_be_focused()
    page.keyboard.type("5000")
    page.keyboard.press("Tab")
    page.keyboard.type("03152023")
    expect(page.locator(".holding")).to_contain_text(fund["short_name"])
    assert [url for url in asked if fund["id"] in url] == []


def test_a_recipe_that_is_turned_off_is_not_offered(page, populated, serving, served):
    page.goto(f"{served.base_url}/#/picks")
    expect(page.locator("#field-recipe")).to_have_count(1)
    with serving(populated.model_copy(update={"recipes": [RecipeName.PEER]})) as client:
        page.goto(f"{client.base_url}/#/picks")
        expect(pick_links(page)).to_have_text(picked(client))
        expect(page.locator("#field-recipe")).to_have_count(0)


def test_a_banner_that_arrives_during_a_click_does_not_lose_it(page, served):
    held_back = []
    page.route("**/status", lambda route: held_back.append(route))
    page.goto(f"{served.base_url}/#/funds")
    expect(page.get_by_role("link", name="Next")).to_be_visible()
    page.get_by_role("link", name="CSV").first.hover()
    with page.expect_download(timeout=10_000):
        page.mouse.down()
        with page.expect_request_finished():
            held_back[0].continue_()
        page.wait_for_timeout(100)
        page.mouse.up()
    expect(page.locator("#banners")).not_to_be_empty()
