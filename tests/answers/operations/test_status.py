from dataclasses import replace
from datetime import date

from fundpick.answers.operations.jobs import why_not_ready
from fundpick.answers.operations.status import status
from fundpick.pipeline.jobs import run_now
from fundpick.simulator import Reply, stand_in
from fundpick.store.jobs import Kind
from tests.pipeline.small_sources import small_sources
from tests.running import LAST_DAY, TODAY, read, run_job, sql


def now(settings, today=TODAY):
    return read(settings, status, today, settings)


def codes(settings, today=TODAY):
    return [message.code for message in now(settings, today).messages]


def test_a_first_start_without_a_network_is_one_message(settings):
    assert codes(settings) == ["no_update_yet"]
    assert len(run_job(settings).errors) > 1

    answer = now(settings)
    [message] = answer.messages
    assert (message.code, message.values["sources"]) == ("sources_unreachable", "CVM, BCB, B3")
    assert message.detail == read(settings, why_not_ready)
    assert "Errno" not in message.detail + "".join(source.error or "" for source in answer.sources)


def test_one_failing_provider_is_one_message(new_populated, market_folder):
    with stand_in(market_folder) as sources, new_populated(**sources.urls) as settings:
        sources.fail("sgs", Reply(400))
        job = run_job(settings)
        assert (len(job.errors), job.step, job.result.latest_complete_day) == (2, "Fetching benchmarks", LAST_DAY)
        [message] = now(settings).messages
        assert (message.code, message.values["source"]) == ("source_failing", "BCB")
        assert "400" in message.detail


def test_staleness_is_that_of_the_answers_however_fresh_the_data(new_populated):
    with new_populated() as settings:
        assert (now(settings).as_of, now(settings).stale, codes(settings)) == (LAST_DAY, False, [])
        unscored = "SELECT id FROM scorings WHERE recipe = 'paper' AND horizon = '1m' AND day > '2024-12-31'"
        sql(settings, "DROP FUNCTION refuse_change CASCADE")
        sql(settings, f"DELETE FROM predictions WHERE scoring_id IN ({unscored})")
        sql(settings, f"DELETE FROM scorings WHERE id IN ({unscored})")

        answer = now(settings)
        assert (answer.latest_complete_day, answer.as_of, answer.stale) == (LAST_DAY, date(2024, 12, 31), True)
        assert [(model.recipe, model.horizon) for model in answer.models if model.stale] == [("paper", "1m")]
        [message] = answer.messages
        assert message.code == "answers_lag"
        assert message.values == {"versions": "paper-1m-2024q4", "as_of": answer.as_of, "latest": LAST_DAY}


def test_having_no_worker_is_a_problem_once_an_update_is_overdue_and_the_sources_are_not_blamed(new_populated):
    with new_populated() as settings:
        sql(settings, "UPDATE jobs SET finished_at = now() - interval '3 hours'")
        assert codes(settings, date(2025, 2, 3)) == ["update_overdue"]
        assert codes(settings.model_copy(update={"update_interval": 86400})) == []


def test_a_running_job_whose_process_is_gone_needs_a_worker(settings, database):
    sql(settings, "INSERT INTO jobs (kind, arguments, actor, state) VALUES ('update', '{}', 'cli', 'running')")
    assert codes(settings) == ["job_unattended"]
    with database.lock("updates"):
        assert codes(settings) == ["update_running"]


def test_it_shows_while_past_versions_are_being_filled_in(new_populated):
    with new_populated() as settings:
        assert not now(settings).backfilling
        sql(settings, "UPDATE jobs SET state = 'running'")
        assert now(settings).backfilling

        sql(settings, "UPDATE jobs SET state = 'succeeded'")
        sql(settings, "INSERT INTO jobs (kind, arguments, actor, state) VALUES ('update', '{}', 'cli', 'queued')")
        assert not now(settings).backfilling


def test_a_blocker_is_shown_once(settings):
    [blocker] = run_job(settings, Kind.TRAIN).result.blockers
    assert [message.detail for message in now(settings).messages] == [blocker]


def test_a_first_start_shows_progress_and_no_alarm_but_a_frozen_source_stays_one(new_settings, tmp_path):
    today, seen = date(2024, 6, 3), []

    def look(step, done, total):
        if step.startswith(("Fetching", "Storing")):
            answer = now(settings, today)
            seen.append(({message.code for message in answer.messages}, any(each.stale for each in answer.sources)))

    with small_sources(new_settings, tmp_path) as sources:
        settings, run = sources.run.settings, replace(sources.run, today=today, progress=look)
        run_now(run, Kind.UPDATE, {}, "test")
        assert len(seen) > 10 and all(each == ({"update_running"}, False) for each in seen)

        seen.clear()
        run_now(run, Kind.UPDATE, {}, "test")
        assert seen and all("source_frozen" in codes and stale for codes, stale in seen)
