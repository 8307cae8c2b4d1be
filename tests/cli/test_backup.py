import json

from fundpick.store.jobs import Kind
from tests.running import command, eventually, run_job, serving, sql

QUESTIONS = ["/picks", "/picks?horizon=1m&recipe=paper", "/picks?as_of=2024-11-29", "/models", "/promotions"]


def answers(settings):
    with serving(settings) as client:
        return [client.get(question).raise_for_status().json() for question in QUESTIONS]


def test_a_restored_backup_gives_the_same_picks_versions_and_promotion_log(new_populated, tmp_path):
    with new_populated() as original:
        assert run_job(original, Kind.PROMOTE, version="peer-3m-2024q3", reason="Rollback").errors == []
        expected = answers(original)
        saved = command(original, "backup", tmp_path / "backup.zip")
        assert saved.stdout.startswith("Saved") and "Not in the backup" not in saved.stdout, saved.stderr

    private = original.model_copy(update={"database_url": None, "data_dir": tmp_path})
    restored = command(private, "restore", "backup.zip")
    assert restored.stdout == saved.stdout.replace("Saved", "Restored"), restored.stderr
    assert answers(private) == expected
    assert expected[0]["model"]["version"] == "peer-3m-2024q3" and len(expected[0]["picks"]) == 6

    # Work goes on from there: a restored file loads, and new rows get new ids.
    assert run_job(private, Kind.PROMOTE, version="peer-3m-2024q2", reason="Further back").errors == []
    again = command(private, "restore", "backup.zip")
    assert again.returncode == 1 and again.stderr.startswith("Error: The database is not empty")


def test_a_service_that_runs_through_a_restore_serves_nothing_from_before_and_tells_its_pollers(new_early, tmp_path):
    def retrain(settings):
        assert run_job(settings, Kind.RETRAIN, horizon="3m").errors == []

    def scores(client):
        return client.get("/picks?n=20").raise_for_status().json()["picks"]

    with new_early() as settings, serving(settings) as client:
        in_backup = client.get("/events").json()["last_id"]
        assert command(settings, "backup", tmp_path / "backup.zip").returncode == 0
        retrain(settings)
        before = eventually(lambda: client.get("/picks").json()["edition"] == 2 and scores(client))
        seen = client.get("/events").json()["last_id"]

        sql(settings, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        assert command(settings, "restore", tmp_path / "backup.zip").returncode == 0
        # The same ids now go to another version, list and events, since a fund's quotes are gone.
        sql(settings, "DELETE FROM quote_months WHERE fund_id = '{}'".format(before[0]["fund"]["id"]))
        retrain(settings)
        eventually(lambda: client.get("/picks").json()["edition"] == 2)
        served = scores(client)
        assert [pick["score"] for pick in served] != [pick["score"] for pick in before]
        fresh = json.loads(command(settings, "picks", "--n", 20, "--json").stdout)["picks"]
        assert served == fresh

        lost = client.get("/events", params={"after": seen})
        assert (lost.status_code, lost.json()["code"]) == (404, "events.start_again")
        kept = client.get("/events", params={"after": in_backup, "kind": "promotion"}).json()
        assert [event["kind"] for event in kept["items"]] == ["restored", "promotion"]
        assert client.get("/events", params={"after": kept["items"][0]["id"]}).is_success
