"""Real Chromium, and a reverse proxy to put between it and a server."""

import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE = 30_000  # This is in milliseconds. It only ends a test that would hang.


@pytest.fixture(scope="module")  # Playwright keeps an event loop running in this thread, so it ends with the module.
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*OFFLINE, "--disable-gpu", "--no-first-run"])


@pytest.fixture
def faults():
    """Collect console errors, exceptions, dialogs and requests to other hosts. Any of them fails the test."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def locale():
    """The browser's language. A test changes it by parametrising this name."""
    return "en-US"


@pytest.fixture
def page(browser, faults, locale):
    def note_error(message):
        # Chromium logs every failed request. The page explains those itself, and tests look at that.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def note_foreign(request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            faults.append(request.url)

    with browser.new_context(locale=locale, timezone_id="America/Sao_Paulo") as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("console", note_error)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", note_foreign)
        yield page


class _Forward(BaseHTTPRequestHandler):
    def do_GET(self):
        proxy = self.server
        if not self.path.startswith(proxy.prefix):
            return self.send_error(404)
        reply = proxy.upstream.get(self.path.removeprefix(proxy.prefix) if proxy.strips else self.path)
        self.send_response(reply.status_code)
        for name in {"content-type", "content-security-policy", "location"} & set(reply.headers):
            self.send_header(name, reply.headers[name])
        self.end_headers()
        return self.wfile.write(reply.content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def proxying():
    """`with proxying(client, prefix) as proxy`: serves `proxy.upstream` at `proxy.url`, and nothing outside it."""

    @contextmanager
    def run(upstream, prefix="", strips=False):
        with ThreadingHTTPServer(("127.0.0.1", 0), _Forward) as proxy:
            proxy.upstream, proxy.prefix, proxy.strips = upstream, prefix, strips
            proxy.url = f"http://127.0.0.1:{proxy.server_port}{prefix}"
            threading.Thread(target=proxy.serve_forever, args=[0.02]).start()
            try:
                yield proxy
            finally:
                proxy.shutdown()

    return run


@pytest.fixture(scope="module")
def dear_cash(served_mixed):
    """A dear cash fund of the mixed market, and its best alternative."""
    funds = served_mixed.get("/predictions", params={"group": "cash", "sort": "score", "limit": 5}).json()["items"]
    answers = [served_mixed.get(f"/funds/{each['fund']['id']}/alternatives").json() for each in funds]
    best = max((answer for answer in answers if answer["items"]), key=lambda each: each["items"][0]["yearly_saving"])
    return best["fund"], best["items"][0]
