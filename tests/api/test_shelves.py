import json

import pytest

from fundpick.answers.shelves.reader import shelf
from fundpick.store.database import open_database
from fundpick.store.postgres.backup import back_up, restore
from tests.running import ADMIN, command, eventually, read, serving

NOBODY = "00000000000191"


@pytest.fixture(scope="module")
def store(new_populated):
    with new_populated(admin_token="sesame") as settings:
        yield settings


@pytest.fixture(scope="module")
def client(store):
    with serving(store) as client:
        yield client


@pytest.fixture(scope="module")
def funds(client):
    return [item["fund"]["id"] for item in client.get("/predictions").json()["items"] if not item["barred"]][:4]


def listed(client, name):
    return {fund["id"] for fund in client.get("/funds", params={"shelf": name}).json().get("items", [])}


def test_a_shelf_filters_until_it_is_replaced_or_removed(client, funds):
    assert client.put("/shelves/bank", json={"funds": funds[:2]}, headers=ADMIN).json()["funds"] == funds[:2]
    assert listed(client, "bank") == set(funds[:2])
    picks = client.get("/picks?shelf=bank&recipe=paper&as_of=2025-01-15").json()["picks"]
    assert picks and {pick["fund"]["id"] for pick in picks} <= set(funds[:2])

    assert "backtest.todays_list" in [note["code"] for note in client.get("/backtests?shelf=bank").json()["messages"]]

    client.put("/shelves/bank", json={"funds": funds[2:]}, headers=ADMIN)
    eventually(lambda: listed(client, "bank") == set(funds[2:]), 10)
    assert {item["name"]: item["fund_count"] for item in client.get("/shelves").json()["items"]}["bank"] == 2

    assert [client.delete("/shelves/bank", headers=ADMIN).status_code for _ in range(2)] == [204, 404]
    assert [client.get(path).status_code for path in ("/shelves/bank", "/picks?shelf=bank")] == [404, 404]


def test_unknown_cnpjs_are_reported_by_line_and_the_rest_is_loaded(client, funds):
    body = f"Lista aprovada\n\nNome;CNPJ\nAção;{funds[0]}\nOutro;{NOBODY}\nSem;\nDe novo;{funds[0]}\n".encode("cp1252")
    answer = client.put("/shelves/file", content=body, headers=ADMIN | {"Content-Type": "text/csv"}).json()
    assert answer["funds"] == [funds[0]]
    assert [(each["cnpj"], each["line"]) for each in answer["unknown"]] == [(NOBODY, 5), (None, 6)]
    [kept] = client.get("/shelves/file").json()["unknown"]
    assert (kept["cnpj"], kept["line"]) == (NOBODY, None)


def test_a_shelf_takes_sure_names_and_gives_candidates_for_the_others(client, funds):
    first, second = (client.get(f"/funds/{fund}").json()["name"] for fund in funds[:2])
    body = f"Fundo\n{first.lower()}\nZzyzx {second}\n{funds[2]}\n"
    answer = client.put("/shelves/named", content=body, headers=ADMIN).json()
    assert answer["funds"] == [funds[0], funds[2]]
    [unsure] = answer["unknown"]
    assert (unsure["line"], unsure["name"], unsure["candidates"][0]["id"]) == (3, f"Zzyzx {second}", funds[1])


def test_a_shelf_holds_5000_funds_and_no_more(client, funds):
    lines = ["cnpj", funds[0], *(f"9{number:011}00" for number in range(5000))]
    full, over = (client.put("/shelves/big", content="\n".join(rows), headers=ADMIN) for rows in (lines[:-1], lines))
    assert (full.json()["fund_count"], len(full.json()["unknown"])) == (1, 4999)
    assert (over.status_code, "5,001" in over.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("body", "headers", "status", "words"),
    [
        ('{"funds": ["00000000000191"]}', {}, 401, "token"),
        ('{"funds": ["00000000000191"]}', ADMIN, 404, NOBODY),
        ('{"funds": []}', ADMIN, 422, "funds"),
        ('{"funds": ["00000000000191", "x"]}', ADMIN, 422, "item 2"),
        ('{"funds": [', ADMIN, 422, "JSON"),
        ("cnpj\n00000000000191\nabc\n", ADMIN, 422, "line 3"),
        ("", ADMIN, 422, "empty"),
        pytest.param("x" * 2**21, ADMIN, 413, "", id="too large"),
    ],
)
def test_a_refused_list_leaves_the_shelf_as_it_was(client, store, funds, body, headers, status, words):
    client.put("/shelves/kept", json={"funds": funds}, headers=ADMIN)
    reply = client.put("/shelves/kept", content=body, headers=headers)
    assert (reply.status_code, words in reply.json()["detail"]) == (status, True), reply.text
    assert client.delete("/shelves/kept").status_code == 401
    assert read(store, shelf, "kept").funds == funds


def test_a_shelf_loaded_by_the_command_survives_a_backup(store, funds, new_settings, tmp_path):
    (tmp_path / "list.csv").write_text("\n".join([*funds, NOBODY]))
    assert (
        f"line 5: no fund has the CNPJ {NOBODY}"
        in command(store, "shelves", "load", "mine", tmp_path / "list.csv").stdout
    )
    with open_database(store) as database:
        back_up(database, store.models_folder, tmp_path / "backup.zip")
    with new_settings() as restored:
        with open_database(restored) as database:
            restore(database, restored.models_folder, tmp_path / "backup.zip")
        assert read(restored, shelf, "mine").funds == funds
        assert command(restored, "shelves", "remove", "mine").returncode == 0
        assert "mine" not in [
            item["name"] for item in json.loads(command(restored, "shelves", "list", "--json").stdout)["items"]
        ]
