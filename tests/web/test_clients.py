"""Clients: an adviser's book, its call list and its handouts."""

import pytest
from playwright.sync_api import expect

from tests.web.browsing import PHONE, drop_files, flaws, printed, type_into

NAMES = ["José <script>alert(1)</script>", *(f"Client {number}" for number in range(2, 61))]


@pytest.fixture
def book(dear_cash):
    """The later a client comes, the more they hold."""
    rows = [f"{name},{dear_cash[0]['id']},{100_000 + 1000 * at},2022-03-15" for at, name in enumerate(NAMES)]
    return "\n".join(["client,fund,amount,bought", *rows])


def test_the_call_list_is_sorted_searched_opened_printed_and_forgotten(page, served_mixed, book):
    expected = served_mixed.post("/books", json=served_mixed.post("/holdings", content=book).json()).json()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.set_viewport_size(PHONE)
    page.goto(f"{served_mixed.base_url}/#/holdings")
    drop_files(page, {"book.csv": book})
    expect(page.locator("h1")).to_have_text("Clients")
    expect(page.locator(".saving h2 b")).to_have_text(f"R${expected['yearly_saving']:,.0f}")
    names = page.locator(".calls tbody th")
    expect(names).to_have_text(NAMES[::-1][:50])
    page.get_by_role("button", name="Client", exact=True).click()
    page.get_by_role("button", name="Show all 60").click()
    expect(names).to_have_text([*NAMES[1:], NAMES[0]])
    type_into(page, "Search by name or account", "JOSE")
    expect(names).to_have_text(NAMES[:1])
    assert sum("/books" in url for url in asked) == 1
    assert flaws(page) == []

    every = printed(page, page.get_by_role("button", name="Print all handouts"))
    expect(every.locator(".client")).to_have_text(NAMES[::-1])
    one = printed(page, page.locator(".calls").get_by_role("button", name="Print"))
    expect(one.locator(".client")).to_have_text(NAMES[:1])
    names.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text(NAMES[0])
    expect(page.locator(".saving h2 b")).to_have_text(f"R${expected['clients'][-1]['yearly_saving']:,.0f}")
    assert not [text for text in (page.url, page.title(), *asked) if "Jos" in text]

    page.go_back()
    expect(names).to_have_text(NAMES[:1])
    with page.expect_event("load"):
        page.get_by_role("button", name="Forget all clients").click()
    expect(page.locator(".drop")).to_be_visible()
    assert "Client 2" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    page.go_forward()
    expect(page.locator(".content")).to_contain_text("This browser has no such client")


def test_a_file_without_a_client_is_one_clients_and_is_named_after_them(page, served_mixed, dear_cash):
    page.goto(f"{served_mixed.base_url}/#/clients")
    table = f"fund,amount,bought\n{dear_cash[0]['id']},{{}},2022-03-15"
    drop_files(page, {"Ana Lima.csv": table.format(100_000), "Bia.csv": table.format(300_000)})
    expect(page.locator(".calls tbody th")).to_have_text(["Bia", "Ana Lima"])
    expect(page.locator(".statements .callout")).to_have_count(0)
    with page.expect_download() as started:
        page.get_by_role("button", name="CSV").click()
    assert "Ana Lima" in started.value.path().read_text("utf-8")

    drop_files(page, {"Bia.csv": table.format(200_000)})
    page.get_by_role("button", name="Add to it").click()
    expect(page.locator(".calls tbody th")).to_have_text(["Bia", "Bia · 2", "Ana Lima"])
