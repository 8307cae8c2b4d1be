import csv
import io
import itertools
from datetime import date

import numpy as np
import pytest

from tests.running import serving, sql

MODELS = [{"recipe": recipe, "horizon": horizon} for recipe in ("peer", "paper") for horizon in ("1m", "3m")]
LISTED = "as_of=2024-12-31"
ANY_FUND = {"diversify": False, "include_single_stock": True, "min_net_assets": 0}


def ids(picks):
    return [pick["fund"]["id"] for pick in picks["picks"]]


@pytest.mark.parametrize("model", MODELS)
def test_every_model_gives_six_picks_and_sixteen_portfolios(served, model):
    picks = served.get("/picks", params=model).json()
    portfolios = served.get("/portfolios", params=model).json()["portfolios"]

    assert [pick["label"] for pick in picks["picks"]] == list("ABCDEF")
    assert (picks["as_of"], picks["stale"], picks["backfilled"]) == ("2024-12-31", False, True)
    assert picks["simulated"]
    assert picks["model"] == {
        "version": "{recipe}-{horizon}-2024q4".format(**model),
        "group": "equity",
        "recipe": model["recipe"],
        "definition": {"peer": 2, "paper": 1}[model["recipe"]],
        "cutoff": "2024-12-31",
    }
    assert (picks["criterion"], picks["diversify"]) == {
        "peer": ("score", True),
        "paper": ("low_vol_high_return", False),
    }[model["recipe"]]
    assert [item["name"] for item in portfolios] == [*map("".join, itertools.combinations("ABCDEF", 4)), "ABCDEF"]
    assert portfolios[-1]["funds"] == ids(picks)


@pytest.mark.parametrize("model", MODELS)
def test_reasons_add_up_to_the_score(served, model):
    answer = served.get("/picks", params=model).json()
    hidden = len(served.get(f"/models/{answer['model']['version']}").json()["inputs"]) - 5
    for pick in answer["picks"]:
        added = [reason["contribution"] for reason in pick["reasons"]]
        # The features that are not shown each moved the score less than the last one that is.
        assert abs(pick["score"] - answer["base_score"] - sum(added)) <= hidden * abs(added[-1]) + 1e-6
        assert added == sorted(added, key=abs, reverse=True)
        assert pick["score"] == pytest.approx(pick["probabilities"][2] - pick["probabilities"][0])


def test_portfolio_risk_and_return_are_those_of_the_true_series(served, simulation):
    portfolio = served.get("/portfolios").json()["portfolios"][3]
    stop = simulation.market.row(date(2024, 12, 31)) + 1
    daily = simulation.market.returns[stop - 252 : stop, simulation.market.columns(portfolio["funds"])].mean(axis=1)

    assert portfolio["volatility"] == pytest.approx(daily.std(ddof=1) * np.sqrt(252))
    assert portfolio["trailing_return"] == pytest.approx(np.prod(1 + daily) - 1)


def worth_buying(served):
    """The list's funds, best first, without those that are barred or expected to trail."""
    predictions = served.get(f"/predictions?{LISTED}").json()["items"]
    return [item["fund"]["id"] for item in predictions if not item["barred"] and item["expected_excess"] >= 0]


def test_undiversified_picks_are_the_best_scores_that_may_be_picked(served):
    assert ids(served.get("/picks", params=ANY_FUND).json()) == worth_buying(served)[:6]


def test_by_default_no_pick_is_a_single_stock_fund_a_tiny_one_or_expected_to_trail(served):
    answer = served.get("/picks?n=20").json()
    for pick in answer["picks"]:
        assert (
            pick["expected_excess"] >= 0 and pick["excess_range"][0] < pick["expected_excess"] < pick["excess_range"][1]
        )
        assert pick["net_assets"] >= 1e7 and "Mono" not in (pick["terms"]["category"] or "")
    assert {"expected_to_trail", "too_small", "single_stock"} <= set(answer["excluded"])
    assert len(answer["picks"]) + sum(answer["excluded"].values()) == answer["eligible_funds"]
    counts = {message["code"]: message["values"].get("funds") for message in answer["messages"]}
    assert counts == {"picks.short_list": None} | {f"excluded.{name}": n for name, n in answer["excluded"].items()}


def test_only_their_own_category_asks_for_single_stock_funds(served):
    assert "single_stock" in served.get("/picks?category=ação,livre").json()["excluded"]
    assert "single_stock" not in served.get("/picks?category=mono").json()["excluded"]


def test_a_full_list_says_when_better_funds_were_left_out_for_unknown_terms(new_populated):
    with new_populated() as settings, serving(settings) as client:
        best = ids(client.get("/picks").json())[0]
        sql(settings, f"UPDATE funds SET minimum_investment = CASE WHEN id <> '{best}' THEN 1 END")
        (message,) = client.get("/picks?max_minimum_investment=5&n=2").json()["messages"]
    assert (message["code"], message["values"]) == ("picks.better_with_unknown_terms", {"funds": 1})


def test_held_funds_stay_while_they_rank_well_and_leave_with_a_reason(served):
    ranked = [item for item in served.get(f"/predictions?{LISTED}").json()["items"] if not item["barred"]]
    near, far = [item for item in ranked if item["rank"] <= 12][-1], ranked[-1]
    held = {"held": f"{near['fund']['cnpj']},{far['fund']['id']}"}
    answer = served.get("/picks", params=held).json()

    assert [(pick["fund"]["id"], pick["rank"]) for pick in answer["picks"] if pick["kept"]] == [
        (near["fund"]["id"], near["rank"])
    ]
    assert [(fund["id"], fund["rank"]) for fund in answer["changes"]["left"]] == [(far["fund"]["id"], far["rank"])]
    assert ids(served.get("/picks", params=held | {"keep_within": 0}).json()) == ids(served.get("/picks").json())
    assert served.get("/portfolios", params=held).json()["portfolios"][-1]["funds"] == ids(answer)
    assert served.get("/picks?held=00000000000000").status_code == 404


def test_predictions_take_the_filters_and_keep_their_ranks(served):
    everything = served.get("/predictions").json()
    fifth = everything["items"][4]
    found = served.get("/predictions", params={"funds": fifth["fund"]["id"]}).json()
    assert (found["items"], fifth["rank"], found["eligible_funds"]) == ([fifth], 5, everything["total"])
    single_stock = served.get("/predictions?category=mono").json()["total"]
    assert (
        0 < single_stock == everything["total"] - served.get("/predictions?include_single_stock=false").json()["total"]
    )


def test_only_peer_has_a_twelve_month_horizon(served):
    assert served.get("/picks?horizon=12m").json()["model"]["version"] == "peer-12m-2024q4"
    assert served.get("/picks?horizon=12m&recipe=paper").json()["code"] == "horizon_not_offered"


def test_a_card_keeps_the_recipes_record_apart_from_the_versions_own_months(served):
    card = served.get("/models/peer-3m-2024q3").json()
    assert card["record"] == served.get("/picks?as_of=2024-09-30").json()["evidence"]
    assert (card["record"]["months"], card["results"]["months"]) == (7, 1)
    live = served.get("/status").json()["models"][0]
    assert (live["evidence"]["months"], live["results"]["months"]) == (10, 0)


def test_no_fund_is_both_a_pick_and_one_to_avoid(served):
    everything = served.get("/predictions?recipe=paper").json()["items"]
    trailing = [item["fund"]["id"] for item in everything if item["predicted_class"] == 0][:8]
    choices = {"recipe": "paper", "funds": trailing, "n": 1}

    picks = served.get("/picks", params=choices).json()["picks"]
    avoid = served.get("/predictions", params=choices | {"predicted_class": 0}).json()

    picked = {pick["fund"]["id"] for pick in picks}
    assert len(picked) == 1 < len(trailing)
    assert {item["fund"]["id"] for item in avoid["items"]} == set(trailing) - picked
    assert [message["code"] for message in avoid["messages"]] == ["picks.not_to_avoid"]
    assert all("expected_to_trail" in [warning["kind"] for warning in pick["warnings"]] for pick in picks)


def test_the_list_to_avoid_is_class_zero_worst_first(served):
    everything = served.get("/predictions").json()["items"]
    avoid = served.get("/predictions?predicted_class=0&sort=score&limit=3").json()

    assert avoid["total"] == sum(item["predicted_class"] == 0 for item in everything) > 3
    assert avoid["items"] == [item for item in reversed(everything) if item["predicted_class"] == 0][:3]


def test_a_past_day_is_answered_by_the_version_of_its_time(served):
    answer = served.get("/picks?as_of=2024-09-15").json()
    assert (answer["as_of"], answer["model"]["version"]) == ("2024-08-30", "peer-3m-2024q2")
    assert answer["backfilled"] and not answer["stale"]


def test_a_day_before_the_first_answer_names_the_span(served):
    reply = served.get("/picks?as_of=2021-01-01")
    assert reply.status_code == 404
    assert "from 2023-12-29 to 2024-12-31" in reply.json()["detail"]


def test_changes_are_against_the_list_before(served):
    now, before = (served.get(f"/picks?as_of={day}").json() for day in ("2024-12-31", "2024-11-29"))
    assert now["changes"]["since"] == "2024-11-29"
    assert {fund["id"] for fund in now["changes"]["entered"]} == set(ids(now)) - set(ids(before)) != set()
    assert {fund["id"] for fund in now["changes"]["left"]} == set(ids(before)) - set(ids(now))


@pytest.mark.parametrize(
    ("query", "passes"),
    [
        ({"audience": "general"}, lambda fund: fund["audience"] == "general"),
        ({"max_minimum_investment": 1000}, lambda fund: fund["terms"]["minimum_investment"] in range(1001)),
        ({"max_days_to_redeem": 10}, lambda fund: fund["terms"]["days_to_redeem"] in range(11)),
        ({"min_net_assets": 5e7}, lambda fund: fund["net_assets"] >= 5e7),
        ({"category": "LÍVRE"}, lambda fund: "livre" in (fund["terms"]["category"] or "").lower()),
    ],
)
def test_filters_apply_before_selection(served, query, passes):
    facts = {fund["id"]: fund for fund in served.get(f"/funds?eligible=true&{LISTED}").json()["items"]}
    ranked = worth_buying(served)
    expected = [fund for fund in ranked if passes(facts[fund])]

    assert 0 < len(expected) < len(ranked)
    assert ids(served.get("/picks", params=ANY_FUND | query | {"n": 20}).json()) == expected[:20]


def test_funds_and_managers_can_be_left_out(served):
    first, second, *_ = (pick["fund"] for pick in served.get("/picks").json()["picks"])
    manager_id = served.get(f"/funds/{second['id']}").json()["manager_id"]

    for manager in filter(None, [second["manager"].lower(), manager_id]):
        picks = served.get("/picks", params={"exclude_funds": first["cnpj"], "exclude_managers": manager}).json()
        assert len(picks["picks"]) == 6
        assert first["id"] not in ids(picks)
        assert second["manager"] not in [pick["fund"]["manager"] for pick in picks["picks"]]


def test_commas_separate_managers_except_within_a_name(served):
    def managers(**query):
        return {item["manager"] for item in served.get("/funds", params=query).json()["items"]}

    first, second = sorted(name for name in managers() if name and " " in name)[:2]
    assert managers() - managers(exclude_managers=f"{first},{second}") == {first, second}
    assert managers() - managers(exclude_managers=first.replace(" ", ", ")) == {first}


@pytest.mark.parametrize(
    "query",
    ["exclude_managers=nobody", "exclude_managers=00000000000000", "category=nothing", "exclude_funds=00000000000000"],
)
def test_a_filter_that_matches_nothing_known_is_an_error(served, query):
    reply = served.get(f"/picks?{query}")
    assert reply.status_code == 404
    assert query.partition("=")[2] in reply.json()["detail"]


def test_an_unknown_term_fails_a_filter_unless_it_is_let_through(new_populated):
    with new_populated() as settings:
        sql(settings, "UPDATE funds SET payment_days = NULL")
        with serving(settings) as client:
            assert client.get("/picks?max_days_to_redeem=999").json()["picks"] == []
            assert client.get("/portfolios?max_days_to_redeem=999").json()["portfolios"] == []
            assert ids(client.get("/picks?max_days_to_redeem=0&include_unknown=true").json()) == ids(
                client.get("/picks").json()
            )


def test_picks_export_with_their_day_and_marks(served):
    reply = served.get("/picks?format=csv")
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))

    assert reply.headers["content-disposition"] == 'attachment; filename="picks.csv"'
    assert [row["fund.id"] for row in rows] == ids(served.get("/picks").json())
    assert {(row["as_of"], row["simulated"], row["model.version"]) for row in rows} == {
        ("2024-12-31", "true", "peer-3m-2024q4")
    }


def test_an_empty_store_answers_503_with_the_cause(settings):
    with serving(settings) as client:
        reply = client.get("/picks")
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "5")
        assert "No update has started" in reply.json()["detail"]

        sql(
            settings,
            "INSERT INTO jobs (kind, arguments, actor, state, step, done, total)"
            " VALUES ('update', '{}', 'test', 'running', 'Fetching quotes', 3, 9)",
        )
        assert "Fetching quotes (3 of 9)" in client.get("/picks").json()["detail"]
        assert client.get("/health/ready").status_code == 200
        assert client.get("/status").json()["ready"] is False
