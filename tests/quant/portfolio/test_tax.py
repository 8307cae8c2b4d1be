"""A person's tax, against examples worked by hand, and the same in a review as in a backtest."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fundpick.quant.market.calendar import business_days, shift
from fundpick.quant.portfolio.backtest import Period, after_tax
from fundpick.quant.portfolio.switching import Sale, cents
from fundpick.quant.portfolio.tax import Gain, Lot, income_tax
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.portfolio.valuation import Stated, possible_lots
from fundpick.quant.vocabulary import TaxRegime
from tests.quant.small_markets import market_of, random_market

EQUITY, EXEMPT, SHORT_TERM, LONG_TERM, PENSION = TaxRegime
DAYS = business_days(date(2020, 1, 2), date(2025, 6, 30))
BOUGHT, SOLD = date(2020, 10, 22), date(2021, 6, 30)
WORKED = market_of(DAYS, {"A": {"2020-01-03": 75, "2020-11-30": 77, "2021-05-31": 83, "2021-06-30": 84}})
PURCHASE = Stated(75_000, BOUGHT, 75, None, SOLD)


def lots(stated, day=SOLD, regime=LONG_TERM, market=WORKED):
    return possible_lots(
        stated._replace(valued_on=day) if not stated.value else stated, regime, market, market.levels[:, 0], day
    )


def taxes(found, day=SOLD):
    return [cents(held.gain(Terms(), day).tax_alone) for held in found]


def test_the_worked_come_cotas_is_right_to_the_cent():
    (november,), (held,) = (lots(PURCHASE, day) for day in (date(2020, 11, 30), SOLD))
    assert (cents(november.lot.tax_paid), cents(held.lot.tax_paid)) == (300, 1196.49)
    assert (round(held.lot.units, 6), held.value, taxes([held])) == (985.302770, 82_765.43, [595.89])


def test_the_worked_iof_is_right_to_the_cent():
    lot = Lot.of(BOUGHT, 10_000, 1.263745)
    gain = lot.gain(LONG_TERM, value := cents(lot.units * 1.283459), BOUGHT + timedelta(25))
    assert (value, cents(gain.iof), cents(gain.tax_alone)) == (10_156, 24.96, 29.48)


@pytest.mark.parametrize(
    ("regime", "age", "iof", "tax"),
    [
        (LONG_TERM, 1, 96, 0.9),
        (LONG_TERM, 29, 3, 21.83),
        (LONG_TERM, 30, 0, 22.5),
        (LONG_TERM, 180, 0, 22.5),
        (LONG_TERM, 181, 0, 20),
        (LONG_TERM, 360, 0, 20),
        (LONG_TERM, 361, 0, 17.5),
        (LONG_TERM, 720, 0, 17.5),
        (LONG_TERM, 721, 0, 15),
        (SHORT_TERM, 180, 0, 22.5),
        (SHORT_TERM, 5000, 0, 20),
        (EQUITY, 1, 0, 15),
        (EXEMPT, 15, 50, 0),
    ],
)
def test_a_gain_of_100_is_taxed_by_its_regime_and_age(regime, age, iof, tax):
    gain = Lot.of(BOUGHT, 1000, 1).gain(regime, 1100, BOUGHT + timedelta(age))
    assert (cents(gain.iof), cents(gain.tax_alone)) == (iof, tax)


def test_come_cotas_spares_a_fall_and_its_recovery_and_is_never_refunded():
    market = market_of(DAYS, {"A": {"2020-11-30": 1.2, "2021-05-31": 0.9, "2021-11-30": 1.1}})
    (held,) = lots(Stated(1000, BOUGHT, 1, None, SOLD), day := date(2021, 12, 1), SHORT_TERM, market)
    assert (cents(held.lot.tax_paid), held.lot.base, taxes([held], day)) == (40, pytest.approx(1.2), [0])


def test_since_2024_come_cotas_takes_the_quota_of_the_day_before():
    market = market_of(DAYS, {"A": {"2024-05-29": 1.1, "2024-05-31": 1.2}})  # The 30th was a holiday.
    (held,) = lots(Stated(1000, date(2024, 1, 2), 1, None, SOLD), date(2024, 5, 31), market=market)
    assert cents(held.lot.tax_paid) == 15


def test_losers_are_sold_first_and_offset_only_their_own_regime():
    gains = [Gain(EQUITY, 0.15, 0, 100), Gain(LONG_TERM, 0.2, 0, 100), Gain(EQUITY, 0.15, 0, -130)]
    assert income_tax(gains, {LONG_TERM: 10}) == ([0, 18, 0], {EQUITY: 30, LONG_TERM: 0})


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"tax_paid": 1196.49},
        {"quota": None},  # The purchase is older than the stored quotas.
        {"cost": None},
        {"cost": 985.30277 * 75},  # This broker gives the cost of the units that are left.
    ],
)
def test_a_position_owes_what_its_purchase_does_and_is_not_charged_come_cotas_twice(changes):
    (held,) = lots(PURCHASE._replace(value=82_765.4327, **changes))
    assert (held.value, cents(held.lot.tax_paid), taxes([held])) == (82_765.43, 1196.49, [595.89])


def test_a_position_pays_the_come_cotas_that_follows_its_day():
    (held,) = lots(PURCHASE._replace(value=76_700, valued_on=date(2021, 1, 4)))
    assert (held.value, taxes([held])) == (82_765.43, [595.89])


def test_a_position_without_a_date_or_a_cost_has_a_range():
    undated = Stated(75_000, None, None, 82_765.4327, SOLD)
    assert taxes(lots(undated)) == [cents(0.225 * 7765.43), cents(0.15 * 985.30277)]
    assert taxes(lots(undated, regime=EQUITY)) == [cents(0.15 * 7765.43)] * 2
    assert taxes(lots(undated._replace(cost=None), regime=EQUITY)) == [cents(0.15 * 82_765.43), 0]


@given(st.integers(520, len(DAYS) - 1), st.integers(25, 520), st.sampled_from([SHORT_TERM, LONG_TERM]), st.booleans())
def test_the_range_of_a_position_holds_the_tax_of_the_purchase_behind_it(row, age, regime, has_cost):
    market = replace(WORKED, returns=np.random.default_rng(row).normal(4e-4, 1e-4, (len(DAYS), 1)))
    day, bought = DAYS[row].item(), DAYS[row - age].item()
    (real,) = lots(Stated(10_000, bought, market.levels[row - age, 0], None, day), day, regime, market)
    position = Stated(10_000 if has_cost else None, None, None, real.value, day)
    most, least = taxes(lots(position, day, regime, market), day)
    assert least - 0.01 <= taxes([real], day)[0] <= most + 0.01


@given(st.integers(0, 700), st.integers(1, 600), st.lists(st.sampled_from(list(TaxRegime)[:4]), min_size=3, max_size=3))
def test_a_review_and_a_backtest_value_the_same_lots_alike(row, days_held, regimes):
    market = random_market(DAYS, 3, np.random.default_rng(row))
    terms = {
        fund: Terms(0, 0, True, purchase_days=at % 2, tax_regimes=(regime,))
        for at, (fund, regime) in enumerate(zip(market.funds, regimes, strict=True))
    }
    signal = DAYS[row].item()
    day = shift(signal, 3 + days_held)
    backtested = after_tax(market, [Period(signal, day, market.funds)], np.ones((3, 1), bool), terms, [day]).item()

    reviewed = []
    for fund, quotas in zip(market.funds, market.levels.T, strict=True):
        priced = terms[fund].purchase_day(shift(signal, 2))
        stated = Stated(1e6, priced, quotas[market.row(priced)], None, day)
        reviewed += possible_lots(stated, terms[fund].tax_regime, market, quotas, day)
    assert Sale([reviewed], Terms(), day, day).cash == pytest.approx(3e6 * backtested, abs=0.05)


@pytest.mark.parametrize(
    ("fund_class", "name", "regimes", "assumed"),
    [
        ("equity", "AURORA INFRA FIA", (EQUITY,), False),
        ("equity", "AURORA PREV FIA", (PENSION,), True),
        ("Renda Fixa", "AURORA DEBÊNTURES INCENTIVADAS", (EXEMPT, LONG_TERM), True),
        ("Renda Fixa", "AURORA FI-INFRA CURTO PRAZO", (EXEMPT, LONG_TERM), True),
        ("Renda Fixa", "AURORA CURTO PRAZO", (SHORT_TERM,), True),
        ("Fundo de Curto Prazo", "AURORA", (SHORT_TERM,), False),
        ("Renda Fixa", "AURORA FIRF CP", (LONG_TERM,), True),
        ("Multimercado", "AURORA LONG BIAS", (LONG_TERM, EQUITY), True),
    ],
)
def test_a_funds_regime_comes_from_its_class_and_then_its_name(fund_class, name, regimes, assumed):
    terms = Terms.of({"fund_class": fund_class, "name": name})
    assert (terms.tax_regimes, terms.tax_regime_assumed) == (regimes, assumed)
