"""Clients that send too much, too slowly, or all at once."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from fundpick.answers.operations import jobs
from fundpick.api import app, limits, server
from fundpick.api.cache import ReplyCache
from tests.running import eventually, serving

HALF_SENT = {
    "nothing": b"",
    "head": b"GET /health/live HTTP/1.1\r\nHost: a",
    "body": b"POST /jobs HTTP/1.1\r\nHost: a\r\nContent-Length: 10\r\n\r\n{",
    "second request": b"GET /health/live HTTP/1.1\r\nHost: a\r\n\r\nGET /",
}


def connect(client, sent):
    connection = socket.create_connection((client.base_url.host, client.base_url.port), timeout=30)
    connection.sendall(sent)
    return connection


def until_closed(connection):
    """What the server sends before it closes the connection. It raises TimeoutError if the server never does."""
    received = b""
    with suppress(ConnectionResetError):
        while chunk := connection.recv(4096):
            received += chunk
    return received


def test_large_headers_are_refused_whether_or_not_they_end(settings):
    with serving(settings) as client:
        assert client.get("/health/live", headers={"X-API-Key": "k" * 60_000}).status_code == 200
        refused = client.get("/health/live", headers={"X-API-Key": "k" * server.MAX_HEAD_BYTES})
        assert (refused.status_code, refused.json()["code"]) == (431, "headers_too_large")
        with connect(client, b"GET / HTTP/1.1\r\nX-API-Key: " + b"k" * server.MAX_HEAD_BYTES) as endless:
            assert until_closed(endless).startswith(b"HTTP/1.1 431")


def test_the_cache_keeps_nothing_of_a_long_key(settings, monkeypatch):
    cache = ReplyCache()
    monkeypatch.setattr(app, "ReplyCache", lambda: cache)
    with serving(settings) as client:
        eventually(lambda: cache.listening)
        for letter in "ab":
            client.get("/models", headers={"X-API-Key": letter * 50_000}).raise_for_status()
        assert [len(repr(key)) < 200 for key in cache.replies] == [True, True]


def test_half_sent_requests_time_out_but_slow_answers_do_not(settings, database, monkeypatch):
    monkeypatch.setattr(server, "PATIENCE_SECONDS", 1.0)
    with serving(settings) as client, ExitStack() as stack:
        with database.writing() as connection:
            connection.exec_driver_sql("LOCK jobs")
            slow = stack.enter_context(connect(client, b"GET /jobs HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"))
            stalled = {name: stack.enter_context(connect(client, sent)) for name, sent in HALF_SENT.items()}
            stalled["second request"].recv(4096)
            stalled["second request"].sendall(b"x")  # This cancels uvicorn's own timer for an idle connection.
            assert not any(b"HTTP/1.1" in until_closed(each) for each in stalled.values())
        assert until_closed(slow).startswith(b"HTTP/1.1 200")


def test_when_connections_run_out_the_longest_stalled_makes_room(settings, monkeypatch):
    monkeypatch.setattr(server, "most_connections", lambda: 3)
    monkeypatch.setattr(server, "PATIENCE_SECONDS", 600.0)
    with serving(settings) as client, ExitStack() as stack:
        stalled = [stack.enter_context(connect(client, HALF_SENT["head"])) for _ in range(3)]
        assert client.get("/health/ready").status_code == 200
        assert until_closed(stalled[0]) == b""
        stalled[2].sendall(b"\r\n\r\n")
        assert stalled[2].recv(4096).startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize(("format_", "at_once"), [("csv", limits.HEAVY_AT_ONCE), ("json", limits.AT_ONCE_PER_ROUTE)])
def test_a_burst_on_one_route_queues_and_starves_no_other(settings, monkeypatch, format_, at_once):
    list_jobs, entered, release = jobs.list_jobs, [], threading.Event()

    def slowly(connection, query):
        entered.append(query)
        release.wait(60)
        return list_jobs(connection, query)

    monkeypatch.setattr(jobs, "list_jobs", slowly)
    with serving(settings) as client, ExitStack() as stack:
        stack.callback(release.set)
        request = "GET /jobs?format={}&offset={} HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"
        burst = [stack.enter_context(connect(client, request.format(format_, at).encode())) for at in range(40)]
        eventually(lambda: len(entered) >= at_once, 30)
        assert client.get("/models").status_code == 200
        assert len(entered) == at_once
        release.set()
        with ThreadPoolExecutor(40) as pool:
            assert {reply[:12] for reply in pool.map(until_closed, burst)} == {b"HTTP/1.1 200"}
