import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from fundpick.answers.base import Answer
from fundpick.api.redaction import redacted
from fundpick.settings import Settings
from tests.running import ADMIN, serving, sql

KEY = {"X-API-Key": "one"}


class Said(Answer):
    errors: list[str]


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        ("No space left: '/srv/my data/models/a.skops'", "No space left: 'FUNDPICK_MODELS_DIR/a.skops'"),
        ("Cannot write in /srv/my data/cache.", "Cannot write in FUNDPICK_DATA_DIR/cache."),
        ("Not a directory: '/mnt/other worker/x'", "Not a directory: '[path]'"),
        ("Cannot write in /mnt/models: it is full.", "Cannot write in [path]: it is full."),
        ('Postgres failed: connection to server at "10.0.0.5" failed', "Postgres failed: it could not be reached."),
        ("See /status for 11.222.333/0001-81 on 01/02/2025.", "See /status for 11.222.333/0001-81 on 01/02/2025."),
    ],
)
def test_folders_are_named_by_their_settings_and_other_paths_are_hidden(error, shown):
    assert redacted(Said(errors=[error]), Settings(_env_file=None, data_dir="/srv/my data")).errors == [shown]


def test_only_an_administrator_sees_paths_in_job_errors(new_settings):
    with new_settings(admin_token="sesame", api_keys="one") as settings, serving(settings) as client:
        sql(
            settings,
            "INSERT INTO jobs (kind, arguments, actor, state, errors, finished_at)"
            " VALUES ('update', '{}', 'cli', 'failed', ARRAY['No space left: ''/secret/folder/x'''], now())",
        )
        for path in ("/status", "/jobs", "/jobs?format=csv", "/jobs/1", "/picks"):
            shown = client.get(path, headers=KEY).text
            assert "No space left" in shown and "/secret" not in shown
            assert "/secret/folder/x" in client.get(path, headers=ADMIN).text


def test_only_an_administrator_sees_where_the_failing_database_is(new_settings, postgres):
    with (
        new_settings(admin_token="sesame", api_keys="one") as settings,
        serving(settings) as client,
        psycopg.connect(postgres, autocommit=True) as admin,
    ):
        address = conninfo_to_dict(settings.database_url.get_secret_value())
        admin.execute(f"ALTER DATABASE {address['dbname']} ALLOW_CONNECTIONS false")
        ended = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s"
        admin.execute(ended, [address["dbname"]])

        reply = client.get("/health/ready")
        assert (reply.status_code, reply.json()["code"]) == (503, "database_failed")
        assert address["host"] not in reply.text and address["dbname"] not in reply.text
        assert address["host"] in client.get("/health/ready", headers=ADMIN).text
