"""What a caller may ask about picks and predictions."""

from typing import Annotated, Literal

from pydantic import Field

from fundpick.answers.funds.queries import Filters
from fundpick.answers.queries import AnyModel, AsOf, Commas, Day, Exportable, FundId, Limit, ModelChoice, Paged
from fundpick.quant.vocabulary import MAX_PICKS, Criterion, EventKind

IncludeClosed = Annotated[
    bool | None,
    Field(description="Whether funds that seem closed to new money may be bought. By default `peer` leaves them out."),
]


class SelectionQuery(Filters, ModelChoice):
    include_closed: IncludeClosed = None
    criterion: Criterion | None = Field(
        None,
        description="The order of the picks. The default is `score` for `peer`, and `low_vol_high_return` for `paper`.",
    )
    diversify: bool | None = Field(
        None,
        description="Skip near copies of a pick, and limit the picks of one manager and of single-stock funds. "
        "By default it is on for `peer` only.",
    )
    n: int = Field(6, ge=1, le=MAX_PICKS, description="The number of funds to pick.")
    keep_within: float | None = Field(
        None,
        ge=0,
        le=1,
        description="A held fund stays while it ranks within this share of the eligible funds, or within twice `n`. "
        "The default is 0.25, except in backtests of `paper`. Zero turns the holding rule off.",
    )


class HolderSelection(SelectionQuery):
    held: Annotated[list[FundId], Commas] = Field(
        [], max_length=200, description="The CNPJs of the funds that are held now, which the holding rule may keep."
    )


class PicksQuery(Exportable, HolderSelection):
    as_of: Day | None = Field(None, description="Give the list of the newest month-end on or before this day.")
    edition: int | None = Field(
        None,
        ge=1,
        le=10_000,
        description="Give this edition of the list. By default it is the one in force on `as_of`.",
    )


class PredictionsQuery(Paged, HolderSelection):
    as_of: AsOf = None
    predicted_class: int | None = Field(
        None,
        ge=0,
        le=2,
        description="Give only the funds of this class. Class 0 is the list to avoid, which leaves out what the same "
        "choices would pick.",
    )
    sort: Literal["-score", "score"] = Field(
        "-score", description="`-score` puts the best fund first, and `score` the worst."
    )


class EventsQuery(AnyModel):
    after: int = Field(0, ge=0, lt=2**53, description="Give the events after this id. Pass the last reply's `last_id`.")
    limit: Limit = 1000
    kind: Annotated[list[EventKind], Commas] = Field([], max_length=20, description="Keep only these kinds of event.")
    backfilled: bool | None = Field(
        None, description="Keep only the lists and versions that were filled in afterwards, or only the other events."
    )
