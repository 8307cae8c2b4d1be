"""What a caller may ask about cheaper funds."""

from typing import Annotated

from pydantic import AfterValidator, Field

from fundpick.answers.funds.queries import Filters
from fundpick.answers.queries import AsOf, Exportable, Query

SubclassId = Annotated[str, Field(pattern=r"^[0-9A-Za-z._-]{1,40}$"), AfterValidator(str.upper)]


class SavingsQuery(Query):
    as_of: AsOf = None


class AlternativesQuery(Exportable, Filters):
    as_of: AsOf = None
    subclass: SubclassId | None = Field(
        None, description="CVM's id of the subclass that is held. By default it is the one that stands for the fund."
    )
    amount: float | None = Field(None, ge=0.01, le=1e12, description="The reais to move, for which to give the saving.")
    limit: int = Field(20, ge=1, le=200, description="The most alternatives to give.")
