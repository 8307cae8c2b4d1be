from dataclasses import replace
from datetime import date

import pytest

from fundpick.answers.alternatives.cheaper import Cheaper
from fundpick.answers.funds.schemas import Terms as FiledTerms
from fundpick.answers.reviews.decisions import Adviser, Shop
from fundpick.answers.reviews.outlook import Outlook
from fundpick.answers.reviews.positions import Position
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.portfolio.selection import KEEP_WITHIN, RankedFund, Ranking, Rules
from fundpick.quant.portfolio.switching import Held, Sale
from fundpick.quant.portfolio.tax import Lot
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.vocabulary import Criterion, Horizon, TaxRegime

LINES = [(f"{rank:014}", "") for rank in range(1, 61)]
FACTS = {
    line: dict.fromkeys([*FiledTerms.model_fields, "name", "manager", "audience", "net_assets"])
    | {"fund_class": "equity", "group": "equity", "fund_id": line[0], "manager_key": line[0], "warnings": []}
    for line in LINES
}
FUNDS = [
    RankedFund(fund, -place, 1, 0.02 - place / 1500, 0, 0, None, fund, False) for place, (fund, _) in enumerate(LINES)
]
QUICK = Terms(1, 3, True)
RULES = Rules(Criterion.SCORE, diversify=True, keep_within=KEEP_WITHIN)
ALIKE = {(held, pick) for held, _ in LINES for pick, _ in LINES[:6]}
OUTLOOK = Outlook(
    Horizon.THREE_MONTHS,
    date(2024, 6, 28),
    date(2024, 9, 30),
    False,
    Ranking(FUNDS),
    RULES,
    LINES[:6],
    Verdict.SKILL,
    Verdict.SKILL,
    ALIKE,
)


def sale_of(paid, terms):
    lot = Lot(date(2023, 1, 2), paid, 100_000, paid / 100_000)
    return Sale([[Held(lot, TaxRegime.EQUITY, 1.0)]], terms, date(2024, 6, 28), date(2024, 7, 1))


def decide(*ranks, paid=100_000, terms=QUICK, outlook=OUTLOOK, twins=(), refused=(), facts=FACTS, warned=()):
    """`twins` are those of every held fund, or of each."""
    held = [LINES[rank - 1] for rank in ranks]
    cheaper = (
        twins if isinstance(twins, dict) else {line: [each for each in twins if each.line != line] for line in held}
    )
    dealing = {line: Terms.of(own) for line, own in facts.items()}
    shop = Shop(
        cheaper, dict.fromkeys(("equity", "cash"), outlook), facts, dealing, [LINES[rank - 1] for rank in warned]
    )
    positions = [Position(line, sale=sale_of(paid, terms)) for line in held]
    return Adviser(shop, lambda line: line not in refused, held).decide(positions)


def in_group(group, **managers):
    """`managers` gives the ranks of each manager's funds."""
    keys = {LINES[rank - 1]: {"manager_key": name} for name, ranks in managers.items() for rank in ranks}
    return {line: own | {"group": group} | keys.get(line, {}) for line, own in FACTS.items()}


def targets(decisions):
    return [int(each.alternative.fund.id) if each.alternative else each.reason.code for each in decisions]


def test_the_holding_rule_keeps_the_best_quarter():
    assert targets(decide(15, 16)) == ["review.keep_ranks_well", 1]


def test_a_switch_on_the_model_says_so_and_counts_only_what_is_left_of_one_forecast():
    (decision,) = decide(60)
    assert (decision.action, decision.alternative.rests_on) == ("switch", "model")
    assert decision.alternative.yearly_gain == pytest.approx(59 / 1500 * 88 / 94)
    assert "unproven" in decision.reason.detail


def test_switches_are_spread_over_picks_that_are_not_held_refused_or_in_trouble():
    assert targets(decide(1, 59, 60, refused=[LINES[1]], warned=[3]))[1:] == [5, 4]
    assert targets(decide(60, refused=LINES[:6])) == ["review.keep_no_pick"]


def test_the_model_gathers_no_more_than_a_third_of_the_portfolio_in_one_pick():
    only_first = LINES[1:6]
    assert targets(decide(1, 60, refused=only_first))[1] == "review.keep_spread"
    assert targets(decide(58, 60, 59, 7, 8, 9, 10, refused=only_first))[:3] == ["review.keep_spread", 1, 1]


def test_a_low_rank_alone_is_no_reason_to_switch():
    assert targets(decide(16, paid=40_000)) == ["review.keep_does_not_pay"]
    assert targets(decide(60, terms=Terms(120, 122, False))) == ["review.forecast_ends"]


def test_a_model_with_no_expected_return_cannot_say():
    ranking = Ranking([fund._replace(expected_excess=None) for fund in FUNDS])
    assert targets(decide(60, outlook=replace(OUTLOOK, ranking=ranking))) == ["review.no_forecast"]


def test_an_unproven_model_must_clear_the_costs_by_a_margin():
    unproven = replace(OUTLOOK, verdict=Verdict.INCONCLUSIVE)
    assert targets(decide(30)) == [1]
    assert targets(decide(30, 60, outlook=unproven)) == ["review.keep_does_not_pay", 1]


def test_a_harmful_model_decides_nothing_but_a_twin_still_does():
    harmful = replace(OUTLOOK, verdict=Verdict.HARMFUL)
    assert targets(decide(1, 60, outlook=harmful)) == ["review.model_harmful"] * 2
    assert targets(decide(60, outlook=harmful, twins=[Cheaper(LINES[50], 0.01, 0.001)])) == [51]


def test_a_twin_comes_before_the_model_and_one_that_may_be_closed_is_only_mentioned():
    closed = Cheaper(LINES[40], 0.02, 0.001)
    (decision,) = decide(60, twins=[closed, Cheaper(LINES[50], 0.01, 0.001)], warned=[41])
    assert (targets([decision]), decision.messages[-1].code) == ([51], "review.twin_ranks_low")
    (decision,) = decide(10, twins=[closed], warned=[41])
    assert (decision.action, decision.messages[0].code) == ("keep", "review.twin_has_warning")


def test_a_fund_that_one_holding_moves_to_is_not_sold_whatever_the_order():
    twins = [Cheaper(LINES[50], 0.01, 0.001)]
    assert targets(decide(60, 51, twins=twins)) == [51, "review.keep_receives"]
    assert targets(decide(51, 60, twins=twins)) == ["review.keep_receives", 51]


def test_a_pick_that_is_sold_for_its_twin_takes_no_other_holding():
    twins = {LINES[0]: [Cheaper(LINES[50], 0.01, 0.001)]}
    assert targets(decide(60, 1, twins=twins, refused=LINES[1:6])) == ["review.keep_no_pick", 51]


def test_a_twin_with_a_steep_exit_fee_gives_way_to_the_next():
    facts = FACTS | {LINES[40]: FACTS[LINES[40]] | {"exit_fee": 0.05}}
    twins = [Cheaper(LINES[40], 0.02, 0.001), Cheaper(LINES[50], 0.01, 0.001)]
    assert targets(decide(60, twins=twins, facts=facts)) == [51]


@pytest.mark.parametrize(
    ("days", "said"), [(3, []), (30, ["review.new_fund_slow"]), (None, ["review.new_terms_unknown"])]
)
def test_a_switch_says_if_the_new_fund_is_slow_to_redeem(days, said):
    facts = FACTS | {LINES[0]: FACTS[LINES[0]] | {"conversion_days": 1, "payment_days": days}}
    assert [message.code for message in decide(60, facts=facts)[0].messages] == said


def test_a_twin_that_does_not_pay_is_only_mentioned():
    (decision,) = decide(1, paid=20_000, twins=[Cheaper(LINES[50], 0.004, 0.001)])
    assert (decision.action, decision.messages[0].code) == ("keep", "review.twin_does_not_pay")


def test_a_ranking_that_has_not_shown_skill_moves_no_money():
    unproven = replace(OUTLOOK, verdict=Verdict.INCONCLUSIVE, ranking_verdict=Verdict.INCONCLUSIVE)
    (decision,) = decide(60, outlook=unproven)
    assert (decision.action, decision.reason.code, decision.reason.values["rank"]) == (
        "keep",
        "review.keep_unproven",
        60,
    )


def test_the_model_switches_only_like_for_like():
    outlook = replace(OUTLOOK, alike={(LINES[59][0], LINES[3][0])})
    assert targets(decide(59, 60, outlook=outlook)) == ["review.keep_none_alike", 4]


def test_a_cash_fund_switches_on_cost_alone_and_is_told_of_its_own_managers_best():
    facts, cheaper = in_group("cash", bank=[60, 41, 42]), [Cheaper(LINES[rank - 1], 1 / rank) for rank in (40, 41, 42)]
    (decision,) = decide(60, twins=cheaper, facts=facts)
    switch = decision.alternative
    assert (int(switch.fund.id), switch.rests_on, switch.yearly_saving) == (40, "cash", 2500)
    assert (int(switch.own_manager.fund.id), switch.own_manager.saving_in_reais) == (41, 2439.02)
    assert targets(decide(60, facts=facts)) == ["review.keep_no_cheaper_cash"]


def test_a_fund_of_an_unranked_group_is_kept_only_if_it_could_be_compared():
    decisions = decide(1, 2, facts=in_group("bonds"), twins={LINES[0]: []})
    assert [(each.action, each.reason.code) for each in decisions] == [
        ("keep", "review.keep_no_cheaper_twin"),
        ("check", "review.not_compared"),
    ]


def test_a_review_shows_the_published_ranks_of_the_longest_horizon(served_mixed):
    day = served_mixed.get("/picks").json()["as_of"]
    replies = (served_mixed.get("/predictions", params={"as_of": day, "horizon": each}) for each in ("12m", "3m"))
    ranked = next(reply.json() for reply in replies if reply.is_success)
    holdings = [{"fund": each["fund"]["id"], "amount": 200_000, "bought": day} for each in ranked["items"]]
    answer = served_mixed.post("/reviews", json={"holdings": holdings}).json()
    assert answer["horizon"] == ranked["horizon"]
    assert [each["rank"] for each in answer["holdings"]] == list(range(1, len(holdings) + 1))
    assert "review.keep_unproven" in {each["reason_code"] for each in answer["holdings"]}
    assert answer["records"] == [served_mixed.get("/evidence").json()["twins"]]
