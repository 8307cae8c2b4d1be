"""One service lives through a quarter's end, with a late filer, a revision, a run on a pick and a rollback."""

import csv
import io
import json
from dataclasses import dataclass
from datetime import date

import httpx
import pytest

from fundpick.answers.backtests.queries import PicksBacktestQuery
from fundpick.answers.backtests.strategies import picks_backtest
from fundpick.answers.models.reader import rollback_target
from fundpick.answers.operations.status import status
from fundpick.answers.queries import ModelChoice
from fundpick.pipeline.ingest.downloads import ingest_sources
from fundpick.pipeline.run import Run
from fundpick.simulator import Scenario, simulate, stand_in, write_market
from fundpick.store.database import open_database
from fundpick.store.jobs import Kind
from tests.running import TODAY, command, read, run_job, serving, sql

SCENARIO = Scenario(date(2021, 3, 1), date(2024, 11, 8), equity_funds=40, widely_held=1, seed=3)
FIRST_UPDATE = date(2024, 9, 12)


def funds(answer):
    return [pick["fund"]["id"] for pick in answer["picks"]]


def the_list(answer):
    """What must never change. The warnings follow the daily data, and the evidence follows revisions."""
    picks = [pick | {"warnings": None} for pick in answer["picks"]]
    return [picks, *(answer[name] for name in ("as_of", "published_at", "edition", "model", "excluded", "backfilled"))]


def scale(settings, fund, column, factor, first, last=date.max):
    sql(
        settings,
        f"UPDATE quote_months SET {column} = ARRAY(SELECT value * CASE WHEN d BETWEEN '{first}' AND '{last}'"
        f" THEN {factor} ELSE 1 END FROM unnest({column}, day) AS u(value, d)) WHERE fund_id = '{fund}'",
    )


@dataclass
class Story:
    client: httpx.Client
    settings: object
    served: dict  # What /picks gave after each step, by the step's name.
    polled: list
    late: str
    deserted: str


@pytest.fixture(scope="module")
def story(new_settings, tmp_path_factory):
    write_market(simulate(SCENARIO), folder := tmp_path_factory.mktemp("market"))
    with (
        stand_in(folder) as sources,
        new_settings(history_start="2021-03", recipes=["peer"], **sources.urls) as settings,
    ):
        served, polled = {}, []

        def look(name, today):
            with serving(settings, today) as client:
                served[name] = client.get("/picks").json()
                polled.extend(
                    client.get("/events", params={"after": polled[-1]["id"] if polled else 0}).json()["items"]
                )

        def step(day, today, change=lambda: None):
            sources.until = day
            with open_database(settings) as database:
                assert ingest_sources(Run(settings, database, today)).errors == []
            change()
            assert run_job(settings, Kind.TRAIN, today).errors == []
            look(str(day), today)

        step(date(2024, 9, 11), FIRST_UPDATE)
        step(date(2024, 9, 27), date(2024, 9, 30))
        late = funds(served["2024-09-27"])[0]
        step(date(2024, 9, 30), date(2024, 10, 4), lambda: scale(settings, late, "quota", 0, date(2024, 9, 25)))
        # September's file is read again, and brings the late quotas. Another pick is deserted.
        sql(settings, "UPDATE source_files SET etag = NULL, checksum = 'older' WHERE name LIKE '%%202409.zip'")
        deserted = next(fund for fund in funds(served["2024-09-30"]) if fund != late)

        def desert():
            scale(settings, deserted, "shareholders", 0.001, date(2024, 10, 2))
            scale(settings, deserted, "net_assets", 0.2, date(2024, 10, 2))

        step(date(2024, 10, 3), date(2024, 10, 7), desert)
        step(date(2024, 10, 15), date(2024, 10, 16), desert)
        assert run_job(settings, Kind.PROMOTE, date(2024, 10, 16), version="peer-3m-2024q2", reason="Back").errors == []
        look("rolled back", date(2024, 10, 16))
        step(date(2024, 11, 1), date(2024, 11, 4), desert)
        with serving(settings, date(2024, 11, 4)) as client:
            yield Story(client, settings, served, polled, late, deserted)


def test_the_list_changes_only_at_a_months_end_or_a_promotion(story):
    assert [(answer["as_of"], answer["edition"], answer["next_review"]) for answer in story.served.values()] == [
        *[("2024-08-30", 1, "2024-09-30")] * 2,
        *[("2024-09-30", 1, "2024-10-31")] * 3,
        ("2024-09-30", 2, "2024-10-31"),
        ("2024-10-31", 1, "2024-11-29"),
    ]
    assert the_list(story.served["2024-09-30"]) == the_list(story.served["2024-10-15"])
    assert not any(answer["stale"] for answer in story.served.values())


def test_each_list_is_fetched_later_as_it_was_served(story):
    for step, served in story.served.items():
        query = {"as_of": served["as_of"], "edition": served["edition"]}
        assert the_list(story.client.get("/picks", params=query).json()) == the_list(served)
        if step not in ("2024-10-15", "rolled back"):
            assert the_list(story.client.get("/picks", params={"as_of": step}).json()) == the_list(served)
    rolled_back = story.client.get("/picks?as_of=2024-10-15").json()
    assert (rolled_back["model"]["version"], rolled_back["edition"]) == ("peer-3m-2024q2", 2)
    assert story.client.get("/picks?as_of=2024-10-15&edition=3").status_code == 404


def test_a_fund_that_is_four_days_late_is_on_the_list(story):
    assert story.late in funds(story.served["2024-09-30"])


def test_a_list_that_is_first_made_late_is_backfilled_and_a_live_one_is_not_bought_before_it_is_out(story):
    assert [story.served[day]["backfilled"] for day in ("2024-09-11", "2024-09-30")] == [True, False]
    backtest = story.client.get("/backtests?start=2024-10&end=2024-10").json()
    curve = dict(zip(backtest["curves"]["dates"], backtest["curves"]["all_funds"], strict=True))
    assert next(day for day, value in curve.items() if value) == "2024-10-08"  # It came out on Friday the 4th.
    assert backtest["periods"][0]["funds"] == funds(story.served["2024-09-30"])


def test_a_deserted_pick_is_warned_of_and_then_leaves_with_its_reason(story):
    warnings = {pick["fund"]["id"]: pick["warnings"] for pick in story.served["2024-10-03"]["picks"]}[story.deserted]
    assert {"run_on_assets", "run_on_shareholders", "no_longer_eligible"} <= {warning["kind"] for warning in warnings}
    left = story.client.get("/picks", params={"held": story.deserted}).json()["changes"]["left"]
    assert [(fund["id"], fund["reason"], fund["rank"]) for fund in left] == [
        (story.deserted, "too_few_shareholders", None)
    ]


def test_a_horizon_that_waits_for_more_history_says_so_itself_and_is_no_problem(story):
    assert "Too short to train peer 12m" in story.client.get("/picks?horizon=12m").json()["detail"]
    assert not any("Too short" in each["detail"] for each in story.client.get("/status").json()["messages"])


def test_a_poller_sees_every_event_once_and_in_order(story):
    assert story.polled == story.client.get("/events").json()["items"]
    live = [event for event in story.polled if event["horizon"] == "3m" and event["day"] >= "2024-09-30"]
    assert [(event["kind"], event["version"][-2:], event["edition"]) for event in live if not event["fund_id"]] == [
        ("promotion", "q3", None),
        ("list_published", "q3", 1),
        ("promotion", "q2", None),
        ("list_published", "q2", 2),
        ("list_published", "q2", 1),
    ]
    runs = [event for event in live if (event["fund_id"], event["code"]) == (story.deserted, "warning.run_on_assets")]
    assert len(runs) == 1
    assert "2024-09-01" in [event["day"] for event in story.polled if event["kind"] == "month_revised"]
    assert story.client.get("/events?after=999999").status_code == 404


def test_a_list_is_stale_once_the_data_is_old(story):
    with serving(story.settings, date(2024, 11, 11)) as client:
        assert [client.get(path).json()["stale"] for path in ("/picks", "/picks?as_of=2024-10-10")] == [True, False]


def test_csv_and_the_terminal_carry_the_verdict(story):
    (row, *_) = csv.DictReader(io.StringIO(story.client.get("/picks?format=csv").content.decode("utf-8-sig")))
    assert (row["evidence.verdict"], row["uses_todays_terms"], row["rank"]) == (
        "inconclusive",
        "true",
        str(story.served["2024-11-01"]["picks"][0]["rank"]),
    )
    assert "Evidence: inconclusive." in command(story.settings, "picks").stdout


def test_a_recipe_that_is_turned_off_is_a_404_that_names_the_setting(story):
    reply = story.client.get("/picks?recipe=paper")
    assert (reply.status_code, "FUNDPICK_RECIPES" in reply.json()["detail"]) == (404, True)
    assert {item["recipe"] for item in story.client.get("/models").json()["items"]} == {"peer"}


def test_diff_foretells_what_a_rollback_then_does(story):
    diff = json.loads(command(story.settings, "models", "diff", "peer-3m-2024q2", "peer-3m-2024q3", "--json").stdout)
    assert diff["differences"]["cutoff"] == ["2024-06-28", "2024-09-30"]
    assert "peer-3m-2024q3 is live" in command(story.settings, "models", "rollback").stdout
    after = json.loads(command(story.settings, "picks", "--json").stdout)
    assert after["edition"] == 2
    assert set(funds(after)) == {fund["id"] for fund in diff["picks"]["kept"] + diff["picks"]["entered"]}


def test_each_rollback_goes_further_back(new_populated):
    with new_populated(recipes=["peer"]) as settings:
        for expected in ("peer-3m-2024q3", "peer-3m-2024q2"):
            assert read(settings, rollback_target, ModelChoice()).version == expected
            run_job(settings, Kind.PROMOTE, version=expected, reason="A test", kind="rollback")
        run_job(settings, Kind.PROMOTE, version="peer-3m-2023q4", reason="By hand")
        assert read(settings, rollback_target, ModelChoice()).version == "peer-3m-2024q2"


def test_a_month_end_without_a_list_is_reported_and_a_follower_holds_on_through_it(new_populated):
    def drop_list(day):
        sql(settings, f"ALTER TABLE lists DISABLE TRIGGER append_only; DELETE FROM lists WHERE day = '{day}'")

    with new_populated(recipes=["peer"]) as settings:
        drop_list("2024-06-28")
        backtest = read(settings, picks_backtest, PicksBacktestQuery())
        assert (backtest.start, len(backtest.periods)) == ("2024-01", 5)
        assert "backtest.missing_lists" in [message.code for message in backtest.messages]
        drop_list("2024-12-31")
        now = read(settings, status, TODAY, settings)
        assert now.stale and "list_missing" in [message.code for message in now.messages]
