"""Realistic assumptions, against cases worked out by hand and against a plain day-by-day account."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fundpick.quant.market.calendar import business_days, calendar_of, shift
from fundpick.quant.portfolio.backtest import Period, backtest, schedule, until_last_quota
from fundpick.quant.portfolio.combinations import combinations, equal_weights
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.vocabulary import Assumptions, Group, TaxRegime
from tests.quant.small_markets import cut, market_of, random_market

AT_ONCE = Terms(0, 0, True, 0)
DAYS = business_days(date(2023, 12, 29), date(2024, 12, 31))  # buying days: 3 January, 2 April, 2 July, 2 October


def hold(lists, quotas, terms=None, cost=0, scores=None, unquoted=None, **options):
    """One portfolio of each quarter's whole list, from January 2024. Quotas are 1 until their first given day."""
    market = market_of(DAYS, {fund: quotas.get(fund, {}) for fund in "".join(lists)})
    for fund, (first, last) in (unquoted or {}).items():
        market.quoted[(np.datetime64(first) <= DAYS) & (np.datetime64(last) >= DAYS), market.funds.index(fund)] = False
    spans = zip(schedule(date(2024, 1, 1), market.last_day, 3), lists, strict=False)
    periods = [Period(*span, list(funds), scores, **options) for span, funds in spans]
    every = dict.fromkeys(market.funds, AT_ONCE) | (terms or {})
    return backtest(market, periods, np.ones((max(map(len, lists)), 1), bool), Assumptions.REALISTIC, every, cost)


def total(outcome):
    return outcome.values[-1, 0] - 1


@pytest.mark.parametrize(
    ("terms", "converted", "paid"),
    [
        (Terms(), "2024-05-02", "2024-05-06"),
        (Terms(0, 0, True), "2024-04-02", "2024-04-02"),
        (Terms(1, 4, True), "2024-04-03", "2024-04-08"),
        (Terms(29, 32, False), "2024-05-02", "2024-05-06"),  # from a holiday and from a Saturday
        (Terms(30, 2, False), "2024-05-02", "2024-05-02"),
        (Terms(1, None, True), "2024-04-03", "2024-04-05"),
        (Terms(None, 3, True), "2024-05-02", "2024-05-02"),
        (Terms(3, 5, False, settlement_days=2), "2024-04-05", "2024-04-09"),  # a weekend settles nothing
        (Terms(group=Group.CASH), "2024-04-02", "2024-04-02"),
        (Terms(group=Group.BONDS), "2024-04-03", "2024-04-04"),
        (Terms(group=Group.MULTIMARKET), "2024-05-02", "2024-05-06"),
    ],
)
def test_a_request_on_2_april_settles_by_the_terms(terms, converted, paid):
    assert [str(day) for day in terms.settlement(date(2024, 4, 2))] == [converted, paid]


def test_funds_are_bought_two_business_days_after_the_signal_and_then_drift():
    quotas = {"A": {"2024-01-02": 3, "2024-01-03": 4, "2024-02-01": 8, "2024-03-01": 4}}
    outcome = hold(["AB"], quotas)
    assert outcome.values[:4, 0] == pytest.approx(1)
    assert outcome.values.max() == pytest.approx(1.5)
    assert total(outcome) == pytest.approx(0)  # weights reset daily would give 1.5 * 0.75 - 1


def test_a_30_day_redemption_bears_the_risk_until_conversion_and_earns_nothing_until_paid():
    quotas = {
        "A": {"2024-04-02": 1.1, "2024-05-02": 1.2, "2024-05-03": 9},
        "B": {"2024-05-03": 1.5, "2024-05-06": 2, "2024-05-07": 2.2},
    }
    outcome = hold(["A", "B"], quotas, {"A": Terms(30, 34, False)})
    assert total(outcome) == pytest.approx(1.2 * 2.2 / 2 - 1)
    assert outcome.weights[1][0] == pytest.approx([0])


def test_a_fund_that_closes_mid_quarter_is_worth_its_last_quota():
    quotas = {"A": {"2024-02-15": 0.8}, "B": {"2024-03-01": 1.1}, "C": {"2024-06-03": 1.5}}
    assert total(hold(["AB", "BC"], quotas, {"A": Terms()})) == pytest.approx(0.5 * 1.1 + 0.5 * 0.8 * 1.5 - 1)


def test_a_fund_picked_twice_is_not_traded_and_pays_no_fee():
    quotas = {"A": {"2024-02-01": 2, "2024-05-02": 3}}
    outcome = hold(["AB", "CA"], quotas, {"A": Terms(exit_fee=0.05), "B": Terms(0, 0, True, 0.1)}, cost=0.01)
    assert total(outcome) == pytest.approx(0.5 * 0.99 * 3 + 0.5 * 0.99 * 0.9 * 0.99 * 0.99 - 1)
    assert [redemption.fund for redemption in outcome.redemptions] == ["B"]
    assert outcome.turnover == pytest.approx(1 / 3 * 252 / (len(outcome.values) - 1))


def test_a_fund_picked_again_while_being_redeemed_is_bought_anew():
    quotas = {"A": {"2024-07-10": 2, "2024-08-30": 3}}
    outcome = hold(["AB", "BC", "AC"], quotas, {"A": Terms(120, 120, False, 0.1)})
    # B's half buys A on 2 July at 1. The old half converts on 31 July at 2, less its fee, and goes to C.
    assert total(outcome) == pytest.approx(0.5 * 3 + 0.5 * 2 * 0.9 - 1)


def test_cash_due_to_a_fund_that_has_left_goes_to_its_successor():
    quotas = {"B": {"2024-09-02": 5}, "C": {"2024-09-02": 1.3}}
    assert total(hold(["A", "B", "C"], quotas, {"A": Terms(120, 120, False)})) == pytest.approx(0.3)


def test_tax_on_a_gain_is_withheld_before_reinvesting_and_is_due_again_at_the_end():
    outcome = hold(["A", "B"], {"A": {"2024-02-01": 1.2}, "B": {"2024-05-02": 1.1}})
    assert total(outcome) == pytest.approx(0.32)
    assert outcome.after_tax == pytest.approx(1.17 * (1 + 0.1 * 0.85) - 1)


def test_a_loss_pays_no_tax_and_offsets_a_later_gain():
    assert hold(["A"], {"A": {"2024-02-01": 0.8}}).after_tax == pytest.approx(-0.2)
    outcome = hold(["A", "B"], {"A": {"2024-02-01": 0.8}, "B": {"2024-05-02": 1.5}})
    assert outcome.after_tax == pytest.approx(0.2 - 0.15 * (0.4 - 0.2))


def test_a_later_loss_refunds_no_tax():
    outcome = hold(["A", "B"], {"A": {"2024-02-01": 1.2}, "B": {"2024-05-02": 0.5}})
    assert outcome.after_tax == pytest.approx(1.17 * 0.5 - 1)


def test_a_list_that_shrinks_empties_and_grows_stays_fully_invested_where_it_can():
    outcome = hold(["AB", "A", "", "B"], {"A": {"2024-05-02": 2, "2024-08-01": 9}, "B": {"2024-11-01": 1.5}})
    assert total(outcome) == pytest.approx(2 * 1.5 - 1)
    assert hold(["A", "AB"], {}).weights[1][0] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(("scores", "weights"), [([0.3, 0.1, -0.2], [0.75, 0.25, 0]), ([0, -0.1, -0.2], [1 / 3] * 3)])
def test_weights_by_score_follow_the_positive_scores(scores, weights):
    assert hold(["ABC"], {}, scores=scores).weights[0][0] == pytest.approx(weights)


@pytest.mark.parametrize(
    ("terms", "days"),
    [
        (Terms(1, 5, True), 7),
        (Terms(1, 5, None), 7),
        (Terms(30, 2, False), 30),
        (Terms(1, 3, False, lockup_days=90), 93),
        (Terms(1, None, True), None),
    ],
)
def test_days_to_redeem_are_calendar_days_and_include_the_lockup(terms, days):
    assert terms.days_to_redeem == days


@pytest.mark.parametrize(("published", "quota"), [("2023-12-30", 2), ("2024-01-12", 4), ("2024-01-13", 5)])
def test_a_list_is_never_bought_before_it_came_out(published, quota):
    quotas = {"A": {"2024-01-03": 2, "2024-01-12": 4, "2024-01-15": 5, "2024-03-01": 10}}
    assert total(hold(["A"], quotas, published=date.fromisoformat(published))) == pytest.approx(10 / quota - 1)


def test_a_list_that_came_out_after_its_period_is_never_bought():
    quotas = {"A": {"2024-02-01": 9}, "B": {"2024-04-10": 2, "2024-05-02": 3}}
    outcome = hold(["A", "B"], quotas, published=date(2024, 4, 12))
    assert (total(outcome), outcome.redemptions) == (pytest.approx(0.5), [])


def test_another_market_trades_on_its_own_business_days():
    days = np.arange("2024-02-26", "2024-06-01", dtype="datetime64[D]")
    days = days[np.is_busday(days, holidays=["2024-03-01", "2024-04-03"])]  # It is open on Good Friday, 29 March.
    quotas = {"A": {"2024-03-04": 1.5, "2024-03-05": 2, "2024-04-04": 3}, "B": {"2024-04-05": 2, "2024-04-08": 4}}
    market = replace(market_of(days, quotas), calendar=calendar_of(days))
    spans = schedule(date(2024, 3, 1), date(2024, 4, 30), 1, market.calendar)
    periods = [Period(*span, [fund]) for span, fund in zip(spans, "AB", strict=True)]
    terms = dict.fromkeys("AB", Terms(1, 2, True))
    outcome = backtest(market, periods, np.ones((1, 1), bool), Assumptions.REALISTIC, terms)
    (sold,) = outcome.redemptions
    assert (spans[1][0].day, sold.requested.day, sold.converted.day, sold.paid.day) == (29, 2, 4, 5)
    assert total(outcome) == pytest.approx(3 / 2 * 4 / 2 - 1)


def test_a_locked_fund_stays_invested_until_its_lockup_ends():
    quotas = {"A": {"2024-05-02": 2, "2024-05-03": 9}, "B": {"2024-04-10": 2, "2024-06-03": 3}}
    outcome = hold(["A", "B"], quotas, {"A": replace(AT_ONCE, lockup_days=120)})
    assert [str(due.requested) for due in outcome.redemptions] == ["2024-05-02"]
    assert total(outcome) == pytest.approx(2 * 3 / 2 - 1)


def test_each_purchase_has_its_own_lockup():
    outcome = hold(["AB", "A", "C"], {}, {"A": replace(AT_ONCE, lockup_days=120)})
    sold = [(str(due.requested), due.units[0]) for due in outcome.redemptions if due.fund == "A"]
    assert sold == [("2024-07-02", pytest.approx(0.5)), ("2024-07-31", pytest.approx(0.5))]


def test_restoring_the_weights_sells_the_winner_and_pays_its_tax():
    outcome = hold(["AB", "AB"], {"A": {"2024-02-01": 2, "2024-05-02": 1}}, scores=[60, 40], restore_weights=True)
    assert outcome.weights[1][0] == pytest.approx([0.6, 0.4])
    assert total(outcome) == pytest.approx(1.6 * (0.6 / 2 + 0.4) - 1)
    # Of A's 1.20, 0.24 is sold, and half of that is gain. What remains of A ends at its cost.
    assert outcome.after_tax == pytest.approx(total(outcome) - 0.15 * 0.12)


def test_money_on_its_way_is_not_asked_for_twice():
    outcome = hold(["AB"] * 4, {"A": {"2024-02-01": 2}}, {"A": Terms(120, 120, False)}, restore_weights=True)
    assert len(outcome.redemptions) == 1
    assert outcome.weights[-1][1] == pytest.approx([0.5, 0.5])


def test_a_fund_that_issues_the_next_days_quota_is_bought_at_it():
    quotas = {"A": {"2024-01-03": 2, "2024-01-04": 4, "2024-03-01": 6}}
    outcome = hold(["A"], quotas, {"A": replace(AT_ONCE, purchase_days=1)})
    assert outcome.values[:5, 0] == pytest.approx(1)
    assert (total(outcome), outcome.weights[0][0]) == (pytest.approx(0.5), pytest.approx([1]))


def test_a_purchase_on_a_day_without_a_quota_waits_for_the_next():
    outcome = hold(["A"], {"A": {"2024-01-05": 2, "2024-03-01": 3}}, unquoted={"A": ("2024-01-02", "2024-01-04")})
    assert outcome.values[:6, 0] == pytest.approx(1)
    assert total(outcome) == pytest.approx(0.5)


def test_a_redemption_on_a_day_without_a_quota_waits_for_the_next():
    outcome = hold(["A", "B"], {"A": {"2024-04-04": 0.5}}, unquoted={"A": ("2024-04-02", "2024-04-03")})
    assert (total(outcome), str(outcome.redemptions[0].paid)) == (pytest.approx(-0.5), "2024-04-04")


def test_money_for_a_fund_that_never_files_again_goes_to_its_successor():
    outcome = hold(["A", "B"], {"B": {"2024-05-02": 2}}, unquoted={"A": ("2024-01-02", "2024-12-31")})
    assert (total(outcome), outcome.redemptions) == (pytest.approx(1), [])


@pytest.mark.parametrize("restore_weights", [False, True])
def test_a_stopped_funds_money_moves_to_the_others_of_a_fixed_list(restore_weights):
    quotas, stopped = {"A": {"2024-02-01": 0.8}, "B": {"2024-08-01": 2}}, {"A": ("2024-02-15", "2024-12-31")}
    outcome = hold(["AB"] * 4, quotas, unquoted=stopped, restore_weights=restore_weights)
    assert total(outcome) == pytest.approx(0.9 * 2 - 1)


def test_a_list_ends_where_its_last_fund_stops():
    market = market_of(DAYS, {"A": {}, "B": {}})
    market.quoted[market.row(date(2024, 2, 15)) :, 0] = market.quoted[market.row(date(2024, 5, 16)) :, 1] = False
    periods = [Period(*span, ["A", "B"]) for span in schedule(date(2024, 1, 1), market.last_day, 3)]
    assert [str(period.end) for period in until_last_quota(market, periods)] == ["2024-03-28", "2024-05-15"]


def test_a_kept_fund_that_is_closed_gets_no_new_money():
    assert hold(["ABC", "AB"], {}, closed={"A"}).weights[1][1] == pytest.approx([1 / 3, 2 / 3])


def test_a_sale_takes_the_oldest_units_first():
    # A is bought at 1, and as much again at 2. Half of its units are then sold at 2, and all of those cost 1.
    quotas = {"A": {"2024-02-01": 2, "2024-08-01": 1}}
    units, tax = 0.5 + 0.25, 0.15 * 0.375
    left = 0.125 + 0.25  # They end at 1, and the loss on the later ones refunds nothing.
    assert hold(["AB", "A", "AC"], quotas).after_tax == pytest.approx(left + (units - left) * 2 - tax - 1)


def test_a_loss_offsets_only_gains_of_its_own_regime():
    quotas = {"A": {"2024-02-01": 0.8}, "B": {"2024-05-02": 1.5}}
    fixed_income = {"A": replace(AT_ONCE, tax_regimes=(TaxRegime.LONG_TERM,))}
    assert hold(["A", "B"], quotas, fixed_income).after_tax == pytest.approx(0.2 - 0.15 * 0.4)


def test_come_cotas_is_charged_while_a_redemption_waits_and_the_next_fund_starts_a_new_clock():
    long_term = replace(AT_ONCE, tax_regimes=(TaxRegime.LONG_TERM,))
    terms = {"A": replace(long_term, conversion_days=62, payment_days=62, in_business_days=False), "B": long_term}
    outcome = hold(["A", "B"], {"A": {"2024-02-01": 1.2, "2024-06-03": 1.32}, "B": {"2024-06-10": 1.1}}, terms)
    # Come-cotas takes 0.03 on 31 May. A converts on 3 June, on its day 152, and B is sold on its day 25.
    cash = 1.17 * 1.1 - (0.225 * (1.17 * 1.1 + 0.03 - 1) - 0.03)
    assert outcome.after_tax == pytest.approx(cash * (1 + 0.1 * (1 - 0.16) * (1 - 0.225)) - 1)
    assert total(outcome) == pytest.approx(1.32 * 1.1 - 1)


def test_a_pension_fund_leaves_the_tax_unknown():
    assert np.isnan(hold(["AB"], {}, {"A": replace(AT_ONCE, tax_regimes=(TaxRegime.PENSION,))}).after_tax).all()


def account(market, periods, places, terms, cost, rate):
    """One portfolio's value at the end, after tax at `rate`, kept in dictionaries a day at a time."""
    held, leaving, cash, losses = {}, [], 1.0, 0.0
    buying = {shift(period.signal, 2): [period.funds[place] for place in places] for period in periods}
    for day, levels in zip(market.days.tolist(), market.levels, strict=True):
        quota, purchases = dict(zip(market.funds, levels, strict=True)), []
        if day in buying:
            entering = [fund for fund in buying[day] if fund not in held]
            for fund in [fund for fund in held if fund not in buying[day]]:
                for lot in leaving:
                    share = lot["to"].pop(fund, 0) / len(entering)
                    lot["to"] |= {heir: lot["to"].get(heir, 0) + share for heir in entering}
                converted, paid = terms[fund].settlement(day)
                units, basis = held.pop(fund)
                lot = {"fund": fund, "units": units, "basis": basis, "converted": converted, "paid": paid, "cash": 0}
                leaving.append(lot | {"to": dict.fromkeys(entering, 1 / len(entering))})
            held |= {fund: [0, 0] for fund in entering}
            purchases, cash = [(fund, cash / len(entering)) for fund in entering], 0
        converting = [lot for lot in leaving if lot["converted"] == day]
        for lot in converting:
            lot["cash"] = lot["units"] * quota[lot["fund"]] * (1 - terms[lot["fund"]].exit_fee) * (1 - cost)
        gains = [lot["cash"] - lot["basis"] for lot in converting]
        losses -= sum(gain for gain in gains if gain < 0)
        for lot, gain in zip(converting, gains, strict=True):
            offset = min(max(gain, 0), losses)
            lot["cash"], losses = lot["cash"] - rate * (max(gain, 0) - offset), losses - offset
            lot["units"] = lot["basis"] = 0
        for lot in [lot for lot in leaving if lot["paid"] == day]:
            purchases += [(fund, lot["cash"] * share) for fund, share in lot["to"].items()]
        leaving = [lot for lot in leaving if lot["paid"] > day]
        for fund, amount in purchases:
            held[fund] = [held[fund][0] + amount * (1 - cost) / quota[fund], held[fund][1] + amount]
    lots = [(fund, *lot) for fund, lot in held.items()] + [(lot["fund"], lot["units"], lot["basis"]) for lot in leaving]
    value = sum(units * quota[fund] for fund, units, _ in lots)
    gain = value - sum(basis for *_, basis in lots) - losses
    return value + sum(lot["cash"] for lot in leaving) - rate * max(gain, 0)


def random_case(seed, months_held):
    random = np.random.default_rng(seed)
    market = random_market(DAYS, 9, random)
    spans = schedule(date(2024, 1, 1), market.last_day, months_held)
    periods = [Period(*span, random.choice(market.funds, 5, replace=False).tolist()) for span in spans]
    delays = random.choice([0, 1, 30, 100], (9, 2)).tolist()
    terms = {
        fund: Terms(*days, False, random.choice([0, 0.05])) for fund, days in zip(market.funds, delays, strict=True)
    }
    return market, periods, equal_weights(combinations(5, 3), 5).T > 0, terms


@pytest.mark.parametrize("months_held", [1, 3])
@pytest.mark.parametrize("seed", range(4))
def test_every_portfolio_equals_its_own_day_by_day_account(seed, months_held):
    market, periods, members, terms = random_case(seed, months_held)
    outcome = backtest(market, periods, members, Assumptions.REALISTIC, terms, 0.002)
    for rate, ends in ((0, outcome.values[-1]), (0.15, outcome.after_tax + 1)):
        assert ends == pytest.approx(
            [account(market, periods, each, terms, 0.002, rate) for each in combinations(5, 3)]
        )


@given(st.integers(1, len(DAYS) - 1), st.sampled_from(Assumptions), st.sampled_from([1, 3]))
def test_cutting_the_data_off_changes_nothing_before_that_day(row, assumptions, months_held):
    market, periods, members, terms = random_case(row, months_held)
    periods = [replace(period, scores=[0.5, 0.4, 0.3, 0.2, -0.1]) for period in periods]
    early = cut(market, row)
    spans = schedule(date(2024, 1, 1), early.last_day, months_held)
    known = [replace(period, end=end) for period, (_, end) in zip(periods, spans, strict=False)]
    whole, part = (backtest(*case, members, assumptions, terms, 0.002) for case in ((market, periods), (early, known)))
    assert part.values == pytest.approx(whole.values[: row + 1], abs=1e-12)
    assert np.array(part.weights[:-1]) == pytest.approx(np.array(whole.weights[: len(known) - 1]), abs=1e-12)
    if known[-1].buying_day():
        assert part.weights[-1][0] == pytest.approx(whole.weights[len(known) - 1][0], abs=1e-12)


def test_the_worked_ledger_in_the_docs_is_what_the_engine_does():
    page = (Path(__file__).parents[3] / "docs" / "backtests.md").read_text()
    days, _, *quotas, values, withheld = zip(
        *(map(str.strip, line.split("|")[1:-1]) for line in page.splitlines() if line.startswith("| 202")), strict=True
    )
    prices = {fund: dict(zip(days, map(float, own), strict=True)) for fund, own in zip("XYZ", quotas, strict=True)}
    outcome = hold(["XY", "YZ"], prices, {"X": Terms(30, 34, False, 0.02)})
    rows = np.searchsorted(DAYS, np.array(days, dtype="datetime64[D]"))
    assert [f"{1000 * value:.2f}" for value in outcome.values[rows, 0]] == list(values)
    assert 1000 * (1 + outcome.after_tax) == pytest.approx(float(withheld[-1]) - 4.87, abs=0.005)
    assert f"{total(outcome):.4f} and `total.after_tax` is {outcome.after_tax[0]:.4f}." in page
