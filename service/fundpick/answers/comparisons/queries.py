"""What a caller may ask of a comparison."""

from typing import Annotated, Literal

from pydantic import Field

from fundpick.answers.queries import Commas, Day, FundId, RecipeChoice

MAX_COMPARED_FUNDS = 10


class ComparisonQuery(RecipeChoice):
    funds: Annotated[list[FundId], Commas] = Field(
        min_length=1,
        max_length=MAX_COMPARED_FUNDS,
        description="The CNPJs of the funds to compare, separated by commas.",
    )
    start: Day | None = Field(
        None,
        description="The day from whose close returns run, or the close before it if it has none. "
        "By default it is the first that the funds share.",
    )
    end: Day | None = Field(None, description="The last day. By default it is the latest complete day.")
    by: Literal["month", "year"] = Field("year", description="The length of each of `periods`.")
