import csv
import re
from datetime import date

import pytest
from playwright.sync_api import expect
from pydantic import SecretStr

from tests.running import sql

SCRIPT = "<script>alert(1)</script>"


def percent(fraction):
    return f"{fraction:+,.1%}".replace("-", "\N{MINUS SIGN}")


def names(picks):
    return [pick["fund"]["name"] for pick in picks["picks"]]


def pick_links(page):
    return page.locator(".pick h2 a")


def figure(page, name):
    return page.locator(".figures > div").filter(has=page.get_by_text(name, exact=True)).locator("dd").first


def section(page, name):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=name).click()


def download_csv(page):
    with page.expect_download() as started:
        page.get_by_role("link", name="CSV").first.click()
    return list(csv.DictReader(started.value.path().read_text("utf-8-sig").splitlines()))


def forgive(faults, status):
    """Chromium logs every refused request as an error."""
    faults[:] = [fault for fault in faults if f"responded with a status of {status}" not in fault]


def test_from_the_picks_to_a_fund_to_its_backtest(page, served):
    picks = served.get("/picks").json()
    first = picks["picks"][0]
    page.goto(f"{served.base_url}/")
    expect(pick_links(page)).to_have_text(names(picks))
    expect(page.locator(".provenance")).to_contain_text("As of 15 Jan 2025")
    expect(page.locator(".verdict")).to_contain_text("It is not proven")
    expect(page.locator(".pick").first.locator(".reasons li")).to_have_count(len(first["reasons"]))
    expect(page.locator("#banners")).to_have_text(re.compile(r"^Simulated market\.[^.]*\.$"))

    pick_links(page).first.click()
    expect(page.locator("h1")).to_have_text(first["fund"]["name"])
    expect(figure(page, "Return, 12 months")).to_have_text(percent(first["return_12m"]))
    expect(page.locator("figure.simulated .js-plotly-plot")).to_have_count(3)

    page.get_by_role("link", name="Backtest this fund").click()
    backtest = served.get("/backtests/custom", params={"funds": first["fund"]["id"]}).json()
    expect(figure(page, "Strategy")).to_contain_text(percent(backtest["total"]["all_funds"]))
    expect(page.locator(".legend li")).to_contain_text(["Strategy", "Ibovespa", "CDI"])
    expect(page.locator(".scatterlayer .trace")).to_have_count(page.locator(".legend li").count())
    expect(page.locator(".callout li")).to_have_text(backtest["notes"])
    assert [row["name"] for row in download_csv(page)] == [period["name"] for period in backtest["periods"]]


def test_the_address_holds_the_state_through_reload_back_and_other_views(page, served):
    default, monthly = (names(served.get(f"/picks{query}").json()) for query in ("", "?horizon=1m&n=5"))
    page.goto(f"{served.base_url}/")
    page.get_by_label("Horizon").select_option("1m")
    page.get_by_text("Only funds that I can buy").click()
    page.get_by_label("Funds to pick").fill("5")
    page.keyboard.press("Enter")
    expect(pick_links(page)).to_have_text(monthly)
    expect(page.get_by_label("Funds to pick")).to_be_focused()
    assert page.url.endswith("/#/picks?horizon=1m&n=5")

    section(page, "portfolios")
    page.reload()
    expect(page.locator(".scatterlayer .point")).to_have_count(6)  # five of four funds, and all five
    expect(page.get_by_label("Horizon")).to_have_value("1m")

    for _ in range(3):
        page.go_back()
    expect(pick_links(page)).to_have_text(default)
    expect(page.get_by_label("Horizon")).to_have_value("3m")


def test_hostile_names_stay_text_in_the_page_and_the_csv(page, served):
    scripted, formula = served.get("/funds", params={"q": "script"}).json(), served.get("/funds").json()
    scripted, formula = scripted["items"][0], next(fund for fund in formula["items"] if fund["manager"] == "=1+1")
    assert scripted["name"].endswith(SCRIPT)

    page.goto(f"{served.base_url}/#/funds")
    expect(page.get_by_role("link", name="Next")).to_be_visible()
    rows = {row["id"]: row for row in download_csv(page)}
    assert rows[scripted["id"]]["name"] == scripted["name"]
    assert (rows[formula["id"]]["name"], rows[formula["id"]]["manager"]) == (formula["name"], "'=1+1")

    page.get_by_label("Name, manager or CNPJ").fill(SCRIPT)
    page.keyboard.press("Enter")
    expect(page.locator("tbody .fund")).to_have_text([f"{scripted['name']}<b>GESTÃO</b>"])
    page.get_by_role("link", name=SCRIPT).click()
    expect(page.locator("h1")).to_have_text(scripted["name"])

    page.goto(f"{served.base_url}/#/backtest/custom?funds={scripted['id']},{formula['id']}")
    expect(page.locator(".held").first.locator("a")).to_have_text([scripted["name"], formula["name"]])
    expect(page.locator("body script")).to_have_count(0)


def test_the_screener_takes_percentages(page, served):
    returns = sorted(
        fund["indicators"]["return_12m"] for fund in served.get("/funds", params={"eligible": True}).json()["items"]
    )
    page.goto(f"{served.base_url}/#/funds")
    page.get_by_text("Screen by an indicator").click()
    page.get_by_label("Value").fill(f"{50 * (returns[-3] + returns[-4]):.4f}")
    page.get_by_role("button", name="Add").click()
    expect(page.locator("tbody tr")).to_have_count(3)
    page.get_by_role("link", name="Return, 12 months", exact=True).click()
    expect(page.locator("tbody td").first).to_have_text(percent(returns[-1]).lstrip("+"))


def test_every_view_fits_a_phone(page, served):
    picks = served.get("/picks").json()
    views = {
        "picks?recipe=paper&as_of=2024-12-31&n=5": "Past date",
        "avoid": "Chance to trail",
        "portfolios": "16 portfolios",
        "backtest": "15 combinations",
        "backtest/naive?n=8&assumptions=paper": "70 combinations",
        "backtest/custom": "Choose the funds",
        "evidence": "Logistic regression",
        "funds?where=sharpe_12m>=-9": "Sharpe ratio, 12 months: at least -9",
        f"funds/{picks['picks'][0]['fund']['cnpj']}?years=1": "Rows set aside or linked",
        f"models/{picks['model']['version']}": "Importance of each input",
        "operations": "versions trained",
        "operations?log=models&offset=2": "Training rows",
        "operations?log=promotions": "passed its gates",
        "nowhere": "No such page",
    }
    page.set_viewport_size({"width": 390, "height": 844})
    for view, text in views.items():
        page.goto(f"{served.base_url}/#/{view}")
        expect(page.locator("main > .content")).to_contain_text(text)
        expect(page.locator(".plot:not(:has(svg))")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, view
        assert not re.search(r"undefined|NaN|\[object", page.inner_text("main")), view


def test_a_refused_filter_is_explained_beside_the_form_that_can_mend_it(page, served, faults):
    page.goto(f"{served.base_url}/#/picks?category=<i>smal</i>")
    expect(page.get_by_role("alert")).to_contain_text("No fund's category has the words '<i>smal</i>'")
    page.get_by_label("ANBIMA categories").fill("")
    page.keyboard.press("Enter")
    expect(pick_links(page)).to_have_count(6)
    forgive(faults, 404)


def test_stale_data_says_so(page, populated, serving):
    with serving(populated, today=date(2025, 3, 3)) as client:
        page.goto(f"{client.base_url}/")
        expect(page.locator("#banners")).to_contain_text("Stale data. Nothing here is newer than 15 Jan 2025")
        expect(page.locator("h1")).to_have_text("Latest picks")


def test_the_first_run_shows_its_progress_and_then_the_picks(page, settings, serving, served, proxying):
    with serving(settings) as empty, proxying(empty) as proxy:
        page.goto(proxy.url)
        expect(page.locator("main")).to_contain_text("No update has started")
        sql(
            settings,
            "INSERT INTO jobs (kind, arguments, actor, state, step, done, total) "
            "VALUES ('update', '{}', 'scheduler', 'running', 'Fetching quotes', 30, 120)",
        )
        expect(page.locator("main")).to_contain_text("Fetching quotes (30 of 120)")
        proxy.upstream = served
        expect(pick_links(page)).to_have_count(6)


def test_a_key_is_asked_for_once_and_is_sent_for_the_csv_too(page, populated, serving, faults):
    with serving(populated.model_copy(update={"api_keys": [SecretStr("sesame")]})) as client:
        page.goto(f"{client.base_url}/")
        for key, then in [("wrong", "That key was refused"), ("sesame", "What moved its score most")]:
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.locator("main")).to_contain_text(then)
        page.reload()
        assert [row["label"] for row in download_csv(page)] == list("ABCDEF")
        assert page.evaluate("[localStorage.length, document.cookie]") == [0, ""]
    forgive(faults, 401)


@pytest.mark.parametrize(("strips", "slash"), [(True, "/"), (False, "")])
def test_the_dashboard_and_the_reference_work_behind_a_prefix(page, populated, serving, proxying, strips, slash):
    with (
        serving(populated.model_copy(update={"root_path": "/tools/funds"})) as client,
        proxying(client, "/tools/funds", strips) as proxy,
    ):
        page.goto(f"{proxy.url}{slash}#/portfolios")
        expect(page.locator(".scatterlayer .point")).to_have_count(16)
        assert len(download_csv(page)) == 16

        page.get_by_role("link", name="API reference").click()
        page.locator('[data-path="/picks"]').click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".request-url")).to_contain_text(f"{proxy.url}/picks")
        expect(page.locator(".live-responses-table")).to_contain_text('"as_of": "2025-01-15"')
