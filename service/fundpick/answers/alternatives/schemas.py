"""The shapes of the answers about cheaper twins. Savings and returns are fractions."""

from datetime import date

from pydantic import Field

from fundpick.answers.base import Answer, FundName, MarketAnswer, Message
from fundpick.answers.funds.schemas import Terms
from fundpick.answers.picks.schemas import FundWarning


class Offer(Answer):
    """A fund that the caller can buy."""

    fund: FundName = Field(description="The fund to buy. Its `subclass_id` says which subclass, if it has any.")
    audience: str | None = Field(description="Who may buy it: `general`, `qualified` or `professional`.")
    net_assets: float | None = Field(description="Its net assets, in reais.")
    terms: Terms = Field(description="Its fees and dealing terms, as they are today.")
    warnings: list[FundWarning] = Field(description="Signs of trouble in it, or that it may be closed to new money.")


class CheaperTwin(Offer):
    yearly_saving: float = Field(
        description="How much more it returned than the fund asked about, over the year to `measured_on`.",
        examples=[0.012],
    )
    tracking_error: float = Field(
        description="The annualised standard deviation of the gap between the two funds' daily returns.",
        examples=[0.001],
    )
    depends_on_market: bool = Field(
        description="One of the two funds files a performance fee, so the saving varies with the market."
    )
    messages: list[Message] = Field(description="What an investor should know about this twin.")


class Alternatives(MarketAnswer):
    fund: FundName = Field(description="The fund that was asked about.")
    terms: Terms = Field(description="That fund's fees and dealing terms, as they are today.")
    as_of: date = Field(description="The day on which the alternatives were still filing quotas and on sale.")
    measured_on: date = Field(description="The month-end whose past year of quotas gave the savings.")
    compared: bool = Field(description="The fund had a year of live quotas by then. If not, it has no twins.")
    subclasses: list[str] = Field(description="The ids of the fund's subclasses, each of which may be asked about.")
    total: int = Field(description="How many alternatives there are, before `limit`.")
    items: list[CheaperTwin] = Field(description="The funds that hold the same portfolio for less, cheapest first.")
    excluded: dict[str, int] = Field(
        description="How many other cheaper twins were left out, by the filter or other reason that ruled them out."
    )
    messages: list[Message] = Field(description="Why there is no alternative, if there is none.")
