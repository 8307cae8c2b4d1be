"""The combinations of a day's picks."""

from datetime import date

from sqlalchemy import Connection

from fundpick.answers.picks.lists import answer_list
from fundpick.answers.picks.queries import PicksQuery
from fundpick.answers.picks.schemas import Portfolio, Portfolios
from fundpick.quant.market.calendar import month_start
from fundpick.quant.portfolio.combinations import combination_name, combinations, equal_weights, trailing
from fundpick.quant.vocabulary import WINDOWS
from fundpick.store.market import load_market


def portfolios(connection: Connection, query: PicksQuery, today: date) -> Portfolios:
    answered = answer_list(connection, query, today)
    funds, day = answered.choice.selection.funds, answered.choice.edition.day
    return Portfolios(**answered.fields, portfolios=_combined(connection, funds, day) if funds else [])


def _combined(connection: Connection, funds: list[str], day: date) -> list[Portfolio]:
    market = load_market(connection, funds, month_start(day, -24), day)
    year = slice(-WINDOWS["12m"], None)
    members = combinations(len(funds))
    past = trailing(market.returns[year, market.columns(funds)], market.selic[year], equal_weights(members, len(funds)))
    return [
        Portfolio(
            name=combination_name(places),
            funds=[funds[place] for place in places],
            weights=[1 / len(places)] * len(places),
            volatility=volatility,
            trailing_return=total_return,
            sharpe=sharpe,
        )
        for places, volatility, total_return, sharpe in zip(
            members, past.volatility, past.total_return, past.sharpe, strict=True
        )
    ]
