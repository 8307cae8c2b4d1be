import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families
from psycopg.conninfo import conninfo_to_dict

from fundpick.simulator import stand_in
from tests.running import ADMIN, eventually, serving, working


def finished(client, reply):
    assert reply.status_code == 202
    return eventually(lambda: (job := client.get(reply.headers["location"]).json())["finished_at"] and job)


def metrics(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


def test_retrain_and_rollback_reach_every_replica_under_load_and_mix_nothing(new_populated, market_folder):
    with (
        stand_in(market_folder) as sources,
        new_populated(admin_token="sesame", **sources.urls) as settings,
        serving(settings) as first,
        serving(settings) as second,
        working(settings),
        ThreadPoolExecutor() as pool,
    ):
        stop, seen = threading.Event(), {}

        def load():
            while not stop.wait(0.01):
                answer = second.get("/picks").raise_for_status().json()
                seen.setdefault(answer["model"]["version"], set()).add((answer["as_of"], str(answer["picks"])))

        yesterday = first.get("/picks?as_of=2025-01-14").json()
        loading = pool.submit(load)
        try:
            eventually(lambda: seen)
            body = {"kind": "retrain", "recipe": "peer", "horizon": "3m"}
            retrain = finished(first, first.post("/jobs", json=body, headers=ADMIN))
            eventually(lambda: "peer-3m-2024q4-r2" in seen)
            finished(first, first.post("/models/peer-3m-2024q2/promote", json={"reason": "=Odd"}, headers=ADMIN))
            eventually(lambda: "peer-3m-2024q2" in seen)
            finished(first, first.post("/models/peer-3m-2024q4/promote", headers=ADMIN))
            eventually(lambda: second.get("/picks").json()["model"]["version"] == "peer-3m-2024q4")
        finally:
            stop.set()
        loading.result()

        assert retrain["result"]["trained"] == ["peer-3m-2024q4-r2"]
        assert [len(answers) for answers in seen.values()] == [1, 1, 1]
        assert seen["peer-3m-2024q4"] == seen["peer-3m-2024q4-r2"] != seen["peer-3m-2024q2"]
        assert first.get("/picks?as_of=2025-01-14").json() == yesterday
        log = first.get("/promotions?recipe=peer&horizon=3m&limit=3").json()["items"]
        assert [(item["effective_from"], item["reason"]) for item in log] == [
            ("2025-01-15", reason) for reason in ("No reason was given", "=Odd", "Retrained on request")
        ]


def test_the_log_says_what_was_live_on_a_day(served):
    live = served.get("/promotions?as_of=2024-08-15").json()["items"]
    assert sorted(item["version"] for item in live) == [
        f"{model}-2024q2" for model in ("paper-1m", "paper-3m", "peer-1m", "peer-3m")
    ]
    assert all(item["backfilled"] for item in live)


def test_a_model_card_has_its_lineage_and_results(served, populated):
    card = served.get("/models/paper-1m-2024q2").json()

    assert (card["cutoff"], card["last_month"], card["active"]) == ("2024-06-28", "2024-05-31", False)
    assert sum(card["class_counts"]) == card["row_count"]
    assert sum(card["importances"].values()) == pytest.approx(1)
    assert card["class_limits"]["pooled"] and card["class_limits"]["lower"] < card["class_limits"]["upper"]
    assert (populated.models_folder / card["file"]).stat().st_size == card["file_bytes"]
    assert card["results"]["months"] == 3
    assert served.get("/models/nothing").status_code == 404


def test_status_and_metrics_agree(served):
    served.get("/funds/00000000000000")
    status, values = served.get("/status").json(), metrics(served)
    live = status["models"][0]

    assert (status["ready"], status["stale"], status["messages"]) == (True, False, [])
    assert (
        values["fundpick_eligible_funds", "equity"]
        == status["eligible_funds"]
        == served.get("/predictions").json()["total"]
    )
    assert values["fundpick_model_age_days", "equity", "3m", "peer", "peer-3m-2024q4"] == live["age_days"] == 17
    assert values["fundpick_rank_ic", "equity", "3m", "peer", "peer-3m-2024q4"] == live["evidence"]["rank_ic"]
    assert values["fundpick_rows_set_aside", "duplicate"] == status["cleaning_notes"]["duplicate"] > 0
    assert values["fundpick_jobs_total", "update", "succeeded"] == 1
    assert values["fundpick_request_seconds_count", "GET", "/funds/{id}", "404"] >= 1


def test_while_postgres_is_down_requests_get_503_and_then_all_recovers(new_populated, postgres, market_folder):
    with (
        stand_in(market_folder) as sources,
        new_populated(admin_token="sesame", **sources.urls) as settings,
        serving(settings) as client,
        working(settings),
        psycopg.connect(postgres, autocommit=True) as admin,
    ):
        name = conninfo_to_dict(settings.database_url.get_secret_value())["dbname"]
        before = client.get("/picks").json()
        eventually(lambda: client.get("/status").json()["workers"])
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])

        eventually(lambda: client.get("/picks").status_code == 503)
        assert client.get("/picks").json()["type"] == "urn:fundpick:database-unavailable"
        assert [client.get(f"/health/{check}").status_code for check in ("live", "ready")] == [200, 503]
        assert metrics(client)["fundpick_database_up",] == 0

        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert client.get("/picks").json() == before
        assert finished(client, client.post("/jobs", json={"kind": "update"}, headers=ADMIN))["state"] == "succeeded"
        eventually(lambda: client.get("/status").json()["workers"] == 1)
