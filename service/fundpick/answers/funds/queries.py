"""What a caller may ask about funds."""

from typing import Annotated, Literal

from pydantic import Field

from fundpick.answers.queries import (
    AsOf,
    Commas,
    Day,
    FundId,
    Limit,
    ModelChoice,
    Paged,
    Query,
    Reais,
    Span,
    Text,
    written_as,
)
from fundpick.quant.vocabulary import INDICATORS, MEASURES, WINDOWS, Audience

BOUND = rf"^((?:{'|'.join(MEASURES)})_(?:{'|'.join(WINDOWS)}))(<=|>=|<|>)(-?[0-9]{{1,9}}(?:\.[0-9]{{1,12}})?)$"
SORT_KEYS = ("name", "net_assets", "shareholders", "management_fee", "minimum_investment", *INDICATORS)
Bound = Annotated[str, Field(pattern=BOUND), written_as(BOUND, "an indicator, a sign and a number: sharpe_12m>=0.5")]


class Filters(Query):
    audience: Audience | None = Field(None, description="Only funds that this kind of investor may buy.")
    max_minimum_investment: Reais | None = Field(None, description="Only funds that this many reais can open.")
    max_days_to_redeem: int | None = Field(None, ge=0, le=9999, description="Calendar days from request to cash.")
    min_net_assets: Reais | None = Field(None, description="In reais.")
    category: Annotated[list[Text], Commas] = Field(
        [], max_length=20, description="ANBIMA categories, each by words that it contains, such as `small caps`."
    )
    exclude_funds: Annotated[list[FundId], Commas] = Field([], max_length=200, description="CNPJs to leave out.")
    exclude_managers: list[Text] = Field(
        [], max_length=50, description="Managers to leave out, each by CNPJ or by words of its name."
    )
    include_unknown: bool = Field(False, description="Keep a fund whose filtered term CVM does not give.")


class FundsQuery(Paged, Filters):
    limit: Limit = 100
    q: Text | None = Field(None, description="Words of a name or manager, in any case or accents, or part of a CNPJ.")
    as_of: AsOf = None
    eligible: bool | None = Field(None, description="Only funds that are eligible, or are not.")
    where: Annotated[list[Bound], Commas] = Field(
        [], max_length=60, description="Bounds on indicators, such as `sharpe_12m>=0.5`. Only eligible funds have them."
    )
    sort: Literal[(*SORT_KEYS, *(f"-{key}" for key in SORT_KEYS))] = Field(  # type: ignore[valid-type]
        "name", description="A leading `-` puts the largest first. Missing values come last."
    )


class QuotesQuery(Span):
    noted: bool = Field(False, description="Only the days on which a row was set aside or linked.")


class IndicatorsQuery(Query):
    as_of: Day | None = Field(None, description="Any day; the latest complete day by default.")


class ReturnsQuery(Paged):
    by: Literal["month", "year"] = Field("month", description="The length of each period.")


class FundPredictionsQuery(Span, ModelChoice):
    pass
