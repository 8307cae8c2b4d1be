"""What a caller may say about shelves."""

from typing import Annotated

from pydantic import Field

from fundpick.answers.queries import FundId, Query, written_as

MAX_SHELF_FUNDS = 5000

_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
ShelfName = Annotated[
    str,
    Field(pattern=_NAME, examples=["platform"]),
    written_as(_NAME, "invalid.shelf_name"),
]


class ShelfFunds(Query):
    funds: list[FundId] = Field(
        min_length=1, max_length=MAX_SHELF_FUNDS, description="The CNPJs of the shelf's funds, masked or not."
    )
