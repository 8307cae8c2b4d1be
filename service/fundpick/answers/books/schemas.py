"""The shape of a book. Money is in reais, to the cent."""

from datetime import date
from typing import Annotated

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from fundpick.answers.base import Answer, FundName, MarketAnswer, Message
from fundpick.answers.picks.schemas import FundWarning
from fundpick.answers.reviews.schemas import LeftOutRow, Review, ReviewedPortfolio
from fundpick.quant.vocabulary import Group


class Alert(Message):
    """A reason to call a client, apart from fees."""

    kind: str = Field(description="A warning's kind, `check` for a fund that cannot be priced or sold, or `left_out`.")
    fund: FundName | None = Field(description="The fund that it is about. Null for rows left out.")


class Call(Answer):
    client: str | None = Field(description="The client's name. Null for holdings that came without one.")
    account: str | None = Field(description="The account, if the holdings gave one.")
    value: float = Field(description="What the client's holdings are worth.")
    yearly_saving: float = Field(description="The reais of fees that the switches on cost would save in a year.")
    switches: int = Field(description="How many of the client's funds are to be switched, on cost or on the model.")
    left_out_value: float = Field(description="The value of the rows and holdings that are not counted.")


class BookClient(Call):
    alerts: list[Alert] = Field(description="The warnings of the client's funds, and what could not be reviewed.")
    portfolio: ReviewedPortfolio = Field(description="The totals of the client's own review.")
    review: Annotated[SkipJsonSchema[Review], Field(exclude=True)]  # The handouts are made from it.


class Exposure(Answer):
    fund: FundName = Field(description="The fund.")
    group: Group | None = Field(description="The fund's group.")
    clients: int = Field(description="How many clients hold it.")
    value: float = Field(description="What their holdings of it are worth.")
    warnings: list[FundWarning] = Field(description="Signs of trouble in the fund.")


class Book(MarketAnswer):
    as_of: date = Field(description="The day whose quotas value the holdings.")
    stale: bool = Field(description="The quotas are over five business days older than the day of the review.")
    value: float = Field(description="What all the clients' holdings are worth.")
    yearly_saving: float = Field(description="The sum of the clients' savings.")
    left_out_value: float = Field(description="The value of all that is not counted.")
    clients: list[BookClient] = Field(description="The call list: the largest saving first, then the most alerts.")
    funds: list[Exposure] = Field(description="The funds that are held, by the most clients first.")
    left_out: list[LeftOutRow] = Field(description="The rows left out that belong to no client.")
    messages: list[Message] = Field(description="What a saving is, how such estimates have fared, and other limits.")
