"""What a caller may ask about funds."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from fundpick.answers.queries import (
    AsOf,
    Commas,
    Day,
    FundId,
    Limit,
    Paged,
    Query,
    Reais,
    RecipeChoice,
    Span,
    Text,
    written_as,
)
from fundpick.answers.shelves.queries import ShelfName
from fundpick.quant.vocabulary import DEFAULT_GROUP, INDICATORS, MEASURES, WINDOWS, Audience, Group
from fundpick.texts import text

BOUND = rf"^((?:{'|'.join(MEASURES)})_(?:{'|'.join(WINDOWS)}))(<=|>=|<|>)(-?[0-9]{{1,9}}(?:\.[0-9]{{1,12}})?)$"
SORT_KEYS = ("name", "net_assets", "shareholders", "management_fee", "minimum_investment", *INDICATORS)
Bound = Annotated[str, Field(pattern=BOUND), written_as(BOUND, "invalid.bound")]


def _not_negated(category: str) -> str:
    """Punctuation is ignored when words are matched, so `-mono` would otherwise select the very funds it rejects."""
    if re.search(r"(?i)^\s*([-!~^\u2010-\u2015\u2212]|not\b)|\s[-!~^\u2010-\u2015\u2212]\w", category):
        raise ValueError(text("invalid.negated_category"))
    return category


Categories = Annotated[list[Annotated[Text, AfterValidator(_not_negated)]], Commas]


class Filters(Query):
    audience: Audience | None = Field(None, description="Keep only the funds that this kind of investor may buy.")
    max_minimum_investment: Reais | None = Field(
        None, description="Keep only the funds whose minimum investment is at most this many reais."
    )
    max_days_to_redeem: int | None = Field(
        None,
        ge=0,
        le=9999,
        description="Keep only the funds that give money back within this many calendar days, including any lock-up.",
    )
    min_net_assets: Reais | None = Field(None, description="Keep only the funds with at least this many reais.")
    category: Categories = Field(
        [], max_length=20, description="Keep only these ANBIMA categories, each given by words such as `small caps`."
    )
    exclude_categories: Categories = Field(
        [], max_length=20, description="Leave out these ANBIMA categories, each given by words such as `mono`."
    )
    funds: Annotated[list[FundId], Commas] = Field(
        [], max_length=200, description="Keep only the funds with these CNPJs."
    )
    shelf: ShelfName | None = Field(None, description="Keep only the funds on the shelf with this name.")
    exclude_funds: Annotated[list[FundId], Commas] = Field(
        [], max_length=200, description="Leave out the funds with these CNPJs."
    )
    exclude_managers: list[Text] = Field(
        [], max_length=50, description="Leave out these managers, each given by its CNPJ or by words of its name."
    )
    include_single_stock: bool | None = Field(
        None, description="Whether to include single-stock funds. By default only the picks of `peer` leave them out."
    )
    include_unknown: bool = Field(False, description="Keep a fund even if CVM does not give the term being filtered.")

    @property
    def has_shelf(self) -> bool:
        """Whoever lists the funds to choose from knows that they can be bought."""
        return bool(self.shelf or self.funds)


class FundsQuery(Paged, Filters):
    limit: Limit = 100
    group: Group | Literal["all"] = Field(
        DEFAULT_GROUP, description="Keep only the funds of this group. `equity` also has those that have since left it."
    )
    q: Text | None = Field(
        None,
        description="Search for words of a present or former name or of a manager, or for part of a CNPJ. "
        "Abbreviations such as FIC, FIA and RF are understood.",
    )
    as_of: AsOf = None
    eligible: bool | None = Field(None, description="Keep only the funds that are eligible, or only those that aren't.")
    where: Annotated[list[Bound], Commas] = Field(
        [],
        max_length=60,
        description="Keep only the funds within bounds such as `sharpe_12m>=0.5`. Only eligible funds have indicators.",
    )
    sort: Literal[(*SORT_KEYS, *(f"-{key}" for key in SORT_KEYS))] = Field(  # type: ignore[valid-type]
        "name", description="The field to sort by. A leading `-` puts the largest first. Missing values come last."
    )


class QuotesQuery(Span):
    noted: bool = Field(False, description="Give only the days on which cleaning set a row aside or linked one.")


class IndicatorsQuery(Query):
    as_of: Day | None = Field(None, description="The day of the indicators. By default it is the latest complete day.")


class ReturnsQuery(Paged):
    by: Literal["month", "year"] = Field("month", description="The length of each period.")


class FundPredictionsQuery(Span, RecipeChoice):
    pass
