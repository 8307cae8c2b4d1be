from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.quant.features.twins import twins
from fundpick.quant.market.eligibility import quote_conditions, universe
from fundpick.quant.market.facts import TIMELINE
from fundpick.quant.market.history import History

ROW = 600
LONG_AGO = date(2000, 1, 1)


@pytest.fixture
def market(simulation):
    shape = (len(simulation.market.days), 3)
    sizes = {name: np.full(shape, 100.0) for name in ("net_assets", "subscriptions", "shareholders")}
    returns = np.random.default_rng(0).normal(0, 0.01, shape)
    return replace(
        simulation.market, funds=["a", "b", "c"], returns=returns, quoted=np.ones(shape, bool), subclasses={}, **sizes
    )


def measured(market, *facts):
    rows = [(fund, "", "fund_class", LONG_AGO, "equity") for fund in market.funds] + list(facts)
    timeline = pl.DataFrame(rows, TIMELINE, orient="row")
    members = History(market, timeline, 100).members
    return universe(market, timeline, [market.days[ROW].item()], 100, members=members)


@pytest.mark.parametrize(
    ("missing", "eligible"),
    [
        (slice(ROW - 4, ROW + 1), True),
        (slice(ROW - 5, ROW + 1), False),
        (slice(0, ROW - 504), True),
        (slice(0, ROW - 503), False),
        (slice(300, 325), True),
        (slice(300, 326), False),
        (slice(ROW + 1, None), True),  # it closes the next day
    ],
)
def test_eligibility_by_the_days_filed(market, missing, eligible):
    market.quoted[missing, 0] = False
    assert ("a" in measured(market)["fund_id"]) == eligible


def test_eligibility_needs_the_shareholders_on_the_day(market):
    market.shareholders[ROW, :2] = [99, np.nan]
    assert measured(market)["fund_id"].to_list() == ["c"]


def test_the_class_is_that_of_the_day(market):
    today, tomorrow = market.days[ROW : ROW + 2].tolist()
    rows = measured(
        market, ("a", "", "fund_class", today, "multimercado"), ("b", "", "fund_class", tomorrow, "multimercado")
    )
    assert rows["fund_id"].to_list() == ["b", "c"]


@pytest.mark.parametrize(
    ("attribute", "value", "barred"),
    [
        ("exclusive", "true", "exclusive"),
        ("closed_end", "true", "closed_end"),
        ("status", "liquidation", "liquidation"),
        ("status", "active", None),
        ("name", "BB TOP AÇÕES IBOVESPA INDEXADO FI", "master"),
        ("name", "BB Previdenciário Ações Governança", "reserved"),
        ("name", "CAIXA FMP-FGTS ELETROBRAS", "reserved"),
        ("name", "AZ QUEST TOP LONG BIASED PRIVATE FIC FIA", None),
    ],
)
def test_the_registry_bars_a_fund_from_its_day_on(market, attribute, value, barred):
    rows = measured(
        market, ("a", "", attribute, LONG_AGO, value), ("b", "", attribute, market.days[ROW + 1].item(), value)
    )
    assert rows["barred"].to_list() == [barred, None, None]


def test_ten_still_days_of_twenty_one_bar_a_fund(market):
    market.returns[ROW - 20 : ROW - 10, 0] = market.returns[ROW - 21 : ROW - 11, 1] = 0
    assert measured(market)["barred"].to_list() == ["frozen", None, None]


def test_a_manager_is_its_cnpj_else_its_name_and_unknown_ones_differ(market):
    named = [("a", "", "manager", LONG_AGO, "Gestão S.A."), ("b", "", "manager", LONG_AGO, "GESTAO  S A")]
    assert measured(market)["manager_key"].n_unique() == 3
    assert measured(market, *named)["manager_key"].n_unique() == 2
    assert measured(market, *named, ("a", "", "manager_id", LONG_AGO, "1"))["manager_key"].n_unique() == 3


def test_single_stock_funds_and_twins_are_known(market):
    market.returns[:, 2] = market.returns[:, 0] * 1.1 + 0.0001
    rows = measured(market, ("b", "", "category", LONG_AGO, "AÇÕES - FUNDOS DE MONO AÇÃO"))

    assert rows["single_stock"].to_list() == [False, True, False]
    assert twins(market, market.days[ROW].item(), market.funds).to_list() == [["c"], [], ["a"]]


def test_a_late_fund_has_the_size_of_its_last_quota(market):
    market.quoted[ROW - 1 :, 0], market.shareholders[ROW - 1 :, 0], market.net_assets[ROW - 1 :, 0] = (
        False,
        np.nan,
        np.nan,
    )
    market.net_assets[ROW - 2, 0] = 123
    assert measured(market).select("fund_id", "shareholders", "net_assets").row(0) == ("a", 100, 123)


def test_a_fund_that_has_stopped_fails_for_that_reason_alone(market):
    market.quoted[400:, 0], market.shareholders[400:, 0] = False, np.nan
    assert [name for name, met in quote_conditions(market, ROW, 100).items() if not met[0]] == ["no_valid_quota"]
