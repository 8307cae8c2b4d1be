"""The shape of a review. Money is in reais, to the cent, and returns are fractions."""

from datetime import date
from typing import Literal

from pydantic import Field

from fundpick.answers.alternatives.record import TwinRecord
from fundpick.answers.alternatives.schemas import Offer
from fundpick.answers.base import Answer, FundName, MarketAnswer, Message
from fundpick.answers.picks.schemas import FundWarning
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.vocabulary import Horizon
from fundpick.texts import Value

Action = Literal["keep", "switch", "check"]


class Switch(Offer):
    """The fund to move to. The figures cover all the valued purchases of the fund that is held, moved together."""

    rests_on: Literal["twin", "model"] = Field(
        description="`twin` is the same portfolio for less. `model` is an unproven forecast."
    )
    yearly_gain: float = Field(
        description="The extra return expected in the first year, before costs. A twin saves it every year. For the "
        "model it is what is left of one forecast when the cash arrives, and it is counted only once."
    )
    tracking_error: float | None = Field(description="How closely a twin follows the fund held. Null for the model.")
    break_even_months: int = Field(
        description="The months after which switching stays ahead of keeping, after early tax, days out and fees."
    )
    net_gain: float = Field(description="How far ahead the switch is expected to be after `payback_months`, after tax.")
    amount: float = Field(description="The cash that would be moved, after tax and any exit fee.")
    days_out: int = Field(description="The business days for which that cash would earn nothing.")


class ReviewedHolding(Answer):
    """One purchase. Several purchases of a fund share one decision."""

    fund: FundName = Field(description="The fund. Its name is null if no equity fund has that CNPJ.")
    amount: float = Field(description="The reais that were paid.")
    bought: date = Field(description="The day of the purchase, as it was given.")
    priced_on: date | None = Field(None, description="The day whose quota priced the purchase.")
    valued_on: date | None = Field(None, description="The day of the quota that gives `value`.")
    value: float | None = Field(None, description="What the purchase is worth. Null if the quotas cannot say.")
    gain: float | None = Field(None, description="The value less the amount paid. A loss is negative.")
    total_return: float | None = Field(None, description="The gain as a share of the amount paid.")
    tax_due: float | None = Field(
        None, description="The tax withheld if the whole fund is redeemed. Its purchases that lost lower the others'."
    )
    exit_fee: float | None = Field(None, description="The exit fee on a redemption, in reais.")
    cash_date: date | None = Field(None, description="The day of payment, for a redemption asked on `requested_on`.")
    rank: int | None = Field(None, description="The fund's rank on `ranked_on`, from 1. Null if it is not eligible.")
    warnings: list[FundWarning] = Field([], description="Signs of trouble in the fund.")
    action: Action = Field(description="`keep`, `switch`, or `check` where the data cannot say.")
    reason: str = Field(description="The reason for the action, as a sentence in English.")
    reason_code: str = Field(description="The name of that sentence in the catalogue at `/static/texts.json`.")
    reason_values: dict[str, Value] = Field(description="What fills the sentence's placeholders.")
    alternative: Switch | None = Field(None, description="The fund to move to, if the action is `switch`.")
    messages: list[Message] = Field([], description="What was assumed about this holding, and what else to know.")


class SameBet(Answer):
    funds: list[FundName] = Field(description="Funds whose daily returns over the last year were nearly the same.")
    share: float = Field(description="Their share of the portfolio's value.")


class ReviewedPortfolio(Answer):
    """The holdings that have a value on `as_of`, taken together."""

    holdings: int = Field(description="How many holdings are counted.")
    left_out: int = Field(description="How many are not, because their value on that day is unknown.")
    amount: float = Field(description="The reais that were paid.")
    value: float = Field(description="What the holdings are worth.")
    gain: float = Field(description="The value less the amount paid.")
    tax_due: float = Field(
        description="The sum of the holdings' tax. One fund's loss is not set against another's gain."
    )
    tax_unknown: int = Field(description="How many of the counted holdings have no tax, and so add nothing to it.")
    total_return: float | None = Field(description="The gain as a share of the amount paid, before tax.")
    cdi_value: float | None = Field(description="What the same payments on the same days would be worth at the CDI.")
    cdi_return: float | None = Field(description="The return of those payments at the CDI, before tax.")
    ibovespa_value: float | None = Field(description="What the same payments would be worth in the Ibovespa.")
    ibovespa_return: float | None = Field(description="The return of those payments in the Ibovespa, before tax.")
    volatility: float | None = Field(
        description="The annualised volatility of today's mix over the last year, or since its youngest fund began."
    )
    same_bets: list[SameBet] = Field(description="Groups of holdings that are really one bet.")


class Review(MarketAnswer):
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
    portfolio: ReviewedPortfolio = Field(description="The holdings taken together.")
    twin_record: TwinRecord = Field(description="How cheaper twins had done by `as_of`.")
    messages: list[Message] = Field(description="The limits of this review.")
