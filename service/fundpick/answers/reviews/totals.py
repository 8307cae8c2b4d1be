"""The figures of each holding, and of a client's holdings taken together."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fundpick.answers.reviews.held_funds import HeldFund
from fundpick.answers.reviews.positions import Position, Valued
from fundpick.answers.reviews.queries import LeftOut
from fundpick.answers.reviews.schemas import ReviewedPortfolio, SameBet
from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.market.calendar import shift
from fundpick.quant.market.eligibility import GRACE_DAYS
from fundpick.quant.market.series import Floats, Market
from fundpick.quant.portfolio.holdings import grown, mix_volatility, same_bets
from fundpick.quant.portfolio.switching import Sale, cents
from fundpick.quant.portfolio.tax import income_tax
from fundpick.quant.vocabulary import Group, TaxRegime
from fundpick.store.standings import Line

type Figures = dict[str, Any]


def holding_figures(position: Position, fund: HeldFund) -> dict[int, Figures]:
    """Return the fields of each valued holding, by its place in the request."""
    figures, sale = {}, position.sale
    for at, (place, valued) in enumerate(position.valued.items()):
        held, cost, lots = valued.held, valued.cost, valued.readings[0]
        figures[place] = {
            "priced_on": valued.stated.bought if valued.stated.quota else None,
            "valued_on": valued.valued_on,
            "value": held.value,
            "tax_regime": held.regime,
            "tax_regime_assumed": fund.terms.tax_regime_assumed and not position.holdings[place].tax_regime,
        }
        if held.regime is not TaxRegime.PENSION:
            figures[place]["tax_paid"] = _agreed(each.lot.tax_paid for each in lots)
        if cost:
            figures[place] |= {"amount": cost, "gain": cents(held.value - cost), "total_return": held.value / cost - 1}
        if sale:
            gains = [each.gain(sale.terms, sale.day) for each in lots]
            has_known_iof = valued.stated.bought or held.regime is TaxRegime.EQUITY
            figures[place] |= _tax("tax_due", [gain.tax_alone for gain in gains])
            figures[place] |= {"iof": _agreed(gain.iof for gain in gains) if has_known_iof else None}
            figures[place] |= {"exit_fee": held.fee(sale.terms), "cash_date": sale.paid[at]}
    return figures


def portfolio(
    market: Market,
    funds: Mapping[Line, HeldFund],
    positions: Sequence[Position],
    figures: Mapping[int, Figures],
    left_out: Sequence[LeftOut],
    yearly_saving: float,
) -> ReviewedPortfolio:
    """Add up the holdings whose value is recent."""
    recent = shift(market.last_day, -GRACE_DAYS)
    counted = {
        place: (position, valued)
        for position in positions
        for place, valued in position.valued.items()
        if valued.valued_on >= recent
    }
    values: dict[Line, float] = defaultdict(float)
    by_group: dict[str, float] = defaultdict(float)
    for place, (position, _) in counted.items():
        values[position.line] += figures[place]["value"]
        by_group[funds[position.line].terms.group or "other"] += figures[place]["value"]
    value, lines = cents(sum(values.values())), {funds[line].series: line for line in values if values[line]}
    uncounted = [
        figures[place]["value"] if place in figures else holding.value or holding.amount
        for position in positions
        for place, holding in position.holdings.items()
        if place not in counted
    ]

    def total(name: str) -> float | None:
        known = [found for place in counted if (found := figures[place].get(name)) is not None]
        return cents(sum(known)) if known or not counted else None

    peers = {series: PEER_GROUPS[Group(group)] for series, line in lines.items() if (group := funds[line].terms.group)}
    amount, gain = total("amount"), total("gain")
    valued = [each for _, each in counted.values()]
    taxed = [(position.sale, each) for position, each in counted.values() if position.sale]
    return ReviewedPortfolio(
        holdings=len(counted),
        left_out=len(uncounted) + len(left_out),
        left_out_value=cents(sum(filter(None, [*uncounted, *(row.value for row in left_out)]))),
        amount=amount,
        cost_unknown=sum(not each.cost for each in valued),
        value=value,
        gain=gain,
        total_return=gain / amount if amount and gain is not None else None,
        tax_paid=total("tax_paid"),
        iof=total("iof"),
        **(_taxes(taxed) if taxed or not counted else {}),
        tax_unknown=len(counted) - len(taxed),
        yearly_saving=cents(yearly_saving),
        by_group={group: worth / value for group, worth in sorted(by_group.items(), key=lambda g: -g[1]) if worth},
        volatility=mix_volatility(market, {series: values[line] for series, line in lines.items()}),
        same_bets=[
            SameBet(
                funds=[funds[lines[series]].name for series in group],
                share=sum(values[lines[series]] for series in group) / value,
            )
            for group in same_bets(market, peers)
        ],
        **_benchmark("cdi", market, market.cdi, valued),
        **_benchmark("ibovespa", market, market.ibovespa, valued),
    )


def _taxes(taxed: Sequence[tuple[Sale, Valued]]) -> Figures:
    """Return the sum of the holdings' own taxes, and the tax of selling everything with the losers first."""
    extremes = range(max((len(valued.readings[0]) for _, valued in taxed), default=1))
    cases = [[valued.readings[0][-at].gain(sale.terms, sale.day) for sale, valued in taxed] for at in extremes]
    apart = [sum(cents(gain.tax_alone) for gain in gains) for gains in cases]
    together = [sum(map(cents, income_tax(gains)[0])) for gains in cases]
    return _tax("tax_due", apart) | _tax("tax_if_all_sold", together)


def _tax(name: str, possible: Sequence[float]) -> Figures:
    """Return a tax as one figure where it is known, and as a range where it rests on an unknown cost or date."""
    bounds = (cents(min(possible)), cents(max(possible))) if len(possible) > 1 else None
    return {name: _agreed(possible), f"{name}_range": bounds}


def _agreed(possible: Iterable[float]) -> float | None:
    found = set(map(cents, possible))
    return found.pop() if len(found) == 1 else None


def _benchmark(name: str, market: Market, returns: Floats, valued: Sequence[Valued]) -> Figures:
    """Return what the same payments on the same days would have become. Every one of them must be known."""
    payments = [(each.cost, each.held.lot.bought) for each in valued if each.cost and each.stated.quota]
    worth = sum(grown(market, returns, *payment) for payment in payments)
    if not payments or len(payments) < len(valued) or math.isnan(worth):
        return {}
    return {f"{name}_value": cents(worth), f"{name}_return": worth / sum(cost for cost, _ in payments) - 1}
