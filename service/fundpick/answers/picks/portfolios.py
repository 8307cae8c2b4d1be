"""The combinations of a day's picks."""

from datetime import date

from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer
from fundpick.answers.picks.predictions import day_fields, find_scoring
from fundpick.answers.picks.queries import PicksQuery
from fundpick.answers.picks.reader import Selected, choose, selection_fields
from fundpick.quant.market.calendar import month_start
from fundpick.quant.portfolio.combinations import combination_name, combinations, equal_weights, trailing
from fundpick.quant.vocabulary import WINDOWS
from fundpick.store.market import load_market


class Portfolio(Answer):
    name: str = Field(description="The labels of its picks.", examples=["ABCD"])
    funds: list[str] = Field(description="Their ids.")
    weights: list[float] = Field(description="Equal, and adding up to one.")
    volatility: float = Field(description="Annualised, from the covariance of the last 252 daily returns.")
    trailing_return: float = Field(
        description="Over those days. Hindsight, since the funds were chosen at their end: it is no forecast."
    )
    sharpe: float | None = Field(description="Over those days, above Selic, annualised. Hindsight too.")


class Portfolios(Selected):
    portfolios: list[Portfolio] = Field(description="Every combination of four picks, then all of them together.")


def portfolios(connection: Connection, query: PicksQuery, today: date) -> Portfolios:
    scoring = find_scoring(connection, query, query.as_of)
    funds = [pick.fund_id for pick in choose(connection, [scoring], query)[scoring.day]]
    found = _combined(connection, funds, scoring.day) if funds else []
    return Portfolios(**day_fields(connection, scoring, today), **selection_fields(query), portfolios=found)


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
