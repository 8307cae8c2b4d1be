"""What a caller may ask of a review. Command options are made from these, so this module imports little."""

from typing import Annotated, Literal

from pydantic import Field

from fundpick.answers.alternatives.queries import SubclassId
from fundpick.answers.funds.queries import Filters
from fundpick.answers.queries import Day, FundId, ModelChoice, Query
from fundpick.texts import Language

MOST_HOLDINGS = 200


class Holding(Query):
    """One purchase of a fund."""

    fund: FundId = Field(description="The fund's CNPJ, masked or not.")
    amount: float = Field(ge=0.01, le=1e12, strict=True, description="The reais paid on `bought`.", examples=[50000])
    bought: Day = Field(
        description="The day of the purchase. A weekend or holiday counts as the next business day.",
        examples=["2022-03-15"],
    )
    subclass: SubclassId | None = Field(
        None, description="CVM's id of the subclass that was bought. By default it is the one that stands for the fund."
    )


Holdings = Annotated[
    list[Holding],
    Field(min_length=1, max_length=MOST_HOLDINGS, description="The purchases. A fund may be given more than once."),
]


class HoldingList(Query):
    holdings: Holdings


class ReviewOptions(Filters, ModelChoice):
    as_of: Day | None = Field(None, description="Review on this day. By default it is the latest complete day.")


class ReviewRequest(ReviewOptions, HoldingList):
    """The holdings to review. The filters limit the funds that may be suggested in their place."""


class HoldingsFileQuery(Query):
    language: Language | None = Field(
        None, description="`pt` reads an ambiguous `5.000` as five thousand, and `01/02/2024` with the day first."
    )


class ReviewFormat(Query):
    format: Literal["json", "html"] = Field("json", description="`html` gives a handout that prints on A4.")
    language: Language = Field("pt", description="The handout's language: Portuguese or English.")
