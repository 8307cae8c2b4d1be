"""The shapes of the answers about cheaper funds. Savings and returns are fractions."""

from datetime import date

from pydantic import Field

from fundpick.answers.alternatives.record import Kind, TwinRecord
from fundpick.answers.base import Answer, FundName, MarketAnswer, Message
from fundpick.answers.funds.schemas import Terms
from fundpick.answers.picks.schemas import FundWarning
from fundpick.quant.vocabulary import Group


class Offer(Answer):
    """A fund that the caller can buy."""

    fund: FundName = Field(description="The fund to buy. Its `subclass_id` says which subclass, if it has any.")
    audience: str | None = Field(description="Who may buy it: `general`, `qualified` or `professional`.")
    net_assets: float | None = Field(description="Its net assets, in reais.")
    terms: Terms = Field(description="Its fees and dealing terms, as they are today.")
    warnings: list[FundWarning] = Field(description="Signs of trouble in it, or that it may be closed to new money.")


class CheaperFund(Offer):
    kind: Kind = Field(
        description="A `twin` holds the same portfolio. `cash` is another cash fund that is as safe and as liquid."
    )
    yearly_saving: float = Field(
        description="How much more it returned than the fund asked about, over the year to `measured_on`. For a cash "
        "fund, no return above the CDI counts.",
        examples=[0.012],
    )
    saving_in_reais: float | None = Field(description="That saving on `amount`, before tax. It is an estimate.")
    tracking_error: float | None = Field(
        description="For a twin, the annualised standard deviation of the gap between the two funds' daily returns.",
        examples=[0.001],
    )
    same_manager: bool = Field(description="It has the same manager as the fund asked about.")
    depends_on_market: bool = Field(
        description="One of the two funds files a performance fee, so the saving varies with the market."
    )
    messages: list[Message] = Field(description="What an investor should know about this fund.")


class Alternatives(MarketAnswer):
    fund: FundName = Field(description="The fund that was asked about.")
    group: Group | None = Field(description="That fund's group on `as_of`, within which its alternatives are sought.")
    terms: Terms = Field(description="That fund's fees and dealing terms, as they are today.")
    as_of: date = Field(description="The day on which the alternatives were still filing quotas and on sale.")
    measured_on: date = Field(description="The month-end whose past year of quotas gave the savings.")
    compared: bool = Field(description="The fund had a year of live quotas by then. If not, it has no alternatives.")
    subclasses: list[str] = Field(description="The ids of the fund's subclasses, each of which may be asked about.")
    total: int = Field(description="How many alternatives there are, before `limit`.")
    items: list[CheaperFund] = Field(description="The funds that cost less, cheapest first.")
    own_manager: CheaperFund | None = Field(
        description="Without a shelf, the best of them that has the fund's own manager, whose sellers may well have it."
    )
    record: TwinRecord = Field(description="How such alternatives had done in the fund's group by `as_of`.")
    excluded: dict[str, int] = Field(
        description="How many other cheaper funds were left out, by the filter or other reason that ruled them out."
    )
    messages: list[Message] = Field(description="Why there is no alternative, or what has not been checked.")
