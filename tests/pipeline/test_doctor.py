import json
import shutil
from datetime import date

import pytest

from fundpick.answers.operations.status import status
from fundpick.pipeline.doctor import diagnose
from fundpick.simulator import Fault, Reply
from tests.pipeline.small_sources import TODAY, small_sources
from tests.running import command, read, run_job, sql


@pytest.fixture
def sources(new_settings, tmp_path):
    with small_sources(new_settings, tmp_path / "served") as sources:
        yield sources


def failures(sources, today=TODAY, **settings):
    checks = diagnose(sources.run.settings.model_copy(update=settings), today).checks
    assert [check.name for check in checks] == ["cvm", "bcb", "b3", "database", "models"]
    return {check.name: check.detail for check in checks if not check.ok}


def test_a_sound_set_up_passes_with_one_question_for_each_source_and_nothing_is_stored(sources):
    assert failures(sources) == {}
    assert sorted(path.split("/")[1] for path, _ in sources.server.requests) == ["b3", "bcb", "cvm"]
    assert sources.sql("SELECT * FROM source_files") == [] and not sources.run.settings.models_folder.exists()
    assert failures(sources, date(2026, 6, 1)) == {}  # A mirror that has stopped still answers for the past.


@pytest.mark.parametrize(
    ("name", "fault", "cause"),
    [
        ("cvm", Reply(404), "404 Not Found"),
        ("cvm", Reply(200), "HTML page"),
        ("cvm", Reply(200, b"maintenance"), "begins with b'maintenance'"),
        ("bcb", Reply(403), "FUNDPICK_USER_AGENT"),
        ("bcb", Reply(200, b'[{"data": "27/03/2024", "valor": "10.65"}]'), "10.65 for 2024-03-27, which is not a rate"),
        ("b3", Reply(200, b'{"results": null}'), "no values for the last month, nor for 2024-01"),
        ("b3", Fault.HANG, "did not answer within"),
    ],
)
def test_a_failure_names_the_source_what_came_back_and_the_ways_round_it(sources, name, fault, cause):
    sources.server.fail(f"/{name}/", fault)
    detail = failures(sources, request_timeout=1 if fault is Fault.HANG else 60)[name]
    assert detail.startswith(name.upper())
    assert all(words in detail for words in (cause, f"FUNDPICK_{name.upper()}_URL", "fundpick ingest"))


def test_a_database_or_a_folder_that_cannot_be_used_names_its_setting(sources, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert "Set FUNDPICK_MODELS_DIR" in failures(sources, models_dir=tmp_path / "file" / "models")["models"]

    sql(sources.run.settings, "UPDATE alembic_version SET version_num = '9999'")
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage._replace(free=10**6))
    found = failures(sources)
    assert "from a newer fundpick" in found["database"] and "only 1 MB free" in found["models"]


def test_a_models_folder_that_is_not_the_databases_own_fails(populated, tmp_path):
    assert diagnose(populated, TODAY).checks[-1].ok
    elsewhere = diagnose(populated.model_copy(update={"models_dir": tmp_path}), TODAY).checks[-1]
    assert not elsewhere.ok and "the database's newest model" in elsewhere.detail


def test_the_command_fails_if_a_check_does_and_shows_no_password(sources):
    assert command(sources.run.settings, "doctor").returncode == 0
    wrong = {"database_url": "postgresql://me:hunter2@127.0.0.1:9/x", "b3_url": "http://me:hunter2@127.0.0.1:9"}
    ended = command(sources.run.settings.model_copy(update=wrong), "doctor", "--json")
    assert ended.returncode == 1 and "hunter2" not in ended.stdout + ended.stderr
    assert [check["name"] for check in json.loads(ended.stdout)["checks"] if not check["ok"]] == ["b3", "database"]


def quotes_asked_for(sources):
    return [path for path, _ in sources.server.requests if "inf_diario" in path]


def test_a_first_start_downloads_no_quotes_until_every_source_has_answered_or_been_replaced(sources):
    settings = sources.run.settings.model_copy(update={"b3_url": f"{sources.run.settings.b3_url}/wrong"})
    job = run_job(settings, today=TODAY)
    assert (job.state, job.step, quotes_asked_for(sources)) == ("failed", "Fetching benchmarks", [])
    assert "404 Not Found" in job.errors[0] and "FUNDPICK_B3_URL" in job.errors[1]
    [message] = read(settings, status, TODAY, settings).messages
    assert all(words in message.detail for words in ("B3", "404 Not Found", "FUNDPICK_B3_URL"))

    sources.load(sources.server.folder / "series" / "ibovespa.csv")
    run_job(settings, today=TODAY)
    assert sources.health()["cvm_quotes"].newest_day == TODAY


def test_a_first_start_downloads_no_quotes_for_models_that_it_could_not_save(sources, tmp_path):
    (tmp_path / "file").touch()
    job = run_job(sources.run.settings.model_copy(update={"models_dir": tmp_path / "file"}), today=TODAY)
    assert (job.step, quotes_asked_for(sources)) == ("Checking the folders", [])
    assert "Set FUNDPICK_MODELS_DIR" in job.errors[0]
