import errno
from datetime import date

import pytest
import skops.io

from fundpick.answers.models.queries import ModelsQuery
from fundpick.answers.models.reader import list_versions
from fundpick.answers.operations.status import status
from fundpick.answers.picks.predictions import predictions
from fundpick.answers.picks.queries import PicksQuery, PredictionsQuery
from fundpick.answers.picks.reader import picks
from fundpick.errors import NotReady
from fundpick.pipeline import predict, train
from fundpick.pipeline.ingest.local_files import ingest_files
from fundpick.pipeline.run import Run
from fundpick.quant.market.calendar import business_days
from fundpick.quant.recipes import gates
from fundpick.simulator import Reply, stand_in
from fundpick.store import model_files
from fundpick.store.database import open_database
from fundpick.store.jobs import Kind
from tests.running import FIRST_DAY, LAST_DAY, TODAY, eventually, read, run_job, sql, working

MODELS = [{"recipe": recipe, "horizon": horizon} for recipe in ("peer", "paper") for horizon in ("3m", "1m")]
START = f"{FIRST_DAY:%Y-%m}"
STORED = [
    "versions",
    "promotions",
    "universes",
    "universe_funds",
    "scorings",
    "predictions",
    "quote_months",
    "funds",
    "fund_facts",
    "benchmarks",
]


def versions(settings, **query):
    return [item.version for item in read(settings, list_versions, ModelsQuery(**query)).items]


def predicted(settings, day, **model):
    answer = read(settings, predictions, PredictionsQuery(as_of=day, **model), TODAY)
    return answer.as_of, answer.model, answer.items


def updates_ended(settings):
    return sql(settings, "SELECT count(*) FROM jobs WHERE state = 'succeeded'")[0][0]


def test_a_scheduler_adds_each_quarters_versions_once_and_sees_no_later_data(new_settings, market_folder, populated):
    with (
        stand_in(market_folder, until=date(2024, 3, 27)) as sources,
        new_settings(history_start=START, update_interval=0.5, **sources.urls) as settings,
        working(settings),
    ):

        def move_to(day):
            sources.until, ended = day, updates_ended(settings)
            eventually(lambda: updates_ended(settings) >= ended + 2)
            return versions(settings)

        before = move_to(date(2024, 3, 27))
        after = move_to(date(2024, 3, 28))
        assert before == ["{recipe}-{horizon}-2023q4".format(**model) for model in MODELS]
        assert after == [name.replace("2023q4", "2024q1") for name in before] + before
        assert move_to(date(2024, 4, 2)) == after
        for model in MODELS:
            for day in (date(2024, 2, 29), date(2024, 3, 28)):
                assert predicted(settings, day, **model) == predicted(populated, day, **model)


def test_after_downtime_each_missed_month_gets_its_own_quarters_version(new_early, market_folder, populated):
    with stand_in(market_folder, date(2024, 7, 3)) as sources, new_early(**sources.urls) as settings:
        run_job(settings)

        listed = read(settings, list_versions, ModelsQuery(recipe="peer", horizon="3m")).items
        assert [(item.active, item.backfilled) for item in listed] == [(True, False), (False, True), (False, False)]
        assert predicted(settings, date(2024, 4, 30)) == predicted(populated, date(2024, 4, 30))


def test_a_second_update_changes_nothing_and_downloads_nothing(new_populated, market_folder):
    def rows(settings):
        return [sql(settings, f"SELECT count(*), max(xmin::text::bigint) FROM {table}") for table in STORED]

    with stand_in(market_folder) as sources, new_populated(**sources.urls) as settings:
        before = rows(settings)
        job = run_job(settings)

        assert (job.errors, job.result.trained, job.result.rows_stored) == ([], [], 0)
        assert rows(settings) == before
        assert {code for path, code in sources.requests if path.startswith("/cvm")} <= {304, 404}


def test_a_late_filing_changes_an_open_day_but_never_a_final_one(new_populated):
    with new_populated() as settings:
        final, open_ = predicted(settings, date(2024, 12, 31)), predicted(settings, LAST_DAY)
        fund = open_[2][0].fund.id
        sql(settings, f"DELETE FROM quote_months WHERE fund_id = '{fund}' AND month >= '2024-12-01'")
        run_job(settings, Kind.TRAIN)

        assert predicted(settings, date(2024, 12, 31)) == final
        assert {item.fund.id for item in predicted(settings, LAST_DAY)[2]} == {item.fund.id for item in open_[2]} - {
            fund
        }
        stored = f"SELECT count(*) FROM universes WHERE day = '{LAST_DAY}' AND \"group\" = 'equity'"
        assert sql(settings, stored) == [(2,)]


def test_too_short_a_history_is_reported_and_is_no_failure(new_settings, market_folder):
    with stand_in(market_folder) as sources, new_settings(history_start="2022-09", **sources.urls) as settings:
        job = run_job(settings)
        assert (job.state, job.result.trained) == ("succeeded", [])
        with pytest.raises(NotReady, match=r"Too short to train.*HISTORY_START"):
            read(settings, picks, PicksQuery(), TODAY)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("DELETE FROM quote_months WHERE month = '2023-05-01'", "202305.zip: missing"),
        ("DELETE FROM benchmarks WHERE name = 'selic' AND day = '2023-05-02'", "selic series lacks 1 business days"),
        ("DELETE FROM benchmarks WHERE name = 'cdi'", "No cdi is stored"),
    ],
)
def test_a_hole_in_the_data_blocks_new_answers_and_keeps_the_old(new_populated, damage, cause):
    with new_populated() as settings:
        sql(settings, damage)
        job = run_job(settings, Kind.TRAIN)

        assert cause in job.result.blockers[0]
        assert job.result.blockers[0] in [each.detail for each in read(settings, status, TODAY, settings).messages]
        assert len(read(settings, picks, PicksQuery(), TODAY).picks) == 6


def test_while_a_source_is_down_the_last_picks_are_served_and_turn_stale(new_populated, market_folder):
    with stand_in(market_folder) as sources, new_populated(**sources.urls) as settings:
        sources.fail("sgs.12", Reply(400))
        later = date(2025, 2, 3)
        assert run_job(settings, today=later).state == "failed"

        answer, now = read(settings, picks, PicksQuery(), later), read(settings, status, later, settings)
        assert (answer.as_of, answer.stale, len(answer.picks)) == (date(2024, 12, 31), True, 6)
        assert [source.source for source in now.sources if source.failing_since] == ["cdi"]
        assert "CVM has given nothing new since 2025-01-16." in " ".join(each.detail for each in now.messages)


def test_a_version_that_fails_its_gates_never_serves_and_is_not_retried_on_the_same_data(
    new_early, market_folder, monkeypatch
):
    with stand_in(market_folder, date(2024, 4, 2)) as sources, new_early(**sources.urls) as settings:
        with monkeypatch.context() as patch:
            patch.setattr(gates, "MIN_TRAINING_FUNDS", 1000)
            assert "1000 are needed" in run_job(settings).result.rejected["peer-3m-2024q1"][0]
        assert run_job(settings).result.trained == []

        day, model, _ = predicted(settings, None)
        assert (day, model.version) == (date(2024, 4, 2), "peer-3m-2023q4")
        messages = {message.code: message.values for message in read(settings, status, TODAY, settings).messages}
        assert "peer-3m-2024q1" in messages["versions_rejected"]["versions"]
        assert "failed its gates" in run_job(settings, Kind.PROMOTE, version="peer-3m-2024q1", reason="").errors[0]

        run_job(settings, Kind.RETRAIN, recipe="peer", horizon="3m")
        assert [predicted(settings, day)[1].version for day in (date(2024, 3, 28), None)] == [
            "peer-3m-2023q4",
            "peer-3m-2024q1-r2",
        ]

        run_job(settings, Kind.PROMOTE, version="peer-3m-2023q4", reason="back")
        for sources.until, live in [(date(2024, 6, 27), "peer-3m-2023q4"), (date(2024, 6, 28), "peer-3m-2024q2")]:
            run_job(settings)
            assert predicted(settings, None)[0] == sources.until
            assert versions(settings, recipe="peer", horizon="3m", active=True) == [live]


def test_an_unusable_file_is_reported_and_gets_a_successor(new_populated):
    with new_populated(recipes=["peer"]) as settings:
        before = predicted(settings, None)
        for path in settings.models_folder.glob("peer-3m-2024q[34].*"):
            path.write_bytes(path.read_bytes() + b"!")

        assert "checksum" in run_job(settings, Kind.PROMOTE, version="peer-3m-2024q3", reason="").errors[0]
        assert predicted(settings, None) == before
        assert run_job(settings, Kind.TRAIN).result.trained == ["peer-3m-2024q4-r2"]
        assert run_job(settings, Kind.TRAIN).result.trained == []

        listed = read(settings, list_versions, ModelsQuery(recipe="peer", horizon="3m")).items
        assert [(item.active, bool(item.file_fault)) for item in listed[:4]] == [
            (True, False),
            (False, True),
            (False, True),
            (False, False),
        ]
        assert predicted(settings, None)[2] == before[2]
        assert predicted(settings, date(2024, 12, 31))[1].version == "peer-3m-2024q4"

        assert run_job(settings, Kind.RETRAIN, version="peer-3m-2024q3").result.trained == ["peer-3m-2024q3-r2"]
        assert predicted(settings, None)[1].version == "peer-3m-2024q3-r2"


def test_a_worker_loads_a_live_model_once_but_checks_its_file_every_time(new_populated, monkeypatch):
    with new_populated() as settings:
        first, second = (item.fund.id for item in predicted(settings, LAST_DAY)[2][:2])
        unfile = "DELETE FROM quote_months WHERE fund_id = '{}' AND month >= '2024-12-01'".format
        sql(settings, unfile(first))
        run_job(settings, Kind.TRAIN)

        loaded, load = [], model_files.load
        monkeypatch.setattr(model_files, "load", lambda folder, file: loaded.append(file.name) or load(folder, file))
        next(settings.models_folder.glob("peer-3m-2024q4.*")).write_bytes(b"spoilt")
        sql(settings, unfile(second))

        assert run_job(settings, Kind.TRAIN).result.trained == ["peer-3m-2024q4-r2"]
        assert [name.split(".")[0] for name in loaded] == ["peer-3m-2024q4-r2"]
        for model in MODELS:
            assert second not in {item.fund.id for item in predicted(settings, LAST_DAY, **model)[2]}


@pytest.mark.parametrize("table", STORED[:6])
def test_the_record_is_append_only(populated, table):
    with pytest.raises(Exception, match="append-only"):
        sql(populated, f"DELETE FROM {table} WHERE false")


def test_a_later_history_start_is_too_short_and_breaks_nothing(new_early, market_folder):
    with stand_in(market_folder, date(2024, 4, 2)) as sources, new_early(**sources.urls) as settings:
        job = run_job(settings.model_copy(update={"history_start": "2021-12"}))
        assert (job.errors, job.result.trained) == ([], [])
        assert "Too short to train" in job.result.blockers[0]
        assert [(day, model.version) for day, model, _ in [predicted(settings, None)]] == [
            (sources.until, "peer-3m-2023q4")
        ]


def test_a_local_file_of_one_fund_neither_moves_the_picks_on_nor_hides_a_hole(new_populated, simulation, tmp_path):
    fund = simulation.market.funds[0]

    def load_one_fund(settings, first, last):
        days = business_days(first, last).tolist()
        rows = [f"{fund};{day};;1.5;;;;500" for day in days]
        header = "CNPJ_FUNDO;DT_COMPTC;VL_TOTAL;VL_QUOTA;VL_PATRIM_LIQ;CAPTC_DIA;RESG_DIA;NR_COTST"
        (tmp_path / "one.csv").write_text("\n".join([header, *rows]))
        with open_database(settings) as database:
            assert ingest_files(Run(settings, database, date(2025, 4, 2)), [tmp_path / "one.csv"]).errors == []
        return run_job(settings, Kind.TRAIN, today=date(2025, 4, 2)).result

    with new_populated() as settings:
        sql(
            settings,
            "INSERT INTO benchmarks SELECT name, later, value FROM benchmarks,"
            " generate_series(DATE '2025-01-17', '2025-04-01', '1 day') AS later WHERE day = '2025-01-15'",
        )
        result = load_one_fund(settings, date(2025, 1, 16), date(2025, 3, 31))
        assert (result.latest_complete_day, result.trained) == (LAST_DAY, [])

        sql(settings, "DELETE FROM quote_months WHERE month = '2023-05-01'")
        assert "2023-05 has only 1 funds" in load_one_fund(settings, date(2023, 5, 1), date(2023, 5, 31)).blockers[0]


def test_a_models_folder_that_takes_no_file_is_named_and_the_last_good_version_goes_on(
    new_early, market_folder, monkeypatch
):
    def full(path, mode):
        raise OSError(errno.ENOSPC, "No space left on device")

    with stand_in(market_folder, date(2024, 4, 10)) as sources, new_early(**sources.urls) as settings:
        with monkeypatch.context() as patch:
            patch.setattr(model_files, "whole_file", full)
            (error,) = run_job(settings).errors
        assert f"{settings.models_folder}: No space left" in error
        assert [(day, model.version) for day, model, _ in [predicted(settings, None)]] == [
            (sources.until, "peer-3m-2023q4")
        ]
        answer = read(settings, picks, PicksQuery(), TODAY)
        assert (answer.as_of, answer.model.version) == (date(2024, 3, 28), "peer-3m-2023q4")

        assert "peer-3m-2024q1" in run_job(settings).result.trained
        assert read(settings, picks, PicksQuery(), TODAY).edition == 2


def test_a_file_that_skops_cannot_load_gets_a_successor(new_populated, monkeypatch):
    with new_populated(recipes=["peer"]) as settings:
        broken, loads = next(settings.models_folder.glob("peer-3m-2024q4.*")).read_bytes(), skops.io.loads
        monkeypatch.setattr(skops.io, "loads", lambda data: len(None) if data == broken else loads(data))
        monkeypatch.setattr(predict, "_in_use", {})
        sql(settings, "UPDATE quote_months SET shareholders[10] = 12345 WHERE month = '2025-01-01'")
        job = run_job(settings, Kind.TRAIN)
        assert (job.errors, job.result.trained) == ([], ["peer-3m-2024q4-r2"])


@pytest.mark.parametrize("shareholders", [0, 10_000_000])
def test_another_min_shareholders_is_refused_and_changes_no_answer(new_populated, shareholders):
    with new_populated(min_shareholders=shareholders) as settings:
        before = sql(settings, "SELECT count(*) FROM universes")
        (error,) = run_job(settings, Kind.TRAIN).errors
        assert f"FUNDPICK_MIN_SHAREHOLDERS is {shareholders}, but" in error and "are for 100" in error
        assert sql(settings, "SELECT count(*) FROM universes") == before


def test_a_file_that_a_crash_left_unregistered_is_removed_but_another_databases_is_not(new_populated, monkeypatch):
    with new_populated(recipes=["peer"]) as settings:
        (settings.models_folder / "peer-3m-2024q4.0000abcd.skops").write_bytes(b"another database's")
        before = set(settings.models_folder.iterdir())
        with monkeypatch.context() as patch:
            patch.setattr(train, "register", lambda connection, card: 1 / 0)
            assert run_job(settings, Kind.RETRAIN, horizon="3m").errors
        assert len(set(settings.models_folder.iterdir()) - before) == 1
        run_job(settings, Kind.TRAIN)
        assert set(settings.models_folder.iterdir()) == before
