import shutil
from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.pipeline.ingest.downloads import ingest_sources
from fundpick.pipeline.ingest.loader import FileReport
from fundpick.pipeline.run import Run
from fundpick.quant.market.facts import DATED, facts_on
from fundpick.simulator import Fault, Reply, Scenario, simulate, stand_in, write_market
from fundpick.sources.archives import bundle
from fundpick.sources.quotes import monthly_path, yearly_path
from fundpick.sources.registry import PATHS
from fundpick.store import source_files
from fundpick.store.database import CHANGES, open_database
from fundpick.store.facts import read_timeline
from fundpick.store.market import load_market
from tests.pipeline.small_sources import (
    BONDS,
    EQUITY,
    QUOTE_HEADER,
    class_row,
    month_of_quotes,
    quote,
    small_sources,
    table,
    text,
)

JANUARY, FEBRUARY, MARCH = (date(2024, month, 1) for month in (1, 2, 3))
PAGE = b"<!DOCTYPE html><html>Try later</html>"


@pytest.fixture
def sources(new_settings, tmp_path):
    with small_sources(new_settings, tmp_path / "served") as sources:
        yield sources


def test_a_dirty_market_comes_out_as_its_truth(new_settings, tmp_path):
    scenario = Scenario(date(2023, 1, 1), date(2024, 12, 31), equity_funds=100, dirt=True)
    truth = simulate(scenario)
    write_market(truth, tmp_path)
    with (
        stand_in(tmp_path) as server,
        new_settings(history_start="2023-01", **server.urls) as settings,
        open_database(settings) as database,
    ):
        assert ingest_sources(Run(settings, database, date(2025, 1, 2))).errors == []
        with database.reading() as connection:
            market = load_market(connection, truth.market.funds, scenario.first_day, scenario.last_day)
            timeline = read_timeline(connection)
    np.testing.assert_allclose(np.prod(1 + market.returns, axis=0), np.prod(1 + truth.market.returns, axis=0), 1e-6)
    days = pl.DataFrame({"day": truth.market.days[::20]})
    wanted = truth.funds.join(days, how="cross").filter(pl.col("day") >= pl.col("first_day"))
    wanted = wanted.select("fund_id", "day", subclass_id=pl.lit(""))
    # No file tells the earlier status of a fund that was born as a class and has been cancelled since.
    found = facts_on(timeline, wanted, DATED).with_columns(pl.col("status").fill_null("active"))
    assert found.equals(facts_on(truth.timeline, wanted, DATED))


def test_every_fund_is_stored_and_empty_cells_stay_empty(sources):
    report = sources.ingest()
    assert report.changed and not report.errors and not sources.holes()
    assert FileReport("inf_diario_fi_202401.zip", 44, 44, 0, {}) in report.files
    assert sources.sql('SELECT id, "group" FROM funds ORDER BY id') == [(EQUITY, "equity"), (BONDS, "bonds")]
    assert sources.data()["quotes"][0] == (EQUITY, "", "FI", date(2024, 1, 2), None, 1.5, 1000, 0, 0, 150)
    assert sources.sql("SELECT min(day) FROM benchmarks") == [(date(2023, 12, 1),)]
    assert sources.health()["cvm_quotes"].newest_day == date(2024, 3, 28)


def test_a_second_run_downloads_changes_and_announces_nothing(sources):
    with sources.run.database.connect() as listener:
        listener.autocommit = True
        listener.execute(f"LISTEN {CHANGES}")
        sources.ingest()
        listener.execute("SELECT")
        assert list(listener.notifies(timeout=0))
        before, report = sources.data(), sources.ingest()
        listener.execute("SELECT")
        assert not list(listener.notifies(timeout=0))
    assert (report.files, report.errors, report.changed, sources.data()) == ([], [], False, before)
    assert {status for path, status in sources.server.requests if "/cvm/" in path} == {304}


def test_a_file_that_is_served_again_unchanged_is_not_read(sources):
    sources.ingest()
    sources.put_quotes(MARCH, month_of_quotes(MARCH))
    assert sources.ingest().files == []


def test_a_revision_rewrites_only_the_lines_it_changes(sources):
    sources.put_classes([class_row(EQUITY), class_row(BONDS)])
    sources.ingest()
    untouched = f"SELECT xmin::text FROM quote_months WHERE fund_id = '{BONDS}'"
    before = sources.sql(untouched)
    sources.put_quotes(JANUARY, [quote(EQUITY, "2024-01-03", 1.6), *month_of_quotes(JANUARY)[2:]])
    assert sources.ingest().files == [FileReport("inf_diario_fi_202401.zip", 43, 1, 1, {})]
    first = sources.sql(f"SELECT day, quota FROM quotes WHERE fund_id = '{EQUITY}' ORDER BY day LIMIT 1")
    assert first == [(date(2024, 1, 3), 1.6)]
    assert sources.sql(untouched) == before


def _zipped(data):
    return bundle({"inf_diario_fi_202402.csv": data})


ROWS = month_of_quotes(FEBRUARY)
WHOLE = text(QUOTE_HEADER, *ROWS)
SPOILT = {
    "cut short, or is not a zip": _zipped(WHOLE)[:-30],
    "last line is incomplete": _zipped(WHOLE[:-30]),
    "HTML page": PAGE,
    "does not match its checksum": _zipped(WHOLE)[:70] + bytes(8) + _zipped(WHOLE)[78:],
    "no column VL_QUOTA": _zipped(WHOLE.replace(b"VL_QUOTA", b"VL_COTA")),
    "VL_QUOTA is mostly empty": _zipped(WHOLE.replace(b";1.5;", b";;")),
    "lost most of its rows: 4 for 2024-02": _zipped(text(QUOTE_HEADER, *ROWS[:4])),
    "lost most of its rows: 2 for equity funds": _zipped(text(QUOTE_HEADER, *ROWS[17:])),
    "dated outside its period": _zipped(WHOLE.replace(b"2024-02", b"2024-01")),
    "line 2, column VL_QUOTA: 'oops'": _zipped(WHOLE.replace(b";1.5;", b";oops;", 1)),
    "line 2 has 9 fields": _zipped(WHOLE.replace(b";1.5;", b";", 1)),
}


def test_a_spoilt_file_is_refused_by_name_and_cause_while_others_load(sources):
    sources.ingest()
    cached = sources.run.settings.cache_folder / "inf_diario_fi_202402.zip"
    february = "SELECT * FROM quotes WHERE extract(month FROM day) = 2"
    before = cached.read_bytes(), sources.sql(february)
    for number, (cause, body) in enumerate(SPOILT.items()):
        sources.put(monthly_path(FEBRUARY), body)
        sources.put_quotes(MARCH, [*month_of_quotes(MARCH), quote(EQUITY, "2024-03-30", 2 + number)])
        report = sources.ingest()
        [error] = report.errors
        assert error.startswith("inf_diario_fi_202402.zip") and cause in error
        assert [(file.name, file.rows_stored) for file in report.files] == [("inf_diario_fi_202403.zip", 1)]
        assert (cached.read_bytes(), sources.sql(february)) == before
    assert sources.health()["cvm_quotes"].error == error
    assert sources.holes() == []


def test_passing_faults_end_in_the_same_data(sources, new_settings, tmp_path):
    sources.ingest()
    with small_sources(new_settings, tmp_path / "flaky") as flaky:
        faults = [Reply(502), Reply(200, PAGE), Fault.CUT, Reply(200, b"PK\3\4", "application/zip"), Reply(403)]
        parts = ["classe.zip", "hist.zip", "extrato", "202401", "202402", "202403", "sgs.11", "sgs.12", "/b3/"]
        for part, fault in zip(parts, faults * 2, strict=False):
            flaky.server.fail(part, fault, times=2)
        assert flaky.ingest().errors == []
        assert flaky.data() == sources.data()


def test_a_run_cut_off_inside_any_transaction_is_finished_by_the_next(sources, new_settings, tmp_path, monkeypatch):
    sources.ingest()
    record, finished = source_files.record_success, set()

    def die_once_per_file(connection, name, *arguments, **values):
        record(connection, name, *arguments, **values)
        if name not in finished:
            finished.add(name)
            raise KeyboardInterrupt

    with small_sources(new_settings, tmp_path / "interrupted") as interrupted:
        monkeypatch.setattr(source_files, "record_success", die_once_per_file)
        for _ in range(10):
            with pytest.raises(KeyboardInterrupt):
                interrupted.ingest()
        assert interrupted.ingest().errors == []
        assert interrupted.data() == sources.data()


@pytest.mark.parametrize(("fault", "cause"), [(Reply(403), "403 Forbidden"), (Fault.HANG, "did not answer within")])
def test_a_source_that_is_down_is_given_up_on_and_shows_since_when(sources, fault, cause):
    sources.ingest()
    before = sources.data()
    sources.server.fail("/cvm/", fault)
    long_ago = {"history_start": "2023-11", "request_timeout": 0.3}
    assert sum("CVM" in error for error in sources.ingest(**long_ago).errors) <= 4
    first = sources.health()
    assert cause in first["cvm_quotes"].error and cause in first["cvm_registry"].error
    sources.ingest(**long_ago)
    assert sources.health()["cvm_quotes"].failing_since == first["cvm_quotes"].failing_since
    assert sources.data()["quotes"] == before["quotes"]
    sources.server.faults.clear()
    assert sources.ingest().errors == []
    assert not any(health.failing_since or health.error for health in sources.health().values())


def test_a_password_in_an_address_stays_out_of_errors(sources):
    errors = sources.ingest(cvm_url="http://someone:hunter2@127.0.0.1:9/cvm").errors
    assert "could not be reached" in errors[0] and "hunter2" not in str(errors)
    assert sources.holes() == ["No registry with equity funds has been loaded"]


def test_a_missing_month_is_an_error_only_between_others(sources):
    (sources.server.folder / "cvm" / monthly_path(FEBRUARY)).unlink()
    [error] = sources.ingest(date(2024, 4, 2), history_start="2023-12").errors
    assert error.startswith("inf_diario_fi_202402.zip: missing") and sources.holes() == [error]
    sources.put_quotes(FEBRUARY, ROWS)
    assert sources.ingest().errors == [] == sources.holes()


@pytest.mark.parametrize("name", ["inf_diario_fi_202401.zip", "cad_fi_hist.zip"])
def test_a_file_that_never_loaded_is_a_hole_until_a_local_copy_covers_it(sources, name):
    sources.server.fail(name, Reply(500))
    sources.ingest()
    [hole] = sources.holes()
    assert hole.startswith(name)
    sources.load(*sources.server.folder.rglob(name))
    assert sources.holes() == []


def test_an_unfinished_month_that_cannot_be_refreshed_is_a_hole(sources):
    sources.server.until = date(2024, 2, 20)
    sources.ingest()
    sources.server.until = None
    sources.server.fail("202402", Reply(500))
    sources.ingest()
    assert "stops before the month's end" in sources.holes()[0]


def test_months_may_move_into_a_yearly_file_and_history_may_start_earlier(sources):
    sources.ingest(history_start="2024-02")
    months = {
        f"inf_diario_fi_{m:%Y%m}.csv": text(QUOTE_HEADER, *month_of_quotes(m)) for m in (JANUARY, FEBRUARY, MARCH)
    }
    shutil.rmtree((sources.server.folder / "cvm" / monthly_path(MARCH)).parent)
    sources.put(yearly_path(MARCH), bundle(months))
    assert not sources.ingest(history_start="2024-02").changed
    assert sources.ingest().errors == []
    assert sources.sql("SELECT count(*), min(day) FROM quotes") == [(122, date(2024, 1, 2))]
    assert sources.sql("SELECT min(day) FROM benchmarks") == [(date(2023, 12, 1),)]


def test_only_the_last_twelve_stored_months_are_rechecked(sources):
    for month in (date(2023, number, 1) for number in range(3, 13)):
        sources.put_quotes(month, [quote(EQUITY, month)])
    sources.ingest(history_start="2023-03")
    sources.ingest(date(2024, 6, 3), history_start="2023-03")
    asked = [path for path, status in sources.server.requests if "inf_diario" in path and status == 304]
    assert len(asked) == 12 and asked[0].endswith("202304.zip")


def test_a_rare_unreadable_row_of_a_download_is_set_aside_and_blocks_no_other_fund(sources):
    others = [quote(f"{number:08}000100", "2024-02-01") for number in range(1, 1001)]
    odd = [quote(BONDS, "2024-02-03", "oops"), quote("?" * 14, "2024-02-03")]
    sources.put_quotes(FEBRUARY, [*ROWS, *others, *odd])
    set_aside = {"not_a_number": 1, "not_a_cnpj": 1}
    assert FileReport("inf_diario_fi_202402.zip", 1040, 1038, 0, set_aside) in sources.ingest().files


def test_benchmarks_are_fetched_again_only_where_recent_or_missing(sources):
    sources.ingest()
    before = sources.data()
    sources.ingest()
    assert all("dataInicial=27/02/2024" in path for path, _ in sources.server.requests if "/bcb/" in path)
    with sources.run.database.writing() as connection:
        connection.exec_driver_sql("DELETE FROM benchmarks WHERE day BETWEEN '2024-01-04' AND '2024-01-25'")
    assert sources.holes()[0] == "cdi: no values between 2024-01-03 and 2024-01-26"
    sources.ingest()
    assert sources.data() == before


def test_no_new_values_is_not_an_error_but_any_other_404_is(sources):
    sources.ingest()
    sources.server.fail("sgs.12", Reply(200, b'{"erro": {"detail": "Value(s) not found"}}'))
    sources.server.fail("sgs.11", Reply(404))
    assert sources.ingest().errors == ["selic: the source answered 404 Not Found"]


@pytest.mark.parametrize(
    ("part", "empty"), [("/b3/", b'{"results": null}'), ("sgs.12", b'{"erro": {"detail": "Value(s) not found"}}')]
)
def test_an_empty_answer_for_the_past_is_asked_for_again(sources, part, empty):
    sources.server.fail(part, Reply(200, empty), times=2)
    assert sources.ingest().errors == []
    assert sources.sql("SELECT min(day), count(*) FROM benchmarks GROUP BY name") == [(date(2023, 12, 1), 81)] * 3


def test_a_source_that_refuses_the_user_agent_can_be_sent_another(sources):
    sources.server.refused_agents = {"fundpick"}
    assert all("FUNDPICK_USER_AGENT" in error for error in sources.ingest().errors[:4])
    assert sources.data()["benchmarks"] == []
    assert sources.ingest(user_agent="Mozilla/5.0 (compatible; fundpick)").errors == []


@pytest.mark.parametrize(
    ("first", "last", "holes"),
    [("2024-01-09", "2024-01-16", 3), ("2024-01-09", "2024-01-10", 0), ("2023-12-01", "2024-01-03", 0)],
)
def test_a_short_or_leading_hole_in_a_benchmark_is_fetched_again(sources, first, last, holes):
    sources.ingest()
    before = sources.data()
    with sources.run.database.writing() as connection:
        connection.exec_driver_sql(f"DELETE FROM benchmarks WHERE day BETWEEN '{first}' AND '{last}'")
    assert len(sources.holes()) == holes
    sources.ingest()
    assert sources.data() == before


def test_only_the_file_of_unadapted_funds_may_lose_most_of_its_rows(sources):
    for count in (20, 2):
        ids = [f"{number:08}000100" for number in range(1, count + 1)]
        sources.put(PATHS["unadapted"], table("cad_fi.csv", *({"CNPJ_FUNDO": fund} for fund in ids)))
        sources.put(PATHS["terms"], table("extrato_fi.csv", *({"CNPJ_FUNDO_CLASSE": fund} for fund in ids)))
        errors = sources.ingest().errors
    assert errors == ["extrato_fi.csv: it has lost most of its rows: 2 for extrato, from 20"]
