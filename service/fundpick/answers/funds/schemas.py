"""The shapes of the answers about funds. Returns and fees are fractions."""

from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, create_model, model_validator

from fundpick.answers.base import Answer, FundName, MarketAnswer, Message, Page
from fundpick.quant.portfolio import terms as dealing
from fundpick.quant.vocabulary import WINDOWS, TaxRegime

_MEANINGS = {
    "return": "The compounded return",
    "volatility": "The annualised standard deviation of daily returns",
    "beta": "The sensitivity of daily returns to the Ibovespa's, which only equity has,",
    "tracking_error": "The annualised root mean square of daily returns less the benchmark's",
    "sharpe": "The annualised return above the Selic, divided by the volatility,",
    "information_ratio": "The annualised return above the benchmark, divided by the tracking error,",
}

if TYPE_CHECKING:
    Indicators = Answer
    SharesOfCdi = Answer
else:
    Indicators = create_model(
        "Indicators",
        __base__=Answer,
        __doc__="Six measures over five windows, against the Ibovespa for equity and the CDI for other funds. "
        "One is null if it would divide by zero, or if quotas are missing.",
        **{
            f"{measure}_{window}": (float | None, Field(description=f"{meaning} over the last {days} business days."))
            for window, days in WINDOWS.items()
            for measure, meaning in _MEANINGS.items()
        },
    )
    SharesOfCdi = create_model(
        "SharesOfCdi",
        __base__=Answer,
        __doc__="The return over the CDI's, for each of the indicators' windows. 1.02 is 102% of the CDI.",
        **{
            window: (float | None, Field(description=f"The share over the last {days} business days."))
            for window, days in WINDOWS.items()
        },
    )


class Terms(Answer):
    """Today's fees and dealing terms, whatever the day of the answer. Null where CVM gives no believable value."""

    category: str | None = Field(description="The fund's ANBIMA category.")
    management_fee: float | None = Field(description="The yearly management fee. Quotas are already net of it.")
    performance_fee: float | None = Field(
        description="The manager's share of the return above the fund's benchmark. Quotas are already net of it."
    )
    exit_fee: float | None = Field(description="The share of the sum redeemed that an ordinary redemption is charged.")
    early_exit_fee: float | None = Field(
        description="An exit fee that an ordinary redemption does not pay. It usually buys a way round the wait."
    )
    minimum_investment: float | None = Field(description="The smallest first investment, in reais.")
    conversion_days: int | None = Field(description="The days from a redemption request to the quota that prices it.")
    payment_days: int | None = Field(description="The days from a redemption request to the cash.")
    in_business_days: bool | None = Field(
        description="Whether `conversion_days` and `payment_days` count business days, and not calendar days."
    )
    settlement_days: int | None = Field(description="The fewest business days from the conversion to the cash.")
    purchase_days: int | None = Field(description="The business days from a purchase to the quota that prices it.")
    lockup_days: int | None = Field(description="The calendar days after a purchase in which it cannot be redeemed.")
    days_to_redeem: int | None = Field(
        description="The calendar days that new money takes to come back: any lock-up, plus the wait from the request "
        "to the cash. Five business days count as seven."
    )
    tax_regime: TaxRegime = Field(description="How a person's gains in the fund are taxed.")
    tax_regime_assumed: bool = Field(description="Whether the regime comes from the fund's name or by default.")
    filed_on: date | None = Field(description="The day on which the fund filed these terms with CVM.")

    @model_validator(mode="before")
    @classmethod
    def _add_derived_terms(cls, facts: Mapping[str, Any]) -> dict[str, Any]:
        terms = dealing.Terms.of(facts)
        return {**facts} | {
            name: getattr(terms, name) for name in ("days_to_redeem", "tax_regime", "tax_regime_assumed")
        }


class FundFacts(FundName):
    fund_class: str | None = Field(description="The fund's class: `equity`, or CVM's word for another.")
    status: str | None = Field(
        description="The fund's status at CVM: `active`, `pre_operational`, `liquidation`, `cancelled` or `other`."
    )
    manager_id: str | None = Field(description="The manager's CNPJ. Null if the manager is a person.")
    audience: str | None = Field(description="Who may buy the fund: `general`, `qualified` or `professional`.")
    exclusive: bool | None = Field(description="Whether the fund is reserved for a single investor.")
    closed_end: bool | None = Field(description="Whether the fund allows no redemption before it ends.")
    constituted: date | None = Field(description="The fund's founding day: the earliest that any CVM file gives.")
    terms: Terms = Field(description="Today's fees and dealing terms.")
    net_assets: float | None = Field(description="The fund's net assets, in reais.")
    shareholders: int | None = Field(description="The number of the fund's shareholders.")


class ListedFund(FundFacts):
    """A fund in the screener. Its size is the last one filed up to `as_of`, in that month or the one before."""

    eligible: bool = Field(description="Whether the model of the group asked for could score the fund on `as_of`.")
    indicators: Indicators | None = Field(description="The indicators on `as_of`. Null if the fund was not eligible.")
    share_of_cdi: SharesOfCdi | None = Field(description="The returns beside the CDI's. Null without `indicators`.")


class Funds(Page[ListedFund]):
    as_of: date | None = Field(description="The day of the indicators and sizes. Null until a day has been scored.")


class FactChange(Answer):
    since: date = Field(description="The day from which the value holds.")
    subclass_id: str | None = Field(description="The subclass that the value is about. Null for the whole fund.")
    attribute: str = Field(description="The name of the fact.", examples=["manager"])
    value: str | None = Field(description="The value, as text. Null if it is unknown from that day.")


class Benchmarked(Answer):
    benchmark: Literal["ibovespa", "cdi"] = Field(
        description="What to show the figures against: the Ibovespa for equity, and the CDI for any other fund."
    )


class Fund(FundFacts, Benchmarked, MarketAnswer):
    why_not_ranked: Message | None = Field(description="Why no fund of its group has a rank. Null if they are ranked.")
    first_quote: date | None = Field(description="The day of the first valid quota that is stored.")
    last_quote: date | None = Field(description="The day of `quota`, `net_assets` and `shareholders`.")
    quota: float | None = Field(description="The last valid quota, in reais.")
    history: list[FactChange] = Field(description="What CVM's fund registry has said of the fund, newest first.")
