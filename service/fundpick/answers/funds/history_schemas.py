"""The shapes of the answers about a fund through time, and about the benchmarks. Returns are fractions."""

import datetime as dt
from datetime import date

from pydantic import Field

from fundpick.answers.base import Answer, MarketAnswer, Message, Page
from fundpick.answers.funds.schemas import Benchmarked, Indicators, SharesOfCdi
from fundpick.answers.picks.schemas import Forecast, FundWarning
from fundpick.quant.market.notes import Note
from fundpick.quant.vocabulary import Group


class FiledRow(Answer):
    subclass_id: str | None = Field(description="The subclass that filed the row. Null for the class itself.")
    regime: str | None = Field(description="CVM's legal type for the row, such as `FI` or `CLASSES - FIF`.")
    quota: float | None = Field(description="The quota as filed, in reais.")
    net_assets: float | None = Field(description="The net assets, in reais.")
    subscriptions: float | None = Field(description="The day's subscriptions, in reais.")
    redemptions: float | None = Field(description="The day's redemptions, in reais.")
    shareholders: int | None = Field(description="The number of shareholders.")
    note: Note | None = Field(description="Why the row was set aside, or how it was joined to the one before.")


class Quote(FiledRow):
    date: dt.date = Field(description="The day for which the row was filed.")
    valid: bool = Field(description="Whether the quota is believed. If not, the fund is worth its last valid quota.")
    daily_return: float | None = Field(description="The cleaned return since the last valid quota.")
    other_rows: list[FiledRow] = Field(description="Any further rows filed for this day, all of which were set aside.")


class Quotes(Page[Quote]):
    pass


class FundIndicators(Benchmarked, MarketAnswer):
    as_of: date = Field(description="The business day on which the indicators' windows end.")
    group: Group | None = Field(description="The group that the fund was in on that day.")
    last_quote: date = Field(description="The day of the fund's last valid quota up to `as_of`.")
    eligible: bool = Field(description="Whether the model could score the fund on that day.")
    ineligible_because: list[str] = Field(
        description="Why the fund was not eligible: any of `not_ranked`, `no_valid_quota`, `too_few_shareholders`, "
        "`history_too_short` and `too_many_days_missing`."
    )
    messages: list[Message] = Field(description="Each of those reasons as a sentence, with its date or threshold.")
    warnings: list[FundWarning] = Field(description="Signs of trouble in the fund's daily filings up to that day.")
    indicators: Indicators = Field(description="The indicators, from the quotes as they now stand.")
    share_of_cdi: SharesOfCdi = Field(description="The indicators' returns beside the CDI's.")
    deviation: float | None = Field(
        description="The yearly standard deviation of five-day returns less the CDI's, over a year. It tells cash from "
        "bonds. Null if the fund is too young to measure."
    )


class Compared(Answer):
    cdi: float | None = Field(description="The CDI's return over the fund's days. Null if any of them is not stored.")
    ibovespa: float | None = Field(description="The Ibovespa's return over the same days, or null in the same way.")


class CalendarPeriod(Compared):
    period: str = Field(description="The month or year.", examples=["2024-10", "2024"])
    start: date = Field(description="The first day whose return counts.")
    end: date = Field(description="The last day whose return counts.")
    partial: bool = Field(description="Whether quotas are missing at either end, so that these are not its exact days.")
    spans_gap: bool = Field(
        description="Whether `start` lies before the period, because the return includes earlier days without a quota."
    )


class PeriodReturn(CalendarPeriod):
    fund: float | None = Field(description="The fund's return. Null if it has no valid quota in the period.")
    share_of_cdi: float | None = Field(description="`fund` over `cdi`, so that 1.02 is 102% of the CDI.")


class FundReturns(Page[PeriodReturn], Benchmarked):
    pass


class CurvePoint(Compared):
    date: dt.date = Field(description="A day on which the fund has a valid quota.")
    fund: float = Field(description="The fund's return since the span's first valid quota.")
    share_of_cdi: float | None = Field(description="`fund` over `cdi`, so that 1.02 is 102% of the CDI.")
    drawdown: float = Field(description="The fund's fall from its peak within the span, which is zero or negative.")


class Drawdown(Page[CurvePoint], Benchmarked):
    max_drawdown: float | None = Field(description="The deepest fall within the span. Null if it has no valid quota.")


class PastPrediction(Forecast):
    as_of: date = Field(description="The day whose data gave the prediction.")
    group: Group = Field(description="The group in which the fund was ranked on that day.")
    version: str = Field(description="The model version that made it.")
    backfilled: bool = Field(description="Whether it was computed afterwards, from the data dated up to that day.")


class PastPredictions(Page[PastPrediction]):
    why_not_ranked: Message | None = Field(
        description="Why the recipe ranks no fund of the group that this one is in today. Null if it ranks them."
    )


class BenchmarkDay(Answer):
    date: dt.date = Field(description="The business day.")
    ibovespa: float | None = Field(description="The Ibovespa's close, in points. Null if the exchange was shut.")
    cdi: float | None = Field(description="The CDI's rate for the day, as a fraction.")
    selic: float | None = Field(description="The Selic's rate for the day, as a fraction.")


class Benchmarks(Page[BenchmarkDay]):
    pass
