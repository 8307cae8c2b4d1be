from datetime import date

import pytest

from fundpick.quant.portfolio.ledger import Terms
from fundpick.quant.portfolio.switching import Lot, Sale, cents, edge_left, model_payback, twin_payback

BOUGHT, REQUESTED = date(2024, 1, 2), date(2024, 7, 1)
AT_ONCE = Terms(0, 0, True)


def sale(amount=100_000, value=100_000, terms=AT_ONCE):
    return Sale.of([Lot(amount, BOUGHT, value)], terms, REQUESTED)


def test_half_a_cent_of_tax_goes_up():
    assert (sale(50_000, 61_706.5).taxes, cents(1.005)) == ([1755.98], 1.01)


def test_tax_is_on_the_gain_after_the_exit_fee_and_after_other_purchases_losses():
    lots = [Lot(1000, BOUGHT, 2000), Lot(1000, BOUGHT, 500)]
    sold = Sale.of(lots, Terms(0, 0, True, exit_fee=0.1), REQUESTED)
    assert (sold.fees, sold.taxes, sold.cash) == ([200, 50], [37.5, 0], 2212.5)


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
