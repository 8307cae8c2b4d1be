"""What a caller may ask about the model registry."""

from typing import Literal

from pydantic import Field

from fundpick.answers.queries import AnyModel, Day, Paged, Text
from fundpick.quant.vocabulary import Group


class RetrainQuery(AnyModel):
    group: Group | Literal["all"] | None = Field(  # type: ignore[assignment]
        None, description="Retrain the models of this group. The default is `equity`, or the group of `version`."
    )
    version: Text | None = Field(None, description="Retrain this version's cutoff instead of the newest.")


class ModelsQuery(Paged, AnyModel):
    active: bool | None = Field(None, description="Give only the live versions, or only the others.")


class PromotionsQuery(Paged, AnyModel):
    as_of: Day | None = Field(None, description="Give only the promotions in force on this day.")
