"""What a caller may ask. HTTP parameters and command options are both made from these, so this imports little."""

import re
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from fundpick.quant.vocabulary import DEFAULT_GROUP, Group, Horizon, ModelKey, RecipeName
from fundpick.texts import text

MAX_PAGE_ITEMS = 5000
CNPJ = r"^[0-9A-Za-z]{2}\.?[0-9A-Za-z]{3}\.?[0-9A-Za-z]{3}/?[0-9A-Za-z]{4}-?[0-9]{2}$"


def unmasked(cnpj: str) -> str:
    return re.sub(r"[\s./-]", "", cnpj).upper()


def written_as(pattern: str, code: str) -> BeforeValidator:
    """Say with the catalogue's text what a pattern wants, where pydantic would print the pattern."""

    def check(value: Any) -> Any:
        if isinstance(value, int | float) or (isinstance(value, str) and not re.fullmatch(pattern, value)):
            raise ValueError(text(code))
        return value

    return BeforeValidator(check)


def _split_commas(values: Any) -> Any:
    parts = [values] if isinstance(values, str) else values
    if not isinstance(parts, list | tuple) or not all(isinstance(part, str) for part in parts):
        return values  # A JSON body may hold anything here, and pydantic will say what is wrong with it.
    return [piece.strip() for part in parts for piece in part.split(",")]


Commas = BeforeValidator(_split_commas)  # A list may repeat its parameter, or have commas.
# Without the pattern, a bare number would be read as a Unix time.
Day = Annotated[date, written_as(r"\d{4}-\d\d-\d\d", "invalid.day")]
FundId = Annotated[
    str,
    Field(pattern=CNPJ, examples=["11222333000181"]),
    written_as(CNPJ, "invalid.cnpj"),
    AfterValidator(unmasked),
]
Text = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]
Reais = Annotated[float, Field(ge=0, le=1e15)]
AsOf = Annotated[Day | None, Field(description="Give the newest stored answer on or before this day.")]
Limit = Annotated[int, Field(ge=1, le=MAX_PAGE_ITEMS, description="The largest number of items to give.")]
CsvLocale = Literal["en", "pt-BR"]


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Exportable(Query):
    format: Literal["json", "csv"] = Field("json", description="`csv` gives the list as a spreadsheet.")
    csv_locale: CsvLocale = Field(
        "en", description="`pt-BR` writes the CSV with semicolons and decimal commas, for a Brazilian spreadsheet."
    )


class Paged(Exportable):
    limit: Limit = 1000
    offset: int = Field(0, ge=0, le=1_000_000, description="The number of items to skip.")


class Span(Paged):
    limit: Limit = MAX_PAGE_ITEMS
    start: Day | None = Field(None, description="The first day to give.")
    end: Day | None = Field(None, description="The last day to give.")


class RecipeChoice(Query):
    """A model for whichever group the funds in question are in."""

    horizon: Horizon = Field(Horizon.THREE_MONTHS, description="How far ahead the model looks. Only `peer` has `12m`.")
    recipe: RecipeName = Field(
        RecipeName.PEER,
        description="The way of scoring. `peer` compares funds within each month, and `paper` is as published.",
    )

    def key_in(self, group: Group) -> ModelKey:
        return ModelKey(self.recipe, self.horizon, group)


class ModelChoice(RecipeChoice):
    group: Group = Field(DEFAULT_GROUP, description="The kind of funds. `/groups` says which are ranked.")

    @property
    def key(self) -> ModelKey:
        return self.key_in(self.group)


class AnyModel(Query):
    group: Group | Literal["all"] = Field(DEFAULT_GROUP, description="Keep only the models of this group.")
    horizon: Horizon | None = Field(None, description="Keep only the models of this horizon.")
    recipe: RecipeName | None = Field(None, description="Keep only the models of this recipe.")

    @property
    def chosen(self) -> dict[str, str]:
        """The fields of a model's key that were asked for."""
        return {name: value for name in AnyModel.model_fields if (value := getattr(self, name)) not in (None, "all")}
