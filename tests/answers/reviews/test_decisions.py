from collections import defaultdict
from dataclasses import replace
from datetime import date

import pytest

from fundpick.answers.alternatives.reader import Compared, Twin
from fundpick.answers.funds.schemas import Terms as FiledTerms
from fundpick.answers.reviews.decisions import Adviser
from fundpick.answers.reviews.outlook import Outlook
from fundpick.answers.reviews.positions import Position
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.market.warnings import Sign, WarningKind
from fundpick.quant.portfolio.selection import KEEP_WITHIN, Candidate, Ranking, Rules
from fundpick.quant.portfolio.switching import Held, Sale
from fundpick.quant.portfolio.tax import Lot
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.vocabulary import Criterion, TaxRegime

LINES = [(f"{rank:014}", "") for rank in range(1, 61)]
FACTS = {
    line: dict.fromkeys([*FiledTerms.model_fields, "name", "manager", "audience", "net_assets"])
    | {"fund_class": "equity", "fund_id": line[0], "warnings": []}
    for line in LINES
}
FUNDS = [
    Candidate(fund, -place, 1, 0.02 - place / 1500, 0, 0, None, fund, False) for place, (fund, _) in enumerate(LINES)
]
RULES = Rules(Criterion.SCORE, diversify=True, keep_within=KEEP_WITHIN)
OUTLOOK = Outlook(date(2024, 6, 28), date(2024, 9, 30), False, Ranking(FUNDS), RULES, LINES[:6], Verdict.SKILL)


def sale_of(paid, terms):
    lot = Lot(date(2023, 1, 2), paid, 100_000, paid / 100_000)
    return Sale([[Held(lot, TaxRegime.EQUITY, 1.0)]], terms, date(2024, 6, 28), date(2024, 7, 1))


def decide(*ranks, paid=100_000, terms=Terms(1, 3, True), outlook=OUTLOOK, twins=(), refused=(), facts=FACTS):  # noqa: B008
    held = [LINES[rank - 1] for rank in ranks]
    sale = sale_of(paid, terms)
    compared = {line: Compared("", [twin for twin in twins if twin.line != line]) for line in held}
    return Adviser(compared, outlook, facts, lambda line: line not in refused, held).decide(
        [Position(line, sale=sale) for line in held]
    )


def closed_at(rank):
    warnings = [Sign(WarningKind.MAY_BE_CLOSED, {"since": "2024-01-02"})]
    return FACTS | {LINES[rank - 1]: FACTS[LINES[rank - 1]] | {"warnings": warnings}}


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
    assert targets(decide(1, 59, 60, refused=[LINES[1]], facts=closed_at(3)))[1:] == [5, 4]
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
    assert targets(decide(60, outlook=harmful, twins=[Twin(LINES[50], 0.01, 0.001)])) == [51]


def test_a_twin_comes_before_the_model_and_one_that_may_be_closed_is_only_mentioned():
    closed = Twin(LINES[40], 0.02, 0.001)
    (decision,) = decide(60, twins=[closed, Twin(LINES[50], 0.01, 0.001)], facts=closed_at(41))
    assert (targets([decision]), decision.messages[-1].code) == ([51], "review.twin_ranks_low")
    (decision,) = decide(10, twins=[closed], facts=closed_at(41))
    assert (decision.action, decision.messages[0].code) == ("keep", "review.twin_has_warning")


def test_a_fund_that_one_holding_moves_to_is_not_sold_whatever_the_order():
    twins = [Twin(LINES[50], 0.01, 0.001)]
    assert targets(decide(60, 51, twins=twins)) == [51, "review.keep_receives"]
    assert targets(decide(51, 60, twins=twins)) == ["review.keep_receives", 51]


def test_a_pick_that_is_sold_for_its_twin_takes_no_other_holding():
    sale = sale_of(100_000, Terms(1, 3, True))
    held, twins = [LINES[59], LINES[0]], {LINES[0]: Compared("", [Twin(LINES[50], 0.01, 0.001)])}
    adviser = Adviser(twins, OUTLOOK, FACTS, lambda line: line not in LINES[1:6], held)
    assert targets(adviser.decide([Position(line, sale=sale) for line in held])) == ["review.keep_no_pick", 51]


def test_a_twin_with_a_steep_exit_fee_gives_way_to_the_next():
    facts = FACTS | {LINES[40]: FACTS[LINES[40]] | {"exit_fee": 0.05}}
    twins = [Twin(LINES[40], 0.02, 0.001), Twin(LINES[50], 0.01, 0.001)]
    assert targets(decide(60, twins=twins, facts=facts)) == [51]


@pytest.mark.parametrize(
    ("days", "said"), [(3, []), (30, ["review.new_fund_slow"]), (None, ["review.new_terms_unknown"])]
)
def test_a_switch_says_if_the_new_fund_is_slow_to_redeem(days, said):
    facts = FACTS | {LINES[0]: FACTS[LINES[0]] | {"conversion_days": 1, "payment_days": days}}
    assert [message.code for message in decide(60, facts=facts)[0].messages] == said


def test_a_twin_that_does_not_pay_is_only_mentioned():
    (decision,) = decide(1, paid=20_000, twins=[Twin(LINES[50], 0.004, 0.001)])
    assert (decision.action, decision.messages[0].code) == ("keep", "review.twin_does_not_pay")


def test_a_review_agrees_with_the_published_list(served):
    picks = served.get("/picks").json()
    day = picks["as_of"]
    ranked = served.get("/predictions", params={"as_of": day}).json()["items"]
    holdings = [{"fund": each["fund"]["id"], "amount": 200_000, "bought": day} for each in ranked]
    answer = served.post("/reviews", json={"holdings": holdings[6:]}).json()
    assert [each["rank"] for each in answer["holdings"]] == list(range(7, len(ranked) + 1))
    suggested = defaultdict(set)
    for each in answer["holdings"]:
        if switch := each["alternative"]:
            suggested[switch["rests_on"]].add(switch["fund"]["id"])
    assert suggested["model"]
    assert suggested["model"] <= {pick["fund"]["id"] for pick in picks["picks"]}
    assert served.get("/evidence").json()["twins"] == answer["twin_record"]
