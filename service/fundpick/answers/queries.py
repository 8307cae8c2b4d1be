"""What a caller may ask. HTTP parameters and command options are both made from these, so this imports little."""

import re
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from fundpick.quant.vocabulary import INDICATORS, MEASURES, MOST_PICKS, WINDOWS, Audience, Criterion, Horizon, Recipe

LARGEST_PAGE = 5000
CNPJ = r"^[0-9A-Za-z]{2}\.?[0-9A-Za-z]{3}\.?[0-9A-Za-z]{3}/?[0-9A-Za-z]{4}-?[0-9]{2}$"
BOUND = rf"^((?:{'|'.join(MEASURES)})_(?:{'|'.join(WINDOWS)}))(<=|>=|<|>)(-?[0-9]{{1,9}}(?:\.[0-9]{{1,12}})?)$"
SORT_KEYS = ("name", "net_assets", "shareholders", "management_fee", "minimum_investment", *INDICATORS)


def unmasked(cnpj: str) -> str:
    return re.sub(r"[\s./-]", "", cnpj).upper()


def written_as(pattern: str, form: str) -> BeforeValidator:
    """Says in words what a pattern wants, where pydantic would print the pattern."""

    def check(value: Any) -> Any:
        if isinstance(value, str) and not re.fullmatch(pattern, value):
            raise ValueError(f"write it as {form}")
        return value

    return BeforeValidator(check)


def _split_commas(values: Any) -> Any:
    parts = [values] if isinstance(values, str) else values
    return [piece.strip() for part in parts for piece in part.split(",")]


Commas = BeforeValidator(_split_commas)  # a list may repeat its parameter, or have commas
Day = Annotated[date, written_as(r"\d{4}-\d\d-\d\d", "YYYY-MM-DD")]  # or a bare number would be a Unix time
FundId = Annotated[
    str,
    Field(pattern=CNPJ, examples=["11222333000181"]),
    written_as(CNPJ, "a CNPJ's 14 characters, masked or not"),
    AfterValidator(unmasked),
]
Bound = Annotated[str, Field(pattern=BOUND), written_as(BOUND, "an indicator, a sign and a number: sharpe_12m>=0.5")]
Text = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]
Reais = Annotated[float, Field(ge=0, le=1e15)]
AsOf = Annotated[Day | None, Field(description="Gives the newest stored answer on or before this day.")]
Limit = Annotated[int, Field(ge=1, le=LARGEST_PAGE, description="The most items to give.")]


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Exportable(Query):
    format: Literal["json", "csv"] = Field("json", description="`csv` gives the list as a spreadsheet.")


class Paged(Exportable):
    limit: Limit = 1000
    offset: int = Field(0, ge=0, le=1_000_000, description="Items to skip.")


class Span(Paged):
    limit: Limit = LARGEST_PAGE
    start: Day | None = Field(None, description="The first day to give.")
    end: Day | None = Field(None, description="The last day to give.")


class ModelChoice(Query):
    horizon: Horizon = Field(Horizon.THREE_MONTHS, description="How far ahead the model looks.")
    recipe: Recipe = Field(Recipe.PEER, description="`peer` ranks funds within each month; `paper` is as published.")


class AnyModel(Query):
    horizon: Horizon | None = Field(None, description="Only this horizon.")
    recipe: Recipe | None = Field(None, description="Only this recipe.")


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


class RetrainQuery(AnyModel):
    version: Text | None = Field(None, description="Retrain this version's cutoff, and not the newest.")


class ModelsQuery(Paged, AnyModel):
    active: bool | None = Field(None, description="Only the versions that are live, or are not.")


class PromotionsQuery(Paged, AnyModel):
    as_of: Day | None = Field(None, description="Only the promotions in force on this day.")


class JobsQuery(Paged):
    limit: Limit = 100
