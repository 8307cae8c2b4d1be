from dataclasses import replace
from datetime import date, timedelta

import pytest

from fundpick.quant.portfolio import switching
from fundpick.quant.portfolio.switching import Held, Sale, cents, edge_left
from fundpick.quant.portfolio.tax import Lot
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.vocabulary import TaxRegime

BOUGHT, REQUESTED = date(2024, 1, 2), date(2024, 7, 1)
AT_ONCE = Terms(0, 0, True)
LONG_TERM = replace(AT_ONCE, tax_regimes=(TaxRegime.LONG_TERM,))


def held(amount, value, regime=TaxRegime.EQUITY, bought=BOUGHT):
    return Held(Lot(bought, amount, value, amount / value), regime, 1.0)


def sale(amount=100_000, value=100_000, terms=AT_ONCE, bought=BOUGHT):
    return Sale([[held(amount, value, regime, bought)] for regime in terms.tax_regimes], terms, REQUESTED, REQUESTED)


def twin_payback(sold, saving, new=None):
    return switching.twin_payback(sold, saving, new or Terms(tax_regimes=sold.terms.tax_regimes))


def model_payback(sold, edge, years):
    return switching.model_payback(sold, edge, years, AT_ONCE)


def test_half_a_cent_of_tax_goes_up():
    assert (sale(50_000, 61_706.5).cash, cents(1.005)) == (cents(61_706.5 - 1755.98), 1.01)


def test_tax_is_on_the_gain_after_the_exit_fee_and_after_other_purchases_losses():
    sold = Sale([[held(1000, 2000), held(1000, 500)]], Terms(0, 0, True, exit_fee=0.1), REQUESTED, REQUESTED)
    assert sold.cash == 2500 - 250 - 37.5


def test_a_lock_up_delays_the_cash_and_only_the_wait_after_conversion_is_out_of_the_market():
    sold = sale(terms=Terms(1, 3, True, lockup_days=365))
    assert (sold.paid, sold.days_out) == ([date(2025, 1, 7)], 2)


def test_a_switch_that_costs_nothing_pays_at_once():
    payback = twin_payback(sale(), 0.01)
    assert (payback.break_even_months, payback.net_gain) == (1, cents(0.85 * 121_000 * (1.01**2 - 1)))


def test_nothing_is_gained_until_the_cash_reaches_the_new_fund():
    waiting = sale(terms=Terms(63, 63, True))
    payback = twin_payback(waiting, 0.01)
    assert (payback.break_even_months, payback.net_gain) == (4, cents(0.85 * 121_000 * (1.01**1.75 - 1)))
    assert model_payback(waiting, 0.01, 0.25).break_even_months == 4
    assert twin_payback(sale(terms=Terms(0, 0, True, lockup_days=1095)), 0.02).break_even_months is None


def test_early_tax_costs_only_its_return():
    assert twin_payback(sale(amount=50_000), 0).net_gain == cents(-7500 * 0.21 * 0.85)
    assert twin_payback(sale(amount=50_000), 0.01).break_even_months == 1
    assert twin_payback(sale(amount=50_000), 0.005).break_even_months is None


def test_a_realised_loss_is_not_counted_as_a_cost():
    assert twin_payback(sale(amount=110_000), 0).net_gain == 0


def test_an_exit_fee_has_to_be_earned_back():
    assert twin_payback(sale(terms=Terms(0, 0, True, exit_fee=0.01)), 0.011).break_even_months == 12
    assert twin_payback(sale(terms=Terms(0, 0, True, exit_fee=0.05)), 0.02).break_even_months is None


def test_a_models_edge_counts_once_and_early_tax_can_outlast_it():
    assert model_payback(sale(), 0.01, 0.25).net_gain == cents(0.85 * 121_000 * 0.01)
    assert model_payback(sale(amount=50_000), 0.01, 0.25).break_even_months is None


def test_a_forecast_fades_while_the_cash_is_on_its_way():
    made, ends = date(2024, 1, 1), date(2024, 3, 31)
    assert edge_left(0.03, made, ends, date(2024, 1, 31)) == pytest.approx((0.02, 60 / 365))
    assert edge_left(0.03, made, ends, date(2024, 4, 1))[0] == 0


def test_a_switch_restarts_the_falling_table():
    payback = twin_payback(sale(terms=LONG_TERM, bought=date(2020, 1, 2)), 0.003)
    # The old lot pays 15% throughout. A saving of 0.3% on 10% a year covers a new lot's 17.5%, but not its 20%.
    assert payback.break_even_months == 12
    assert payback.wait_until is None
    assert twin_payback(sale(), 0.003).break_even_months == 1


def test_waiting_for_a_lower_rate_is_suggested_only_where_it_saves_more_than_it_forgoes():
    def waiting(age):
        payback = twin_payback(sale(90_000, 100_000, LONG_TERM, REQUESTED - timedelta(age)), 0.01)
        return payback.wait_until, payback.waiting_gain

    assert waiting(351) == (date(2024, 7, 11), cents(0.025 * 10_000 - 98_000 * (1.01 ** (10 / 365) - 1)))
    assert waiting(200) == (None, None)


def test_a_switch_from_an_exempt_fund_to_a_taxed_one_has_to_earn_the_tax():
    exempt = sale(terms=replace(AT_ONCE, tax_regimes=(TaxRegime.EXEMPT,)))
    assert twin_payback(exempt, 0.01).break_even_months
    assert twin_payback(exempt, 0.01, LONG_TERM).break_even_months is None


def test_no_switch_hinges_on_an_unsure_regime():
    def pays(*regimes):
        lots = {
            TaxRegime.LONG_TERM: Lot(date(2020, 1, 2), 50_000, 100_000, 1.0, 0.15 * 50_000 / 0.85),
            TaxRegime.EQUITY: Lot(date(2020, 1, 2), 50_000, 100_000, 0.5),
        }
        cases = [[Held(lots[regime], regime, 1.0)] for regime in regimes]
        sold = Sale(cases, replace(AT_ONCE, tax_regimes=regimes), REQUESTED, REQUESTED)
        return bool(twin_payback(sold, 0.005).break_even_months)

    # Come-cotas has left no tax to pay early. Under equity's regime, all of it is still to pay.
    assert pays(TaxRegime.LONG_TERM)
    assert not pays(TaxRegime.LONG_TERM, TaxRegime.EQUITY)
