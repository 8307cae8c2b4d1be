"""The routes about funds, on a market that has every group."""

import numpy as np
import polars as pl
import pytest

from fundpick.quant.vocabulary import Group
from tests.running import command

RANKED = ("equity", "cash", "multimarket")


@pytest.fixture(scope="module")
def get(served_mixed):
    def get(path, **query):
        reply = served_mixed.get(path, params=query)
        assert reply.status_code == 200, reply.text
        return reply.json()

    return get


@pytest.fixture(scope="module")
def examples(get, mixed_simulation):
    """The id of a long-lived, widely held fund of each group."""
    others = dict(mixed_simulation.other_funds.unique("group", keep="first").select("group", "fund_id").iter_rows())
    return {"equity": get("/picks")["picks"][0]["fund"]["id"]} | others


def test_each_group_lists_its_own_funds_and_equity_is_the_default(get, mixed_simulation, examples):
    everything = get("/funds", group="all", limit=1000)["items"]
    truth = dict(mixed_simulation.other_funds.select("fund_id", "group").iter_rows())
    assert {fund["id"]: fund["group"] for fund in everything if fund["id"] in truth} == truth
    assert get("/funds") == get("/funds", group="equity")
    for group in Group:
        listed = get("/funds", group=group)["items"]
        assert listed == [fund for fund in everything if fund["group"] == group]
        assert any(fund["eligible"] for fund in listed) == (group in RANKED)
        assert examples[group] in [fund["id"] for fund in get("/funds", group=group, as_of="2024-06-28")["items"]]
    assert get("/funds", q=examples["fx"])["total"] == 0
    assert get("/funds", q=examples["fx"], group="all")["items"][0]["net_assets"] > 0


def test_an_unranked_group_cannot_be_sorted_by_its_returns(served_mixed):
    reply = served_mixed.get("/funds?group=credit&sort=-return_12m")
    assert reply.status_code == 404 and "not ranked" in reply.json()["detail"]


@pytest.mark.parametrize("group", Group)
def test_a_fund_of_any_group_has_its_figures_and_a_rank_or_the_reason_for_none(get, examples, group):
    path, benchmark = f"/funds/{examples[group]}", "ibovespa" if group == "equity" else "cdi"
    fund, measured, returns, curve, scores = (
        get(path + below) for below in ("", "/indicators", "/returns", "/drawdown", "/predictions")
    )
    assert fund["group"] == measured["group"] == group
    assert {answer["benchmark"] for answer in (fund, measured, returns, curve)} == {benchmark}
    assert (measured["indicators"]["beta_12m"] is None) == (benchmark == "cdi")
    if group in RANKED:
        assert measured["eligible"] and fund["why_not_ranked"] is None
        assert {item["group"] for item in scores["items"]} == {group}
    else:
        assert (measured["ineligible_because"], scores["items"]) == (["not_ranked"], [])
        reasons = fund["why_not_ranked"], scores["why_not_ranked"], *measured["messages"]
        assert {reason["code"] for reason in reasons} == {f"group.unranked.{group}"}
    assert get("/backtests/custom", funds=examples[group])["periods"]


def test_a_cash_fund_is_measured_against_the_cdi(get, examples, mixed_simulation):
    market, _ = mixed_simulation.history_of(Group.CASH)
    path = f"/funds/{examples['cash']}"
    year = slice(market.row(np.datetime64("2022-12-31").item()) + 1, market.row(np.datetime64("2023-12-31").item()) + 1)
    own, cdi = market.returns[year, market.columns([examples["cash"]])[0]], market.cdi[year]
    share = pytest.approx((np.prod(1 + own) - 1) / (np.prod(1 + cdi) - 1), abs=1e-4)

    assert get(f"{path}/returns", by="year")["items"][3]["share_of_cdi"] == share
    span = {"start": "2022-12-30", "end": "2023-12-31"}
    curve = get(f"{path}/drawdown", **span)["items"]
    assert (curve[0]["share_of_cdi"], curve[-1]["share_of_cdi"]) == (None, share)
    assert get("/comparisons", funds=examples["cash"], **span)["funds"][0]["share_of_cdi"] == share
    measured = get(f"{path}/indicators")
    assert 0.9 < measured["share_of_cdi"]["12m"] < 1.05 and measured["deviation"] < 0.005
    listed = get("/funds", group="cash", funds=examples["cash"])["items"][0]
    assert measured["indicators"] == pytest.approx(listed["indicators"], abs=1e-6)
    assert measured["share_of_cdi"] == pytest.approx(listed["share_of_cdi"])
    assert measured["indicators"]["tracking_error_12m"] < 0.01


def test_a_comparison_ranks_each_fund_in_its_own_group(get, examples):
    answer = get("/comparisons", funds=[examples[group] for group in ("credit", "cash", "equity")])
    credit, *ranked = answer["funds"]
    assert (credit["rank"], credit["why_not_ranked"]["code"]) == (None, "group.unranked.credit")
    for fund in ranked:
        group = fund["fund"]["group"]
        predicted = get("/predictions", group=group)["items"][fund["rank"] - 1]["fund"]
        assert (predicted, fund["ranking"]["group"]) == (fund["fund"], group)
    assert (answer["benchmark"], answer["ranking"]["group"]) == ("ibovespa", "equity")
    assert get("/comparisons", funds=[examples["cash"], examples["fx"]])["benchmark"] == "cdi"


@pytest.mark.parametrize("group", ["cash", "credit"])
def test_an_export_holds_one_group(mixed, examples, tmp_path, group):
    command(mixed, "export", tmp_path, "--group", group)
    quotes, groups, predictions = (
        pl.read_parquet(tmp_path / f"{name}.parquet") for name in ("quotes", "groups", "predictions")
    )
    assert examples[group] in quotes["fund_id"] and examples["equity"] not in quotes["fund_id"]
    assert groups.filter(fund_id=examples[group])["group"][-1] == group
    assert (examples[group] in predictions["fund_id"]) == (group in RANKED)
