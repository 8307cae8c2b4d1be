import pytest

from fundpick.quant.features.cheaper_cash import CashYear, cheaper_cash, cheapest_first, why_less_liquid
from fundpick.quant.portfolio.terms import Terms


def offered(own_lead=-0.01, own_deviation=0.0005, **others):
    candidates = [CashYear(name, *figures, True) for name, figures in others.items()]
    return list(cheaper_cash(CashYear("own", own_lead, own_deviation, True), cheapest_first(candidates)))


def test_no_return_above_the_cdi_counts_and_of_equal_savings_the_calmer_comes_first():
    assert offered(dearer=(-0.004, 0.0002), ahead=(0.004, 0.0009), level=(0, 0.0003)) == [
        ("level", pytest.approx(1 / 0.99 - 1)),
        ("ahead", pytest.approx(1 / 0.99 - 1)),
        ("dearer", pytest.approx(0.996 / 0.99 - 1)),
    ]
    assert offered(own_lead=-0.002, ahead=(0.004, 0.0005)) == []


def test_a_small_saving_a_hidden_risk_and_a_wilder_fund_are_not_offered():
    assert offered(close=(-0.008, 0.0005), hidden_risk=(0.006, 0.0005), wilder=(0, 0.0011)) == []
    assert [name for name, _ in offered(own_deviation=0.002, a=(0, 0.0023), b=(0, 0.0025))] == ["a"]


def test_a_gap_within_the_held_funds_own_deviation_is_no_saving():
    assert offered(own_lead=-0.005, own_deviation=0.007, calm=(0, 0.0003)) == []
    assert offered(own_lead=-0.008, own_deviation=0.007, calm=(0, 0.0003)) == [("calm", pytest.approx(1 / 0.992 - 1))]


@pytest.mark.parametrize(
    ("held", "other", "reason"),
    [
        (Terms(), Terms(0, 0), None),
        (Terms(), Terms(0, 1), "slower_to_redeem"),
        (Terms(0, 1), Terms(0, 1), None),
        (Terms(0, 0), Terms(0, 0, lockup_days=30), "slower_to_redeem"),
        (Terms(0, 0, lockup_days=90), Terms(30, 30), "slower_to_redeem"),
        (Terms(30, 30), Terms(), "terms_unknown"),
    ],
)
def test_an_alternative_must_be_known_to_be_as_liquid(held, other, reason):
    assert why_less_liquid(held, other) == reason
