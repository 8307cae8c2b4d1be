"""The shape of a backtest. Returns are fractions; a measure that would divide by zero is null."""

from datetime import date
from typing import Generic, TypeVar

from pydantic import Field

from fundpick.answers.base import Answer, MarketAnswer
from fundpick.quant.vocabulary import Assumptions

Figure = TypeVar("Figure")


class BacktestReturns(Answer):
    all_funds: float = Field(description="Return of the whole list held together, after costs and before tax.")
    highest: float = Field(description="Hindsight: return of each period's best combination, chosen afterwards.")
    lowest: float = Field(description="Hindsight: return of each period's worst combination.")
    cdi: float
    ibovespa: float
    average_fund: float | None = Field(description="Of all eligible funds, before costs; null where none is known.")


class BacktestTotal(BacktestReturns):
    after_tax: float | None = Field(
        description="`all_funds` after 15% tax on gains, as if all were sold at the end; null under `paper`."
    )


class BacktestPeriod(BacktestReturns):
    name: str = Field(examples=["2024Q4"])
    signal: date = Field(description="The day before the period, from whose close its returns run.")
    start: date
    end: date
    partial: bool = Field(description="Whether the span covers only a part of the quarter or month.")
    funds: list[str] = Field(description="Ids, in the order A, B, C…")
    weights: list[float] = Field(
        description="Their shares of `all_funds` at the buying day's close. The rest is being redeemed, or is cash."
    )
    end_weights: list[float]
    stopped: list[str] = Field(description="Funds with no quota in the last five days: each is worth its last one.")
    highest_portfolio: str = Field(description="Hindsight: the best combination's name.")
    lowest_portfolio: str
    version: str | None = Field(description="The model version behind the list, if there is one.")
    backfilled: bool = Field(description="Whether the list was made afterwards, from the data dated up to the signal.")


class _Measures(Answer, Generic[Figure]):
    total_return: Figure
    after_tax: Figure = Field(description="Total return after 15% tax on gains; null under `paper` and for benchmarks.")
    annual_return: Figure = Field(description="Compounded, over 252 business days.")
    volatility: Figure = Field(description="Annualised.")
    sharpe: Figure = Field(description="Annualised mean return over the CDI, divided by volatility.")
    paper_sharpe: Figure = Field(description="Total return less the CDI's, over the mean annualised 63-day volatility.")
    sortino: Figure = Field(description="As `sharpe`, over the root mean square of the days' shortfalls from the CDI.")
    calmar: Figure = Field(description="Annual return over the depth of the maximum drawdown.")
    omega: Figure = Field(description="The days' gains over the CDI, divided by their shortfalls from it.")
    max_drawdown: Figure = Field(description="The deepest fall from a peak, as a negative fraction.")
    deflated_sharpe: Figure = Field(description="Probability that `sharpe` is more than the best luck of the trials.")
    turnover: Figure = Field(description="Share of the portfolio replaced at rebalancings, a year.")


class Measures(_Measures[float | None]):
    """Of one daily curve."""


class PortfolioMeasures(_Measures[list[float | None]]):
    """Each combination's risk-return point and other measures, as parallel lists."""

    name: list[str] = Field(description="Places in the list: ABCD holds each period's first four funds.")


class HeadlineMeasures(Answer):
    all_funds: Measures
    best: Measures = Field(description="Hindsight: of `best_portfolio`.")
    worst: Measures = Field(description="Hindsight: of `worst_portfolio`.")
    cdi: Measures
    ibovespa: Measures
    average_fund: Measures


class Curves(Answer):
    """Cumulative returns by business day, from zero on the first signal's day, as parallel lists."""

    dates: list[date]
    all_funds: list[float]
    best: list[float] = Field(description="Hindsight: of `best_portfolio`.")
    worst: list[float] = Field(description="Hindsight: of `worst_portfolio`.")
    cdi: list[float]
    ibovespa: list[float]
    average_fund: list[float | None]
    portfolios: dict[str, list[float]] = Field(description="Every combination's, by name, if there are at most 20.")


class RedemptionEntry(Answer):
    fund: str
    requested: date
    converted: date = Field(description="The day whose quota prices it.")
    paid: date
    proceeds: float | None = Field(
        description="Per real invested at the start, after fees and before tax; null if not converted by the end."
    )


class Backtest(MarketAnswer):
    """What a list of funds, and every combination drawn from it, would have returned."""

    strategy: str = Field(description="What was held, in words.")
    assumptions: Assumptions
    start: str = Field(examples=["2024-10"])
    end: str = Field(examples=["2025-09"])
    notes: list[str] = Field(description="What is hindsight, backfilled or assumed in this answer. Show them with it.")
    periods: list[BacktestPeriod]
    total: BacktestTotal = Field(description="The periods compounded.")
    sum_of_quarters: BacktestReturns = Field(description="The periods added up, as in the paper. Nobody earns this.")
    portfolio_count: int = Field(description="Combinations, not counting the whole list unless it is the only one.")
    trials: int = Field(description="That a combination's deflated Sharpe allows for: combinations times strategies.")
    best_portfolio: str = Field(description="Hindsight: the one combination with the highest total return.")
    worst_portfolio: str
    measures: HeadlineMeasures
    portfolios: PortfolioMeasures
    curves: Curves
    redemptions: list[RedemptionEntry] = Field(description="Those of `all_funds`, under realistic assumptions.")
    fund_names: dict[str, str | None] = Field(description="Today's, by id.")
