"""Ways to find things on the dashboard, and to act on it as a reader would."""

import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

MINUS = "\N{MINUS SIGN}"
AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
UNFINISHED = ".loading, .pending, [aria-busy=true], .plot:not(:has(svg))"
PHONE = {"width": 390, "height": 844}
NAMES_STAY = """() => [...document.querySelectorAll('.scroll')].every(box => {
  box.scrollLeft = 9999;
  return box.querySelector('tbody th').getBoundingClientRect().left >= box.getBoundingClientRect().left - 1;
})"""


def percent(fraction, decimals=1):
    return f"{fraction:+,.{decimals}%}".replace("-", MINUS)


def in_reais(amount, decimals=2):
    """Write money as the Portuguese pages do."""
    return "R$\N{NO-BREAK SPACE}" + f"{amount:,.{decimals}f}".translate(str.maketrans(",.", ".,"))


def picked(client, **query):
    """Return the short names of the API's picks."""
    return [pick["fund"]["short_name"] for pick in client.get("/picks", params=query).json()["picks"]]


def pick_links(page):
    return page.locator(".pick h2 a")


def figure(page, name):
    return page.locator(".figures > div").filter(has=page.get_by_text(name, exact=True)).locator("dd").first


def open_section(page, name):
    page.locator(".masthead nav").get_by_role("link", name=name).click()


def type_into(page, label, text):
    """Click a field, and type over what it holds one key at a time."""
    page.get_by_label(label, exact=True).and_(page.locator("input")).last.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)


def download_csv(page, delimiter=","):
    """Return the name and the rows of the page's first CSV."""
    with page.expect_download() as started:
        page.get_by_role("link", name="CSV").first.click(delay=150)  # An answer can arrive during so slow a click.
    lines = started.value.path().read_text("utf-8-sig").splitlines()
    return started.value.suggested_filename, list(csv.DictReader(lines, delimiter=delimiter))


def changed_reply(page, pattern, change):
    """Let `change` alter the service's JSON, to reach a state that the shared market does not have."""

    def answer(route):
        body = route.fetch().json()
        change(body)
        route.fulfill(json=body)

    page.route(pattern, answer)


def drop_files(page, files):
    """Drop files, given as texts by name, on the page."""
    expect(page.locator(".drop")).to_be_attached()
    transfer = page.evaluate_handle(
        """files => {
          const transfer = new DataTransfer();
          for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name));
          return transfer;
        }""",
        files,
    )
    page.locator("main").dispatch_event("drop", {"dataTransfer": transfer})


def printed(page, button):
    """Press a button, and return the tab that it prints."""
    with page.expect_popup() as opened:
        button.click()
    return opened.value


def flaws(page):
    """Return what is wrong with the page's layout and texts, and whatever axe finds."""
    expect(page.locator(UNFINISHED)).to_have_count(0)
    checks = {
        "wider than the screen": page.evaluate("document.documentElement.scrollWidth > innerWidth"),
        "a table's names scroll away": not page.evaluate(NAMES_STAY),
        "a tooltip or an error": page.locator("main [title], main [role=alert]").count(),
        "a text that is not filled in": re.search(r"undefined|NaN|\[object|[{}]", page.inner_text("main")),
    }
    found = [flaw for flaw, is_there in checks.items() if is_there]
    if AXE.exists():
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text("utf-8"))
        violations = page.evaluate("axe.run({resultTypes: ['violations']}).then(results => results.violations)")
        found += [(each["id"], each["nodes"][0]["html"]) for each in violations]
    return found


def skip_without_axe():
    if not AXE.exists():
        pytest.skip("all else passed, but axe-core did not run: `make lint` installs it, with npm")
