"""The shape of a review. Money is in reais, to the cent, and returns are fractions."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from fundpick.answers.alternatives.record import TwinRecord
from fundpick.answers.alternatives.schemas import CheaperFund, Offer
from fundpick.answers.base import Answer, FundName, MarketAnswer, Message
from fundpick.answers.picks.schemas import FundWarning
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.vocabulary import Group, Horizon, TaxRegime
from fundpick.texts import Value

Action = Literal["keep", "switch", "check"]
TaxRange = Annotated[
    tuple[float, float] | None,
    Field(description="The least and the most that the tax can be, where a cost or a date of purchase is unknown."),
]


class Switch(Offer):
    """The fund to move to. The figures cover all the valued purchases of the fund that is held, moved together."""

    rests_on: Literal["twin", "cash", "model"] = Field(
        description="`twin` is the same portfolio for less, `cash` a cheaper cash fund, and `model` a forecast."
    )
    yearly_gain: float = Field(
        description="The extra return expected in the first year, before costs. A lower fee saves it every year. "
        "For the model it is what is left of one forecast when the cash arrives, and it is counted only once."
    )
    tracking_error: float | None = Field(description="How closely a twin follows the fund held. Only a twin has it.")
    break_even_months: int = Field(
        description="The months after which switching stays ahead of keeping, after early tax, days out and fees."
    )
    net_gain: float = Field(description="How far ahead the switch is expected to be after `payback_months`, after tax.")
    amount: float = Field(
        description="The cash that would be moved, after any exit fee and the most tax that may be due."
    )
    yearly_saving: float | None = Field(
        None, description="The reais of fees that `amount` would save in a year, before tax. Null for the model."
    )
    wait_until: date | None = Field(
        None, description="A later day on which to ask for the redemption, since the tax will have fallen by then."
    )
    waiting_gain: float | None = Field(None, description="The tax that waiting saves, less the gain that it forgoes.")
    own_manager: CheaperFund | None = Field(
        None, description="Without a shelf, the best cheaper fund of the held fund's manager, if this one has another."
    )
    days_out: int = Field(description="The business days for which that cash would earn nothing.")


class ReviewedHolding(Answer):
    """One purchase or position. All the holdings of a fund share one decision."""

    fund: FundName = Field(description="The fund. Its name is null if no fund has that CNPJ.")
    group: Group | None = Field(None, description="The fund's group.")
    line: int | None = Field(None, description="The holding's line in its file, as it was given.")
    amount: float | None = Field(description="The reais that were paid. Null if they were not given.")
    bought: date | None = Field(description="The day of the purchase, as it was given.")
    priced_on: date | None = Field(None, description="The day whose quota priced the purchase.")
    valued_on: date | None = Field(None, description="The day of `value`.")
    value: float | None = Field(
        None, description="What the holding is worth, after come-cotas. Null if the quotas cannot say."
    )
    gain: float | None = Field(None, description="The value less the amount paid. A loss is negative.")
    total_return: float | None = Field(None, description="The gain as a share of the amount paid.")
    tax_regime: TaxRegime | None = Field(None, description="The regime that the value and the tax follow.")
    tax_regime_assumed: bool | None = Field(None, description="Whether it comes from the fund's name or by default.")
    tax_paid: float | None = Field(None, description="The come-cotas that the holding has paid. Null if unknown.")
    iof: float | None = Field(None, description="The IOF on a redemption on `as_of`. Null if unknown.")
    tax_due: float | None = Field(
        None, description="The income tax still owed, if this holding alone is redeemed on `as_of`. Null if unknown."
    )
    tax_due_range: TaxRange = None
    exit_fee: float | None = Field(None, description="The exit fee on a redemption, in reais.")
    cash_date: date | None = Field(None, description="The day of payment, for a redemption asked on `requested_on`.")
    rank: int | None = Field(None, description="The fund's rank on `ranked_on`, from 1. Null if it is not eligible.")
    ranked_funds: int | None = Field(None, description="How many funds of its group that list ranks.")
    ranked_on: date | None = Field(None, description="The day of its group's list.")
    warnings: list[FundWarning] = Field([], description="Signs of trouble in the fund.")
    action: Action = Field(description="`keep`, `switch`, or `check` where the data cannot say.")
    reason: str = Field(description="The reason for the action, as a sentence.")
    reason_code: str = Field(description="The name of that sentence in the catalogue at `/static/texts.json`.")
    reason_values: dict[str, Value] = Field(description="What fills the sentence's placeholders.")
    alternative: Switch | None = Field(None, description="The fund to move to, if the action is `switch`.")
    messages: list[Message] = Field([], description="What was assumed about this holding, and what else to know.")


class LeftOutRow(Answer):
    """A row of the statement that was not reviewed, as it was sent."""

    line: int | None = Field(description="The row's line in its file.")
    text: str = Field(description="What the row calls the asset.")
    value: float | None = Field(description="The row's value in reais, if it could be read.")
    code: str | None = Field(description="Why the row was left out.")


class SameBet(Answer):
    funds: list[FundName] = Field(description="Funds whose daily returns over the last year were nearly the same.")
    share: float = Field(description="Their share of the portfolio's value.")


class ReviewedPortfolio(Answer):
    """The holdings that have a value on `as_of`, taken together."""

    holdings: int = Field(description="How many holdings are counted.")
    left_out: int = Field(description="How many holdings and rows of the statement are not.")
    left_out_value: float = Field(description="Their last known values, or else their costs, added up.")
    amount: float | None = Field(description="The reais that were paid, for the holdings whose cost is known.")
    cost_unknown: int = Field(description="How many counted holdings have no cost, and so add to no amount or gain.")
    value: float = Field(description="What the holdings are worth, after come-cotas.")
    gain: float | None = Field(description="The sum of the known gains.")
    total_return: float | None = Field(description="The gain as a share of the amount paid, before the tax still due.")
    tax_paid: float | None = Field(description="The sum of the known come-cotas.")
    iof: float | None = Field(description="The sum of the known IOF.")
    tax_due: float | None = Field(
        None, description="The sum of the holdings' own taxes. Null if it is known only as a range, or not at all."
    )
    tax_due_range: TaxRange = None
    tax_if_all_sold: float | None = Field(
        None, description="The income tax of selling everything, losers first, with losses set against like gains."
    )
    tax_if_all_sold_range: TaxRange = None
    tax_unknown: int = Field(description="How many counted holdings have not even a range, and so add to no tax.")
    yearly_saving: float = Field(description="The reais of fees that the switches on cost would save in a year.")
    by_group: dict[str, float] = Field(description="Each group's share of the value, the largest first.")
    cdi_value: float | None = Field(
        None, description="What the same payments on the same days would be worth at the CDI. Null if one is unknown."
    )
    cdi_return: float | None = Field(None, description="The return of those payments at the CDI, before tax.")
    ibovespa_value: float | None = Field(None, description="What the same payments would be worth in the Ibovespa.")
    ibovespa_return: float | None = Field(None, description="The return of those payments in the Ibovespa, before tax.")
    volatility: float | None = Field(
        description="The annualised volatility of today's mix over the last year, or since its youngest fund began."
    )
    same_bets: list[SameBet] = Field(description="Groups of holdings that are really one bet.")


class Review(MarketAnswer):
    client: str | None = Field(None, description="The client's name, as the holdings gave it.")
    as_of: date = Field(description="The day whose quotas value the holdings.")
    stale: bool = Field(description="The quotas are over five business days older than the day of the review.")
    requested_on: date = Field(description="The day on which a redemption is taken to be requested.")
    horizon: Horizon = Field(description="How far ahead the model looks.")
    ranked_on: date | None = Field(description="The day of the list that gives the ranks. Null if there is none yet.")
    backfilled: bool = Field(description="That list was computed after the fact, from data dated up to its day.")
    eligible_funds: int | None = Field(description="How many funds that list ranks.")
    last_kept_rank: int | None = Field(description="The worst rank at which the holding rule keeps a fund.")
    verdict: Verdict | None = Field(description="The verdict on the model's record, as it was known on `ranked_on`.")
    assumed_return: float = Field(description="The yearly return that prices early tax and days out of the market.")
    payback_months: int = Field(description="A switch is suggested only if it is ahead after this many months.")
    holdings: list[ReviewedHolding] = Field(description="One entry for each holding that was sent, in the same order.")
    left_out: list[LeftOutRow] = Field([], description="The statement's rows that were not reviewed.")
    portfolio: ReviewedPortfolio = Field(description="The holdings taken together.")
    records: list[TwinRecord] = Field(description="How cheaper funds had done by `as_of` in each group that is held.")
    messages: list[Message] = Field(description="The limits of this review.")
