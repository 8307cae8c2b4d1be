"""What a caller may ask about picks and predictions."""

from typing import Literal

from pydantic import Field

from fundpick.answers.funds.queries import Filters
from fundpick.answers.queries import AsOf, Exportable, ModelChoice, Paged
from fundpick.quant.vocabulary import MOST_PICKS, Criterion


class Selection(Filters, ModelChoice):
    criterion: Criterion | None = Field(
        None, description="The order of the picks: by default `score` for `peer`, `low_vol_high_return` for `paper`."
    )
    diversify: bool | None = Field(
        None, description="Skip near copies, and cap managers and single-stock funds: by default on for `peer` only."
    )
    n: int = Field(6, ge=1, le=MOST_PICKS, description="How many funds to pick.")


class PicksQuery(Exportable, Selection):
    as_of: AsOf = None


class PredictionsQuery(Paged, ModelChoice):
    as_of: AsOf = None
    predicted_class: int | None = Field(None, ge=0, le=2, description="Only this class; 0 is the list to avoid.")
    sort: Literal["-score", "score"] = Field("-score", description="`score` puts the worst first.")
