"""A list that was made on faulty data is corrected, and one that was made under older rules keeps its picks."""

from datetime import date

import pytest

from fundpick.pipeline.ingest.downloads import ingest_sources
from fundpick.pipeline.run import Run
from fundpick.simulator import stand_in
from fundpick.store.database import open_database
from fundpick.store.jobs import Kind
from tests.pipeline.test_publish import funds, scale
from tests.running import run_job, serving, sql

MONTH_END, PUBLISHED, CORRECTED = date(2024, 3, 28), date(2024, 4, 1), date(2024, 4, 4)


def halve_a_pick(settings, picks):
    for column in ("quota", "net_assets"):
        scale(settings, picks[0], column, 0.5, MONTH_END)


def lose_many_funds(settings, picks):
    lost = f"fund_id IN ('{picks[0]}', '{picks[1]}') OR hashtext(fund_id) %% 4 = 0"
    sql(settings, f"DELETE FROM quote_months WHERE month = '2024-03-01' AND ({lost})")


@pytest.mark.parametrize("fault", [halve_a_pick, lose_many_funds])
def test_a_faulty_file_that_is_mended_gives_a_new_edition_from_that_day_on(new_early, market_folder, fault):
    with stand_in(market_folder) as sources, new_early(**sources.urls) as settings:

        def update(until, today, change=lambda: None):
            sources.until = until
            sql(settings, "UPDATE source_files SET etag = NULL, checksum = 'older' WHERE name LIKE '%%202403.zip'")
            with open_database(settings) as database:
                ingest_sources(Run(settings, database, today))
            change()
            assert run_job(settings, Kind.TRAIN, today).errors == []

        with serving(settings, PUBLISHED) as client:
            best = [each["fund"]["id"] for each in client.get("/predictions").json()["items"]]
            best = [fund for fund in best if fund in funds(client.get("/picks").json())]
        update(MONTH_END, PUBLISHED, lambda: fault(settings, best))
        update(date(2024, 4, 3), CORRECTED)
        update(date(2024, 4, 15), date(2024, 4, 16))
        with serving(settings, date(2024, 4, 16)) as client:
            first, second = (client.get(f"/picks?as_of={day}").json() for day in ("2024-04-03", CORRECTED))
            assert (first["edition"], second["edition"], client.get("/picks").json()["edition"]) == (1, 2, 2)
            assert (best[0] in funds(first), best[0] in funds(second)) == (False, True)
            assert funds(client.get("/picks?edition=1").json()) == funds(first)
            (event,) = client.get("/events?kind=list_corrected&horizon=3m").json()["items"]
            assert (event["day"], event["edition"]) == (str(MONTH_END), 2)
            periods = client.get("/backtests?start=2024-04&keep_within=0").json()["periods"]
            assert [period["funds"] for period in periods] == [funds(first), funds(second)]


def test_a_file_with_a_third_of_the_funds_gives_no_list_until_it_is_whole(new_early, market_folder, served):
    with stand_in(market_folder, MONTH_END) as sources, new_early(**sources.urls) as settings:
        with open_database(settings) as database:
            ingest_sources(Run(settings, database, PUBLISHED))
        sql(settings, "DELETE FROM quote_months WHERE month = '2024-03-01' AND hashtext(fund_id) %% 3 <> 0")
        run_job(settings, Kind.TRAIN, PUBLISHED)
        with serving(settings, PUBLISHED) as client:
            assert client.get("/picks").json()["as_of"] == "2024-02-29"

        sources.until = date(2024, 4, 3)
        sql(settings, "UPDATE source_files SET etag = NULL, checksum = 'older' WHERE name LIKE '%%202403.zip'")
        assert run_job(settings, Kind.UPDATE, CORRECTED).errors == []
        with serving(settings, CORRECTED) as client:
            listed = client.get("/picks").json()
    assert (listed["as_of"], listed["edition"]) == (str(MONTH_END), 1)
    assert funds(listed) == funds(served.get(f"/picks?as_of={MONTH_END}").json())


def test_new_rules_reach_the_current_list_and_the_record_but_no_published_edition(new_early):
    today = date(2024, 3, 28)
    with new_early() as settings:
        sql(
            settings,
            "ALTER TABLE lists DISABLE TRIGGER append_only;"
            "UPDATE lists SET backfilled = false, published_on = day,"
            """ rules = rules || '{"criterion": "high_return"}'""",
        )
        with serving(settings, today) as client:
            served = client.get("/picks?as_of=2024-02-15").json()
        for _ in range(2):
            assert run_job(settings, Kind.TRAIN, today).errors == []
        with serving(settings, today) as client:
            again, now = client.get("/picks?as_of=2024-02-15").json(), client.get("/picks").json()
            assert (again["picks"], again["edition"], again["backfilled"]) == (served["picks"], 1, False)
            assert (now["edition"], now["criterion"]) == (2, "score")
            recomputed = client.get("/picks?as_of=2024-02-15&edition=2").json()
            assert recomputed["backfilled"]
            assert funds(recomputed) != funds(served)
            backtest = client.get("/backtests?start=2024-02&rebalance=monthly").json()
            assert backtest["periods"][0]["funds"] == funds(recomputed)
