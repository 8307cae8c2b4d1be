"""The shapes of the answers about shelves."""

from datetime import datetime

from pydantic import Field

from fundpick.answers.base import Answer, MarketAnswer, Page
from fundpick.answers.funds.names import Candidate


class ShelfSummary(Answer):
    name: str = Field(description="The name that the filter `shelf` takes.")
    fund_count: int = Field(description="How many known funds the shelf has.")
    updated_at: datetime = Field(description="When the shelf was last loaded.")


class Shelves(Page[ShelfSummary]):
    pass


class UnknownFund(Answer):
    cnpj: str | None = Field(description="The CNPJ's 14 characters. Null for a row of the file that has none.")
    line: int | None = Field(
        description="Its line in the file, or its place in the JSON list, counted from 1. Given only when loading."
    )
    name: str | None = Field(None, description="The name on a row that has no CNPJ, and points to no fund for certain.")
    candidates: list[Candidate] = Field([], description="Up to five funds that the name may mean, the likeliest first.")


class Shelf(ShelfSummary, MarketAnswer):
    funds: list[str] = Field(description="The ids of the shelf's known funds, in the order in which they were given.")
    unknown: list[UnknownFund] = Field(
        description="The entries that match no fund. Their CNPJs are kept, and count if CVM ever registers them."
    )
