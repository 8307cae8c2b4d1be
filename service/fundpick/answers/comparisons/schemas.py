"""The shape of a comparison. Returns are fractions, and a figure that cannot be computed is null."""

from datetime import date

from pydantic import Field

from fundpick.answers.base import Answer, FundName, MarketAnswer, Message
from fundpick.answers.funds.history_schemas import CalendarPeriod
from fundpick.answers.funds.schemas import Benchmarked, Terms
from fundpick.quant.vocabulary import Group


class Performance(Answer):
    """Risk and return from the comparison's `start` to its `end`."""

    total_return: float | None = Field(description="The return over the whole span, before tax.")
    annual_return: float | None = Field(
        description="The compounded return for a year of 252 business days. Null for a span shorter than that."
    )
    volatility: float | None = Field(description="The annualised standard deviation of returns between common days.")
    sharpe: float | None = Field(description="The annualised mean return above the CDI, divided by the volatility.")
    max_drawdown: float | None = Field(description="The deepest fall from a peak, as a negative fraction.")


class RankingDay(Answer):
    group: Group = Field(description="The group whose funds were ranked.")
    as_of: date = Field(description="The day of the ranks: the newest that was scored, up to the `end` asked for.")
    eligible_funds: int = Field(description="How many funds were ranked on that day.")
    version: str = Field(description="The model version that scored them.")
    backfilled: bool = Field(description="Whether they were scored afterwards, from the data dated up to that day.")


class ComparedFund(Performance):
    fund: FundName = Field(description="The fund's id and names.")
    terms: Terms = Field(description="Today's fees and dealing terms.")
    share_of_cdi: float | None = Field(description="`total_return` over the CDI's, so that 1.02 is 102% of the CDI.")
    rank: int | None = Field(
        description="The fund's place in its own group by the model's score, from 1. Null if it was not ranked."
    )
    ranking: RankingDay | None = Field(description="Where `rank` comes from. Null if the fund was not ranked.")
    why_not_ranked: Message | None = Field(description="Why no fund of its group has a rank. Null if they are ranked.")


class ComparedPeriod(CalendarPeriod):
    funds: dict[str, float | None] = Field(description="Each fund's return, by id. Null if no day is common to all.")


class ComparedCurves(Answer):
    """Cumulative returns from zero on `start`, as parallel lists."""

    dates: list[date] = Field(description="The days on which every fund has a valid quota.")
    funds: dict[str, list[float]] = Field(description="Each fund's curve, by id.")
    cdi: list[float | None] = Field(description="The CDI's curve. It is null from any day that is not stored.")
    ibovespa: list[float | None] = Field(description="The Ibovespa's curve, which is null in the same way.")


class Comparison(Benchmarked, MarketAnswer):
    """Funds and benchmarks measured on the days on which every one of the funds has a valid quota.

    The benchmark is the Ibovespa if any of them is an equity fund.
    """

    start: date = Field(description="The first common day, from whose close returns run.")
    end: date = Field(description="The last common day.")
    funds: list[ComparedFund] = Field(description="Each fund's figures, in the order that was asked for.")
    cdi: Performance = Field(description="The CDI's figures over the same days.")
    ibovespa: Performance = Field(description="The Ibovespa's figures over the same days.")
    ranking: RankingDay | None = Field(
        description="Where the ranks of the first ranked group come from. Null if no day so early was scored."
    )
    correlations: list[list[float | None]] = Field(
        description="The correlations of the funds' returns between common days, in the order of `funds`."
    )
    periods: list[ComparedPeriod] = Field(description="The returns of each year or month.")
    curves: ComparedCurves = Field(description="Cumulative returns by day, ready to plot.")
    messages: list[Message] = Field(description="What limited the days compared. Show these with the figures.")
