"""Ways to find things on the dashboard, and to act on it as a reader would."""

import csv

MINUS = "\N{MINUS SIGN}"


def percent(fraction):
    return f"{fraction:+,.1%}".replace("-", MINUS)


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
