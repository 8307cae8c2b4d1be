"""The dashboard in front of a service that is starting, slow, failing, stale or locked."""

import re
from datetime import date

import pytest
from playwright.sync_api import expect
from pydantic import SecretStr

from tests.running import sql
from tests.web.browsing import download_csv, pick_links, picked, type_into


def test_the_first_run_shows_its_progress_any_outage_and_then_the_picks(page, settings, serving, served, proxying):
    page.clock.install()
    with serving(settings) as empty, proxying(empty) as proxy:
        page.goto(f"{proxy.url}/#/picks")

        def after_a_poll(text):
            page.evaluate("new Promise(requestAnimationFrame)")
            page.clock.run_for(2500)
            expect(page.locator("main")).to_contain_text(text)

        expect(page.locator("main")).to_contain_text("No update has started")
        sql(
            settings,
            "INSERT INTO jobs (kind, arguments, actor, state, step, done, total) "
            "VALUES ('update', '{}', 'scheduler', 'running', 'Fetching quotes', 30, 120)",
        )
        after_a_poll("Fetching quotes (30 of 120)")
        page.route("**/status", lambda route: route.abort())
        after_a_poll("The service does not answer")
        expect(page.locator("main")).not_to_contain_text("carries on by itself")
        proxy.upstream = served
        page.unroute("**/status")
        after_a_poll(picked(served)[0])


def test_a_slow_answer_leaves_the_form_alone_and_a_hung_one_gives_up(page, served):
    page.clock.install()
    page.goto(f"{served.base_url}/#/picks")
    expect(pick_links(page)).to_have_text(picked(served))
    held = []
    page.route("**/picks?*", lambda route: held.append(route))
    page.get_by_label("Looking ahead").select_option("1m")
    expect(page.locator(".content")).to_have_attribute("aria-busy", "true")
    type_into(page, "As of", "093")
    held.pop().continue_()
    expect(page.locator(".content")).to_have_attribute("aria-busy", "false")
    page.keyboard.type("02024")
    expect(page).to_have_url(re.compile(r"\?horizon=1m&as_of=2024-09-30$"))

    page.clock.run_for(4000)
    expect(page.locator(".content")).to_have_text("Still waiting for the service…")
    page.clock.fast_forward(30_000)
    expect(page.get_by_role("alert")).to_contain_text("The service took too long")
    page.unroute("**/picks?*")
    page.get_by_role("button", name="Try again").click()
    expect(pick_links(page)).to_have_text(picked(served, horizon="1m", as_of="2024-09-30"))


@pytest.mark.parametrize("locale", ["pt-BR"])
def test_a_failure_costs_only_its_own_part_and_is_explained_in_the_readers_language(page, served):
    page.route(
        "**/evidence*",
        lambda route: route.fulfill(status=502) if route.request.resource_type == "fetch" else route.continue_(),
    )
    page.goto(f"{served.base_url}/#/avoid")
    expect(page.get_by_role("alert")).to_contain_text("O histórico do modelo não carregou")
    expect(page.locator("tbody tr")).to_have_count(served.get("/predictions?predicted_class=0").json()["total"])

    for address, explanation in {
        "picks?category=<i>smal</i>": "Nenhuma categoria de fundo tem as palavras '<i>smal</i>'.",
        "picks?n=25": "Quantos fundos: este valor não é aceito.",
        "backtest?start=2001-01": "Os dados não cobrem esse período.",
    }.items():
        page.goto(f"{served.base_url}/#/{address}")
        expect(page.get_by_role("alert")).to_contain_text(explanation)


def test_stale_data_says_so(page, populated, serving):
    with serving(populated, today=date(2025, 3, 3)) as client:
        page.goto(f"{client.base_url}/#/picks")
        expect(page.locator("#banners")).to_contain_text("Stale data. The newest answers are from Jan 15, 2025.")
        expect(page.locator("h1")).to_have_text("Latest picks")
        page.get_by_role("link", name="See why").click()
        status = client.get("/status").json()
        of_other_groups = [message for group in status["groups"][1:] for message in group["messages"]]
        expect(page.locator(".callout li")).to_have_count(len(status["messages"]) + len(of_other_groups))


def test_a_key_is_asked_for_once_and_is_sent_for_the_csv_too(page, populated, serving):
    with serving(populated.model_copy(update={"api_keys": [SecretStr("sesame")]})) as client:
        page.goto(f"{client.base_url}/#/picks")
        for key, then in [("wrong", "That key was refused"), ("sesame", "Why its score is")]:
            type_into(page, "API key", key)
            page.keyboard.press("Enter")
            expect(page.locator("main")).to_contain_text(then)
        assert [row["label"] for row in download_csv(page)[1]] == page.locator(".pick .label").all_inner_texts()
        assert page.evaluate("[localStorage.length, document.cookie]") == [0, ""]
