import re

import pytest
from pydantic import SecretStr

from fundpick.texts import catalogue


@pytest.fixture(scope="module")
def locked(new_settings, serving):
    with new_settings(api_keys=[SecretStr("sesame")]) as settings, serving(settings) as client:
        yield client


@pytest.mark.parametrize("path", ["/", "/?utm_source=mail&a=1&a=2", "/docs", "/static/views/picks.js"])
def test_pages_need_no_key_and_allow_no_other_host_or_inline_code(locked, path):
    reply = locked.get(path)
    assert reply.status_code == 200
    policy = reply.headers["content-security-policy"]
    assert "default-src 'none'; script-src 'self';" in policy
    assert not re.search(r"unsafe|http|\*", policy)
    assert locked.get(path, headers={"If-None-Match": reply.headers["etag"]}).status_code == 304


def test_pages_are_not_in_the_contract(locked):
    paths = locked.get("/openapi.json").json()["paths"]
    assert "/picks" in paths
    assert not [path for path in paths if path in ("", "/", "/docs") or path.startswith("/static")]


@pytest.mark.parametrize("name", ["", "views", "nothing.js", "%2e%2e/settings.py", "%00"])
def test_only_the_dashboards_own_files_are_served(locked, name):
    assert locked.get(f"/static/{name}").json()["type"] == "urn:fundpick:not-found"


def test_the_whole_catalogue_is_served_without_a_key(locked):
    assert locked.get("/static/texts.json").json() == catalogue()
