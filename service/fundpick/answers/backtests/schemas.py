"""The shape of a backtest. Returns are fractions, and a measure that would divide by zero is null."""

from datetime import date
from typing import Literal

from pydantic import Field

from fundpick.answers.base import Answer, MarketAnswer, Message
from fundpick.quant.vocabulary import Assumptions


class BacktestReturns(Answer):
    all_funds: float = Field(description="The return of the whole list held together, after costs and before tax.")
    highest: float = Field(description="The return of each period's best combination, which is known in hindsight.")
    lowest: float = Field(description="The return of each period's worst combination, which is known in hindsight.")
    cdi: float = Field(description="The CDI's return. Under `realistic` it runs from the first buying day.")
    ibovespa: float = Field(description="The Ibovespa's return. Under `realistic` it runs from the first buying day.")
    average_fund: float | None = Field(
        description="The mean return of the group's eligible funds, before costs. "
        "Null where it is not known, as for funds of several groups."
    )


class BacktestTotal(BacktestReturns):
    after_tax: float | None = Field(
        description="The whole list's return after tax, if sold at the end. Null under `paper`, or with a pension fund."
    )


class BacktestPeriod(BacktestReturns):
    name: str = Field(description="The quarter or month.", examples=["2024Q4"])
    signal: date = Field(description="The last business day before the period, whose data chose the list.")
    start: date = Field(description="The period's first business day.")
    bought: date | None = Field(
        description="The day on which the list could first be traded. Null under `paper`, or if the period ended first."
    )
    end: date = Field(description="The period's last business day.")
    partial: bool = Field(description="Whether the span covers only a part of the quarter or month.")
    funds: list[str] = Field(description="The ids of the listed funds, in the order A, B, C and so on.")
    weights: list[float] = Field(
        description="Each fund's share of the portfolio at the buying day's close. The rest is being redeemed, or cash."
    )
    end_weights: list[float] = Field(description="Each fund's share of the portfolio at the period's end.")
    stopped: list[str] = Field(
        description="The funds with no quota in the period's last five days. Each is valued at its last quota, and "
        "under `realistic` its money moves to the others in the next period."
    )
    highest_portfolio: str = Field(description="The name of the period's best combination, known in hindsight.")
    lowest_portfolio: str = Field(description="The name of the period's worst combination, known in hindsight.")
    version: str | None = Field(description="The model version behind the list, if there is one.")
    backfilled: bool = Field(description="Whether the list was made afterwards, from the data dated up to the signal.")


class _Measures[Figure](Answer):
    total_return: Figure = Field(description="The return over the whole span.")
    after_tax: Figure = Field(description="The total return after tax. Null under `paper` and for benchmarks.")
    annual_return: Figure = Field(description="The compounded return for a year of 252 business days.")
    volatility: Figure = Field(description="The annualised standard deviation of daily returns.")
    sharpe: Figure = Field(description="The annualised mean return above the CDI, divided by the volatility.")
    paper_sharpe: Figure = Field(
        description="The total return less the CDI's, divided by the mean annualised 63-day volatility."
    )
    sortino: Figure = Field(
        description="The annualised mean return above the CDI, divided by the root mean square of shortfalls from it."
    )
    calmar: Figure = Field(description="The annual return, divided by the depth of the maximum drawdown.")
    omega: Figure = Field(description="The sum of daily gains above the CDI, divided by the sum of shortfalls from it.")
    max_drawdown: Figure = Field(description="The deepest fall from a peak, as a negative fraction.")
    deflated_sharpe: Figure = Field(
        description="The probability that the Sharpe ratio is higher than the luckiest of the trials would have been."
    )
    turnover: Figure = Field(description="The share of the portfolio that rebalancings replace in a year.")


class Measures(_Measures[float | None]):
    """The risk and return of one portfolio or benchmark."""


class PortfolioMeasures(_Measures[list[float | None]]):
    """The risk and return of every combination, as parallel lists."""

    name: list[str] = Field(description="Each combination's places in the list: ABCD holds the first four funds.")


class HeadlineMeasures(Answer):
    all_funds: Measures = Field(description="The measures of the whole list held together.")
    best: Measures = Field(description="The measures of `best_portfolio`, which is known in hindsight.")
    worst: Measures = Field(description="The measures of `worst_portfolio`, which is known in hindsight.")
    cdi: Measures = Field(description="The measures of the CDI.")
    ibovespa: Measures = Field(description="The measures of the Ibovespa.")
    average_fund: Measures = Field(description="The measures of the average eligible fund.")


class Curves(Answer):
    """Cumulative returns by business day, from zero on the first signal's day, as parallel lists."""

    dates: list[date] = Field(description="The business days.")
    all_funds: list[float] = Field(description="The curve of the whole list held together.")
    best: list[float] = Field(description="The curve of `best_portfolio`, which is known in hindsight.")
    worst: list[float] = Field(description="The curve of `worst_portfolio`, which is known in hindsight.")
    cdi: list[float] = Field(description="The curve of the CDI.")
    ibovespa: list[float] = Field(description="The curve of the Ibovespa.")
    average_fund: list[float | None] = Field(description="The curve of the average eligible fund, while it is known.")
    portfolios: dict[str, list[float]] = Field(description="Each combination's curve by name, if there are at most 20.")


class OtherQuarters(Answer):
    """The same backtest over the same days, with the list chosen again in other months."""

    first_month: int = Field(description="The month in which the year's first quarter starts: 2 or 3.")
    all_funds: float = Field(description="The whole list's total return, to set beside `total.all_funds`.")


class RedemptionEntry(Answer):
    fund: str = Field(description="The id of the fund that was sold.")
    requested: date = Field(description="The day of the request: a buying day, or the end of a lock-up.")
    converted: date = Field(description="The day whose quota prices the redemption.")
    paid: date = Field(description="The day on which the cash arrives.")
    proceeds: float | None = Field(
        description="The cash for each real first invested, after fees and before tax. Null if not converted in time."
    )


class Backtest(MarketAnswer):
    """What a list of funds, and every combination drawn from it, would have returned."""

    strategy: str = Field(description="What was held and how it was rebalanced, in words.")
    assumptions: Assumptions = Field(description="Whether an investor's delays, costs and tax are included.")
    benchmark: Literal["ibovespa", "cdi"] = Field(description="The Ibovespa if any of the funds is an equity fund.")
    start: str = Field(description="The first month.", examples=["2024-10"])
    end: str = Field(description="The last month.", examples=["2025-09"])
    messages: list[Message] = Field(description="What is hindsight, backfilled or assumed here. Show them with it.")
    periods: list[BacktestPeriod] = Field(description="The funds and returns of each quarter or month.")
    total: BacktestTotal = Field(description="The periods' returns, compounded.")
    sum_of_quarters: BacktestReturns = Field(
        description="The periods' returns added up, as in the paper. No investor earns this figure."
    )
    other_quarters: list[OtherQuarters] = Field(
        description="How much of a quarterly result for picks is the luck of its starting month. Otherwise it is empty."
    )
    portfolio_count: int = Field(
        description="The number of combinations. The whole list counts only when there is no other."
    )
    trials: int = Field(
        description="The trials that a combination's deflated Sharpe ratio allows for: combinations times strategies."
    )
    best_portfolio: str = Field(description="The combination with the highest total return, known in hindsight.")
    worst_portfolio: str = Field(description="The combination with the lowest total return, known in hindsight.")
    measures: HeadlineMeasures = Field(description="The risk and return of the main portfolios and the benchmarks.")
    portfolios: PortfolioMeasures = Field(description="The risk and return of every combination.")
    curves: Curves = Field(description="Cumulative returns by day, ready to plot.")
    redemptions: list[RedemptionEntry] = Field(description="The whole list's redemptions, under `realistic`.")
    fund_names: dict[str, str | None] = Field(description="Today's name of each fund, by id.")
    short_names: dict[str, str] = Field(description="Each fund's name without its legal form, by id.")
