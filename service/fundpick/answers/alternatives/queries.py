"""What a caller may ask about a fund's cheaper twins."""

from typing import Annotated

from pydantic import AfterValidator, Field

from fundpick.answers.funds.queries import Filters
from fundpick.answers.queries import AsOf, Exportable

SubclassId = Annotated[str, Field(pattern=r"^[0-9A-Za-z._-]{1,40}$"), AfterValidator(str.upper)]


class AlternativesQuery(Exportable, Filters):
    as_of: AsOf = None
    subclass: SubclassId | None = Field(
        None, description="CVM's id of the subclass that is held. By default it is the one that stands for the fund."
    )
    limit: int = Field(20, ge=1, le=200, description="The most alternatives to give.")
