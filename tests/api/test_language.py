"""`language=pt` changes the sentences of every answer and error, and nothing else."""

import re

import pytest

from fundpick.answers.base import Message
from fundpick.store.jobs import Kind
from fundpick.texts import catalogue, in_language, text
from tests.running import ADMIN, run_job, serving

ENGLISH = re.compile(r"\b(the|is|it|should|inglês)\b", re.IGNORECASE)


@pytest.fixture(scope="module")
def client(new_settings):
    with new_settings(admin_token="sesame") as settings, serving(settings) as client:
        yield client


def test_one_message_serves_readers_of_both_languages():
    message = Message.of("no_update_yet")
    with in_language("pt"):
        assert message.model_dump()["detail"] == catalogue()["no_update_yet"]["pt"]
    assert message.detail == catalogue()["no_update_yet"]["en"]


def test_every_operation_takes_it_once(client):
    for path, operations in client.get("/openapi.json").json()["paths"].items():
        for operation in operations.values():
            assert [each["name"] for each in operation["parameters"]].count("language") == 1, path


def test_the_language_of_one_request_does_not_reach_the_next(client):
    for query, language in [("?language=pt", "pt"), ("", "en"), ("?language=pt", "pt"), ("?language=en", "en")]:
        [message] = client.get(f"/status{query}").json()["messages"]
        assert message["detail"] == text("no_update_yet", language=language)


@pytest.mark.parametrize(
    ("method", "address", "body"),
    [
        ("GET", "/nothing", None),
        ("PUT", "/picks", None),
        ("GET", "/picks?horizon=2d&n=x&diversify=maybe&as_of=1/2/2024", None),
        ("GET", "/picks?n=0&as_of=2024-02-31&category=-mono&funds=123", None),
        ("GET", "/picks?horizon=3m&horizon=1m&colour=red", None),
        ("GET", "/picks?recipe=paper&horizon=12m", None),
        ("GET", "/backtests/custom?start=2024", None),
        ("GET", "/shelves/nothing", None),
        ("GET", "/picks", None),
        ("GET", "/backtests/naive", None),
        ("GET", "/jobs/7", None),
        ("GET", "/models/peer-3m-2024q1", None),
        ("GET", "/events?after=7", None),
        ("POST", "/jobs", {"kind": "dance"}),
        ("POST", "/jobs", {"kind": "update", "padding": "x" * 5000}),
        ("POST", "/reviews", {"holdings": [{"fund": "11222333000181"}, {"amount": "much", "colour": 1}, 3]}),
    ],
)
def test_an_error_is_the_same_one_in_portuguese(client, method, address, body):
    english, portuguese = (
        client.request(method, address + suffix, json=body, headers=ADMIN).json()
        for suffix in ("", f"{'&' if '?' in address else '?'}language=pt")
    )
    assert english["status"] >= 400
    assert (portuguese["type"], portuguese["code"]) == (english["type"], english["code"])
    assert [fault["code"] for fault in portuguese["errors"]] == [fault["code"] for fault in english["errors"]]
    assert portuguese["detail"] != english["detail"] and not ENGLISH.search(portuguese["detail"])


@pytest.mark.parametrize(
    ("query", "message"),
    [("language=fr", "Input should be 'en' or 'pt'"), ("language=pt&language=en", "may be given only once")],
)
def test_any_other_language_is_refused(client, query, message):
    assert client.get(f"/health/live?{query}").json()["detail"] == f"language: {message}"


def test_the_other_parameters_arrive_as_they_were_sent(client):
    [fault] = client.get("/picks?language=pt&funds=a%C3%A7%C3%A3o+%26%2B").json()["errors"]
    assert fault["values"]["input"] == "ação &+"


@pytest.mark.parametrize(
    "body", [b"", b"<html>", b"\x00\x01\x02", b"PK\x03\x04 cut short", b"%PDF", b"a;b\n1;2\n", b"x" * 70_000]
)
@pytest.mark.parametrize(("method", "path"), [("POST", "/holdings"), ("PUT", "/shelves/mine")])
def test_a_file_is_refused_in_portuguese(client, method, path, body):
    reply = client.request(method, f"{path}?language=pt", content=body, headers=ADMIN)
    assert reply.status_code == 422 and not ENGLISH.search(reply.json()["detail"])


def sentences(answer):
    if isinstance(answer, dict):
        found = (answer.get(name) for name in ("detail", "reason"))
        yield from (each for each in found if isinstance(each, str) and " " in each)  # Some reasons are codes.
    for part in answer.values() if isinstance(answer, dict) else answer if isinstance(answer, list) else []:
        yield from sentences(part)


@pytest.mark.parametrize(
    "address", ["/picks?n=20&max_days_to_redeem=5", "/backtests?", "/evidence?", "/promotions?", "/events?", "/groups?"]
)
def test_every_sentence_of_an_answer_is_translated_whichever_language_was_cached_first(served, address):
    english, portuguese, again = (list(sentences(served.get(address + end).json())) for end in ("", "&language=pt", ""))
    assert english and english == again and len(portuguese) == len(english)
    assert [sentence for sentence in portuguese if sentence in english or ENGLISH.search(sentence)] == []


def test_what_blocks_an_update_is_told_in_portuguese(settings):
    run_job(settings, Kind.TRAIN)
    with serving(settings) as client:
        [message] = client.get("/status?language=pt").json()["messages"]
    assert message["code"] == "update_blocked" and "cotas" in message["detail"]
    assert not ENGLISH.search(message["detail"])
