"""Cheaper funds in every group of a simulated market, whose fees are known."""

import pytest

from fundpick.quant.vocabulary import Group
from tests.running import LAST_DAY


@pytest.fixture(scope="module")
def funds(mixed_simulation):
    """Each group's funds. The first two are a cheap fund and its dearer twin."""
    rows = mixed_simulation.other_funds.to_dicts()
    return {group: [row for row in rows if row["group"] == group] for group in Group}


def alternatives(client, fund, **query):
    return client.get(f"/funds/{fund['fund_id']}/alternatives", params=query | {"limit": 200}).raise_for_status().json()


def review(client, *funds, **options):
    holdings = [{"fund": fund["fund_id"], "amount": 500_000, "bought": "2022-01-03"} for fund in funds]
    return client.post("/reviews", json={"holdings": holdings, **options}).raise_for_status().json()


@pytest.mark.parametrize("group", ["multimarket", "credit", "bonds", "fx"])
def test_a_twin_saves_the_difference_in_fees_and_no_other_fund_passes_for_one(served_mixed, funds, group):
    cheap, dear = funds[group][:2]
    answer = alternatives(served_mixed, dear, amount=100_000)
    twin = next(item for item in answer["items"] if item["fund"]["id"] == cheap["fund_id"])
    assert (answer["group"], twin["kind"]) == (group, "twin")
    assert twin["yearly_saving"] == pytest.approx(dear["fee"] - cheap["fee"], abs=0.001)
    assert twin["saving_in_reais"] == pytest.approx(100_000 * twin["yearly_saving"], abs=0.005)
    masters = {fund["fund_id"]: fund["master"] for fund in funds[group]}
    assert {masters[item["fund"]["id"]] for item in answer["items"]} == {dear["master"]}


def test_a_cash_fund_is_offered_cheaper_ones_but_no_hidden_risk_and_none_for_companies(served_mixed, funds):
    by_id, dear = {fund["fund_id"]: fund for fund in funds["cash"]}, funds["cash"][1]
    answer = alternatives(served_mixed, dear)
    offered = [by_id[item["fund"]["id"]] for item in answer["items"]]
    assert {item["kind"] for item in answer["items"]} == {"cash"}
    assert max(fund["fee"] for fund in offered) < dear["fee"]
    assert not {fund["kind"] for fund in offered} & {"for_governments", "for_companies"}
    # A high fee, or a loss that has come, hides a risky fund's lead over the CDI.
    leading = [
        each for each in funds["cash"] if each["kind"] == "hidden_risk" and each["fee"] < 0.002 and not each["lost_on"]
    ]
    assert leading
    assert not any(fund in offered for fund in leading)
    assert answer["own_manager"] == next(item for item in answer["items"] if item["same_manager"])
    assert [message["code"] for message in answer["messages"]] == ["twins.availability_unchecked"]

    listed = alternatives(served_mixed, dear, funds=",".join(by_id))
    assert {by_id[item["fund"]["id"]]["kind"] for item in listed["items"]} >= {"for_governments"}
    assert (listed["own_manager"], listed["messages"]) == (None, [])


def test_what_an_update_stored_about_now_is_what_is_measured_for_that_day(served_mixed, funds):
    for group in ("cash", "credit"):
        dear = funds[group][1]
        assert alternatives(served_mixed, dear) == alternatives(served_mixed, dear, as_of=str(LAST_DAY))


def test_a_review_adds_up_the_savings_and_gives_each_groups_record(served_mixed, funds):
    answer = review(served_mixed, funds["cash"][1], funds["bonds"][1])
    switches = [each["alternative"] for each in answer["holdings"]]
    assert [switch["rests_on"] for switch in switches] == ["cash", "twin"]
    for switch in switches:
        assert switch["yearly_saving"] == pytest.approx(switch["amount"] * switch["yearly_gain"], abs=0.005)
    assert answer["portfolio"]["yearly_saving"] == pytest.approx(sum(switch["yearly_saving"] for switch in switches))
    records = {record["group"]: record for record in served_mixed.get("/savings").json()["items"]}
    assert answer["records"] == [records["cash"], records["bonds"]]
    assert min(record["win_rate"] for record in answer["records"]) > 0.9
    assert served_mixed.get("/evidence?group=cash").json()["twins"] == records["cash"]


def test_picks_for_one_kind_of_client_need_a_shelf(served_mixed, funds):
    named = ",".join(fund["fund_id"] for fund in funds["cash"] if fund["kind"] == "for_companies")
    assert "for_companies" in served_mixed.get("/picks?group=cash").json()["excluded"]
    assert "for_companies" not in served_mixed.get(f"/picks?group=cash&funds={named}").json()["excluded"]
