import json
from datetime import date

import pytest
from pydantic import ValidationError

from fundpick.pipeline import update
from fundpick.quant.recipes import gates
from fundpick.quant.vocabulary import Group
from fundpick.settings import Settings
from fundpick.simulator import stand_in
from fundpick.store.jobs import Kind
from tests.running import ADMIN, FIRST_DAY, command, run_job, serving, sql

RANKED = ["equity", "cash", "multimarket"]


def ids(answer, key):
    return [item["fund"]["id"] for item in answer[key]]


def test_groups_say_whether_they_are_ranked_and_why_not(served_mixed):
    groups = {item["group"]: item for item in served_mixed.get("/groups").json()["items"]}
    assert [name for name, group in groups.items() if group["ranked"] and group["ready"]] == RANKED
    assert {name: group["benchmark"] for name, group in groups.items() if group["benchmark"] != "cdi"} == {
        "equity": "ibovespa"
    }
    assert groups["cash"]["horizons"] == ["3m", "1m", "12m"]
    assert 6 <= groups["cash"]["eligible_funds"] <= groups["cash"]["funds"]
    for name in ("credit", "bonds", "fx"):
        refusal = served_mixed.get("/picks", params={"group": name})
        assert (refusal.status_code, refusal.json()["detail"]) == (404, groups[name]["messages"][0]["detail"])
    assert served_mixed.get("/picks?group=cash&recipe=paper").json()["code"] == "group.no_such_recipe"


@pytest.mark.parametrize("group", RANKED[1:])
def test_a_group_has_its_own_picks_portfolios_backtest_and_evidence(served_mixed, mixed_simulation, group):
    def get(path):
        return served_mixed.get(path, params={"group": group}).raise_for_status().json()

    members = set(mixed_simulation.other_funds.filter(group=group)["fund_id"])
    picks = get("/picks")
    assert picks["model"]["version"] == f"{group}-peer-3m-2024q4"
    assert picks["picks"] and set(ids(picks, "picks")) <= members
    assert get("/portfolios")["portfolios"][-1]["funds"][0] in members
    assert {period["version"].split("-peer")[0] for period in get("/backtests")["periods"]} == {group}
    assert get("/evidence")["group"] == group
    assert {item["group"] for path in ("/models", "/promotions") for item in get(path)["items"]} == {group}


def test_cash_funds_are_ranked_by_their_fees_and_hidden_risk_is_never_picked(served_mixed, mixed_simulation):
    evidence = served_mixed.get("/evidence?group=cash").json()
    assert min(evidence["rank_ic"], evidence["baselines"]["usual_lead"]["rank_ic"]) > 0.6
    risky = set(mixed_simulation.other_funds.filter(kind="hidden_risk", group="cash")["fund_id"])
    held = {pick for period in served_mixed.get("/backtests?group=cash").json()["periods"] for pick in period["funds"]}
    assert risky and held and not risky & held


@pytest.mark.parametrize(
    ("model", "code"),
    [({"group": "credit"}, "group.unranked.credit"), ({"group": "cash", "recipe": "paper"}, "group.no_such_recipe")],
)
def test_a_model_that_cannot_exist_is_neither_listed_nor_retrained(new_settings, model, code):
    with new_settings(admin_token="sesame") as settings, serving(settings) as client:
        replies = [client.get(path, params=model) for path in ("/models", "/promotions")]
        replies.append(client.post("/jobs", json={"kind": "retrain", **model}, headers=ADMIN))
        assert [(reply.status_code, reply.json()["code"]) for reply in replies] == [(404, code)] * 3
        assert client.get("/jobs").json()["total"] == 0


def test_the_evidence_command_shows_the_plain_rule_of_a_group(mixed):
    shown = command(mixed, "evidence", "--group", "cash").stdout
    assert "cash peer 3m" in shown and "median day against the CDI" in shown


def test_a_study_says_that_its_recipe_is_turned_off(new_settings):
    with new_settings(recipes="peer") as settings:
        assert "FUNDPICK_RECIPES" in command(settings, "study").stderr


def test_a_request_without_a_group_is_about_equity(served_mixed):
    for path in ("/picks", "/predictions", "/evidence", "/models", "/promotions"):
        assert served_mixed.get(path).json() == served_mixed.get(path, params={"group": "equity"}).json()
    assert {item["group"] for item in served_mixed.get("/models?group=all").json()["items"]} == set(RANKED)
    status = served_mixed.get("/status").json()
    assert [group["group"] for group in status["groups"]] == RANKED
    assert status["models"] == status["groups"][0]["models"]
    assert 'fundpick_group_ready{group="cash"} 1.0' in served_mixed.get("/metrics").text


def test_equity_is_trained_before_any_other_group(mixed):
    order = [group for (group,) in sql(mixed, 'SELECT "group" FROM versions ORDER BY trained_at')]
    assert order == sorted(order, key=RANKED.index)


def test_an_empty_or_thin_group_says_what_it_lacks_and_raises_no_alarm(served):
    assert "cash" in served.get("/picks?group=cash").json()["detail"]
    status = served.get("/status").json()
    assert (status["ready"], status["messages"]) == (True, [])
    lacks = [(group["ready"], group["messages"][0]["code"]) for group in status["groups"][1:]]
    assert lacks == [(False, "group.no_quotes"), (False, "group.too_few_funds")]


def test_a_group_that_breaks_holds_back_no_other(new_mixed, monkeypatch):
    def store_universes(run, history, days):
        return 1 / 0 if history.group.name is Group.CASH else original(run, history, days)

    original = update.store_universes
    monkeypatch.setattr(update, "store_universes", store_universes)
    with new_mixed() as settings:
        before = sql(settings, "SELECT max(id) FROM scorings")[0][0]
        sql(settings, "UPDATE quote_months SET shareholders[10] = 12345 WHERE month = '2025-01-01'")
        job = run_job(settings, Kind.TRAIN)
        assert job.errors == ["The group cash: unexpected ZeroDivisionError. The worker's log has the trace."]
        scored = sql(settings, f'SELECT DISTINCT "group" FROM scorings WHERE id > {before}')
        assert set(scored) == {("equity",), ("multimarket",)}


def test_one_groups_model_is_retrained_and_rolled_back(new_mixed):
    with new_mixed() as settings:
        assert run_job(settings, Kind.RETRAIN, group="cash", horizon="3m").result.trained == ["cash-peer-3m-2024q4-r2"]
        rolled = json.loads(command(settings, "models", "rollback", "--group", "cash", "--json").stdout)
        assert (rolled["arguments"]["version"], rolled["errors"]) == ("cash-peer-3m-2024q4", [])


def test_no_groups_scores_change_when_later_data_is_cut_off(new_settings, mixed, mixed_folder, served_mixed):
    day = date(2024, 3, 28)
    with (
        stand_in(mixed_folder, day) as sources,
        new_settings(history_start=f"{FIRST_DAY:%Y-%m}", recipes="peer", groups=RANKED[1:], **sources.urls) as settings,
    ):
        assert run_job(settings).errors == []
        with serving(settings) as cut:
            for group in RANKED[1:]:
                query = {"group": group, "as_of": str(day)}
                for path, key in (("/predictions", "items"), ("/picks", "picks")):
                    then, now = (client.get(path, params=query).json()[key] for client in (cut, served_mixed))
                    assert then and [(each["fund"]["id"], each["score"]) for each in then] == [
                        (each["fund"]["id"], each["score"]) for each in now
                    ]
            assert cut.get("/picks").json()["code"] == "group.turned_off"


def test_the_latest_day_moves_on_after_equity_is_left_out(new_settings, mixed_folder, mixed_simulation):
    stock = mixed_simulation.funds["fund_id"][0]
    with new_settings(history_start=f"{FIRST_DAY:%Y-%m}", recipes="peer") as settings:
        for group, day in (("equity", date(2024, 1, 15)), ("cash", date(2024, 2, 15))):
            with stand_in(mixed_folder, day) as sources:
                changed = settings.model_copy(update={"groups": [group], **sources.urls})
                assert run_job(changed, today=day).errors == []
        with serving(changed, day) as client:
            funds = [stock, client.get("/picks?group=cash").json()["picks"][0]["fund"]["id"]]
            assert client.get("/backtests/custom", params={"funds": funds}).json()["periods"][-1]["end"] == str(day)
            assert client.get("/comparisons", params={"funds": funds}).json()["end"] == str(day)
            assert client.get(f"/funds/{stock}/indicators").json()["as_of"] == str(day)
        assert sql(changed, "SELECT DISTINCT day FROM standings") == [(day,)]


def test_an_update_fails_while_a_rejected_version_leaves_nothing_to_serve(new_settings, mixed_folder, monkeypatch):
    monkeypatch.setattr(gates, "probability_failures", lambda fresh, reloaded: ["the saved file predicts differently"])
    with (
        stand_in(mixed_folder, date(2023, 3, 31)) as sources,
        new_settings(history_start=f"{FIRST_DAY:%Y-%m}", groups="cash", **sources.urls) as settings,
    ):
        assert "cash peer 3m has no version to serve" in run_job(settings).errors[0]
        again = command(settings, "train")
        assert again.returncode == 1 and "the saved file predicts differently" in again.stderr
        assert "the saved file predicts differently" in command(settings, "picks", "--group", "cash").stderr


def test_settings_that_leave_no_model_are_refused():
    with pytest.raises(ValidationError, match="ranks any of these groups"):
        Settings(_env_file=None, groups="cash,credit", recipes="paper")
