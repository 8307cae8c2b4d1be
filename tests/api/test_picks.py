import csv
import io
import itertools

import numpy as np
import pytest

from tests.running import LAST_DAY, serving, sql

MODELS = [{"recipe": recipe, "horizon": horizon} for recipe in ("peer", "paper") for horizon in ("1m", "3m")]


def ids(picks):
    return [pick["fund"]["id"] for pick in picks["picks"]]


@pytest.mark.parametrize("model", MODELS)
def test_every_model_gives_six_picks_and_sixteen_portfolios(served, model):
    picks = served.get("/picks", params=model).json()
    portfolios = served.get("/portfolios", params=model).json()["portfolios"]

    assert [pick["label"] for pick in picks["picks"]] == list("ABCDEF")
    assert (picks["as_of"], picks["stale"], picks["backfilled"]) == (str(LAST_DAY), False, False)
    assert picks["simulated"]
    assert picks["model"] == {
        "version": "{recipe}-{horizon}-2024q4".format(**model),
        "recipe": model["recipe"],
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
    for pick in answer["picks"]:
        added = [reason["contribution"] for reason in pick["reasons"]]
        assert answer["base_score"] + sum(added) + pick["other_contributions"] == pytest.approx(pick["score"])
        assert added == sorted(added, key=abs, reverse=True)
        assert pick["score"] == pytest.approx(pick["probabilities"][2] - pick["probabilities"][0])


def test_portfolio_risk_and_return_are_those_of_the_true_series(served, simulation):
    portfolio = served.get("/portfolios").json()["portfolios"][3]
    daily = simulation.market.returns[-252:, simulation.market.columns(portfolio["funds"])].mean(axis=1)

    assert portfolio["volatility"] == pytest.approx(daily.std(ddof=1) * np.sqrt(252))
    assert portfolio["trailing_return"] == pytest.approx(np.prod(1 + daily) - 1)


def test_undiversified_picks_are_the_best_scores_that_may_be_picked(served):
    predictions = served.get("/predictions").json()["items"]
    expected = [item["fund"]["id"] for item in predictions if not item["barred"]][:6]
    assert ids(served.get("/picks?diversify=false").json()) == expected


def test_the_list_to_avoid_is_class_zero_worst_first(served):
    everything = served.get("/predictions").json()["items"]
    avoid = served.get("/predictions?predicted_class=0&sort=score&limit=3").json()

    assert avoid["total"] == sum(item["predicted_class"] == 0 for item in everything) > 3
    assert avoid["items"] == [item for item in reversed(everything) if item["predicted_class"] == 0][:3]


def test_a_past_day_is_answered_by_the_version_of_its_time(served):
    answer = served.get("/picks?as_of=2024-09-15").json()
    assert (answer["as_of"], answer["model"]["version"]) == ("2024-08-30", "peer-3m-2024q2")
    assert answer["backfilled"] and answer["stale"]


def test_a_day_before_the_first_answer_names_the_span(served):
    reply = served.get("/picks?as_of=2021-01-01")
    assert reply.status_code == 404
    assert "from 2023-12-29 to 2025-01-15" in reply.json()["detail"]


def test_changes_are_against_the_last_quarters_end(served):
    now, before = (served.get(f"/picks?as_of={day}").json() for day in ("2024-12-31", "2024-09-30"))
    assert now["changes"]["since"] == "2024-09-30"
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
    facts = {fund["id"]: fund for fund in served.get("/funds?eligible=true").json()["items"]}
    ranked = [item["fund"]["id"] for item in served.get("/predictions").json()["items"] if not item["barred"]]
    expected = [fund for fund in ranked if passes(facts[fund])]

    assert 0 < len(expected) < len(ranked)
    assert ids(served.get("/picks", params=query | {"diversify": False, "n": 20}).json()) == expected[:20]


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
        (str(LAST_DAY), "true", "peer-3m-2024q4")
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
