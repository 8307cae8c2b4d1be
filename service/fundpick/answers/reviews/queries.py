"""What a caller may ask of a review. Command options are made from these, so this module imports little."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from fundpick.answers.alternatives.queries import SubclassId
from fundpick.answers.funds.queries import Filters
from fundpick.answers.picks.queries import IncludeClosed
from fundpick.answers.queries import Day, FundId, Query, RecipeChoice, Text
from fundpick.quant.vocabulary import Horizon, TaxRegime
from fundpick.texts import text

MAX_HOLDINGS = 2000

Money = Annotated[float, Field(ge=0.01, le=1e12, strict=True)]
Positive = Annotated[float, Field(ge=1e-9, le=1e15, strict=True)]


class Row(Query):
    """Whose a row of a statement is, and where it stood."""

    client: Text | None = Field(None, description="The client's name.")
    account: Text | None = Field(None, description="The account, which tells apart two clients with one name.")
    line: int | None = Field(None, ge=0, le=10**9, description="The row's line in the file that it came from.")
    sheet: Text | None = Field(None, description="The row's sheet in the workbook that it came from.")


class Holding(Row):
    """A purchase (`amount` and `bought`), a position (`value` or `units`), or both."""

    fund: FundId = Field(description="The fund's CNPJ, masked or not.")
    subclass: SubclassId | None = Field(
        None, description="CVM's id of the subclass that was bought. By default it is the one that stands for the fund."
    )
    amount: Money | None = Field(None, description="The reais that were paid for what is left.", examples=[50000])
    bought: Day | None = Field(
        None,
        description="The day of the purchase. A weekend or holiday counts as the next business day.",
        examples=["2022-03-15"],
    )
    quota: Positive | None = Field(None, description="The quota that priced the purchase, if the statement gives it.")
    value: Money | None = Field(None, description="What the holding was worth on `valued_on`, before tax.")
    units: Positive | None = Field(
        None,
        description="The units held on `valued_on`. For a purchase without that day or a `value`, the units bought.",
    )
    valued_on: Day | None = Field(
        None, description="The day of `value`, `units` and `tax_paid`. By default it is the day of the review."
    )
    tax_paid: float | None = Field(
        None,
        ge=0,
        le=1e12,
        strict=True,
        description="The come-cotas paid up to `valued_on`. By default it is worked out from the quotas.",
    )
    tax_regime: TaxRegime | None = Field(None, description="The fund's tax regime, in place of the assumed one.")

    @model_validator(mode="after")
    def _can_be_valued(self) -> Self:
        if not ((self.amount and self.bought) or self.value or self.units):
            raise ValueError(text("invalid.unvalued_holding"))
        if self.bought and self.valued_on and self.valued_on < self.bought:
            raise ValueError(text("invalid.valued_before_bought"))
        return self


class LeftOut(Row):
    """A row of a statement that holds money and is not a holding."""

    model_config = ConfigDict(extra="ignore")

    text: str = Field("", max_length=2000, description="What the row calls the asset.")
    value: float | None = Field(None, ge=-1e12, le=1e12, description="The row's value in reais, if it could be read.")
    code: Text | None = Field(None, description="Why the row was left out.", examples=["not_a_fund"])


class HoldingList(Query):
    holdings: list[Holding] = Field(
        max_length=MAX_HOLDINGS, description="The purchases and positions. A fund may be given more than once."
    )
    left_out: list[LeftOut] = Field(
        [], max_length=MAX_HOLDINGS, description="The statement's other rows, which the totals and the handout show."
    )
    # These let the reply of `POST /holdings` be sent whole.
    columns: dict[str, Any] = Field({}, description="Which column was read as what. It is not used.")
    headings: list[Any] = Field([], description="The statement's headings. They are not used.")
    hidden_rows: int = Field(0, description="How many of the statement's rows were hidden. It is not used.")
    totals_checked: int = Field(0, description="How many of the statement's totals agreed. It is not used.")
    messages: list[Any] = Field([], description="What was assumed in reading the statement. They are not used.")

    @model_validator(mode="after")
    def _has_a_row(self) -> Self:
        if not (self.holdings or self.left_out):
            raise ValueError(text("invalid.no_holdings"))
        return self


class ReviewOptions(Filters, RecipeChoice):
    horizon: Horizon | None = Field(  # type: ignore[assignment]
        None, description="How far ahead the model looks. By default it is the recipe's longest that has a list."
    )
    include_closed: IncludeClosed = None
    as_of: Day | None = Field(None, description="Review on this day. By default it is the latest complete day.")


class ReviewRequest(ReviewOptions, HoldingList):
    """The holdings to review. The filters limit the funds that may be suggested in their place."""


class ReviewFormat(Query):
    format: Literal["json", "html"] = Field("json", description="`html` gives a handout that prints on A4.")
