import csv
import io
import re
import zipfile
from datetime import date

import pytest
import structlog

from fundpick.answers.books import reader
from tests.advised_market import CHEAP, DEAR, INCOME, OTHER, STOPPED, advised_market
from tests.running import command, serving
from tests.statement_files import read

HOSTILE = ["=1+1", "<script>alert(1)</script>", "../../etc/passwd", "..\\..\\ETC\\passwd"]
BOOK = [
    "Cliente;Conta;Ativo;Valor aplicado;Data da aplicação",
    f"Ana;1;{OTHER};10.000,00;02/01/2023",
    f"Bia;2;{DEAR};50.000,00;15/03/2022",
    f"Ana;1;{STOPPED};1.000,00;15/03/2022",
    f"Ana;3;{DEAR};20.000,00;15/03/2022",
    f"Bia;2;{INCOME};75.000,00;24/10/2022",
    "Bia;2;CDB BANCO EXEMPLO;7.000,00;15/03/2022",
    f"Caio;4;{CHEAP};5.000,00;15/03/2022",
    f"Caio;4;{DEAR};abc;15/03/2022",
]


@pytest.fixture(scope="module")
def run(new_settings):
    with advised_market(new_settings) as run:
        yield run


@pytest.fixture(scope="module")
def client(run):
    with serving(run.settings, date(2024, 7, 1)) as client:
        yield client


def test_each_client_gets_their_own_reviews_figures_with_the_largest_saving_first(client):
    statement = read(client, BOOK)
    book = client.post("/books", json=statement).json()
    assert [(each["client"], each["account"]) for each in book["clients"]][:2] == [("Bia", "2"), ("Ana", "3")]
    assert len(book["clients"]) == 4 and book["clients"][0]["yearly_saving"] > 0
    for each in book["clients"]:
        own = {
            name: [row for row in statement[name] if row["account"] == each["account"]]
            for name in ("holdings", "left_out")
        }
        alone = client.post("/reviews", json=own).json()["portfolio"]
        assert (each["portfolio"], each["value"], each["yearly_saving"]) == (
            alone,
            alone["value"],
            alone["yearly_saving"],
        )
    alerts = {each["account"]: {alert["kind"] for alert in each["alerts"]} for each in book["clients"]}
    assert "check" in alerts["1"] and "left_out" in alerts["2"] & alerts["4"] and "left_out" not in alerts["3"]
    first = book["funds"][0]
    assert (first["fund"]["id"], first["clients"], first["value"]) == (DEAR, 2, 84_000)


def test_a_review_of_several_clients_points_to_books(client):
    refused = client.post("/reviews", json=read(client, BOOK))
    assert refused.status_code == 422 and "/books" in refused.json()["detail"]


def test_a_clients_name_stays_text_in_every_format(client):
    holdings = [{"client": name, "fund": DEAR, "value": 1000.0 * at} for at, name in enumerate(reversed(HOSTILE), 1)]
    replies = {
        form: client.post(f"/books?format={form}", json={"holdings": holdings}) for form in ("csv", "zip", "handouts")
    }
    assert {reply.headers["cache-control"] for reply in replies.values()} == {"no-store"}
    rows = list(csv.DictReader(io.StringIO(replies["csv"].content.decode("utf-8-sig"))))
    assert [row["client"] for row in rows] == ["'=1+1", *HOSTILE[1:]]
    packed = zipfile.ZipFile(io.BytesIO(replies["zip"].content))
    handouts = ["1-1-1.html", "2-script-alert-1-script.html", "3-etc-passwd.html", "4-etc-passwd.html"]
    assert packed.namelist() == ["call-list.csv", "call-list.html", *handouts]
    for page in (packed.read("call-list.html").decode(), packed.read(handouts[1]).decode(), replies["handouts"].text):
        assert "&lt;script&gt;alert(1)" in page and "<script" not in page
    alone = client.post("/reviews?format=html", json={"holdings": holdings[2:3]})
    assert packed.read(handouts[1]).decode() == alone.text


def test_nothing_of_a_client_is_logged_even_when_a_book_breaks(run, monkeypatch):
    with (
        structlog.testing.capture_logs([structlog.processors.format_exc_info]) as logs,
        serving(run.settings) as client,
    ):
        statement = read(client, BOOK)
        monkeypatch.setattr(reader, "review_many", lambda connection, request, *more: {}[str(request)])
        assert client.post("/books", json=statement).status_code == 500
    assert "KeyError" in str(logs) and not re.search(f"{DEAR}|Caio", str(logs))


def test_a_body_of_too_many_values_is_refused_before_it_is_parsed(client):
    body = '{"holdings":[' + "{}," * 600_000 + "{}]}"
    assert client.post("/books", content=body, headers={"content-type": "application/json"}).status_code == 413


def test_one_command_takes_a_book_to_its_handouts(run, tmp_path):
    (file := tmp_path / "book.csv").write_text("\n".join(BOOK))
    ended = command(run.settings, "review", file, "--reports", folder := tmp_path / "out")
    assert re.search(r"1 +Bia · 2", ended.stdout) and "Left out, line 7, Bia: CDB BANCO EXEMPLO" in ended.stdout
    assert len(list(folder.glob("[0-9]-*.html"))) == 4
    assert "CDB BANCO EXEMPLO" in (folder / "1-bia-2.html").read_text()
    assert (folder / "handouts.html").read_text().count('class="handout"') == 4
    assert "already has handouts" in command(run.settings, "review", file, "--reports", folder).stderr
