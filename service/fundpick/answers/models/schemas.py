"""The shapes of the model registry's answers."""

from datetime import date, datetime
from typing import Any

from pydantic import Field

from fundpick.answers.base import Answer, MarketAnswer, Page
from fundpick.answers.evidence.schemas import EvidenceSummary
from fundpick.quant.vocabulary import Group, Horizon, PromotionKind, RecipeName


class Version(Answer):
    version: str = Field(description="The version's name.", examples=["peer-3m-2025q3"])
    group: Group = Field(description="The group of funds that the model ranks.")
    recipe: RecipeName = Field(description="The recipe from which the model was trained.")
    horizon: Horizon = Field(description="How far ahead the model looks.")
    definition: int = Field(description="The recipe's definition. A release runs only its own, and lists older ones.")
    cutoff: date = Field(description="The version was trained only on returns that had ended by this day.")
    revision: int = Field(description="1 for a cutoff's first version, and one more for each later one.")
    active: bool = Field(description="Whether this version gives today's answers.")
    backfilled: bool = Field(description="Whether it was trained when a later quarter had already ended.")
    trained_at: datetime = Field(description="The moment at which it was registered.")
    row_count: int = Field(description="The number of training rows, each of which is a fund on a month's end.")
    failed_gates: list[str] = Field(description="The checks that it failed. A version with any can never go live.")
    file_fault: str | None = Field(description="Why its file could not be loaded, when that was last tried.")


class Versions(Page[Version]):
    pass


class ClassLimits(Answer):
    lower: float = Field(description="Returns at or below this are class 0.")
    upper: float = Field(description="Returns at or above this are class 2.")
    pooled: bool = Field(description="Whether all months share the limits. If not, these are the months' means.")


class ModelCard(Version, MarketAnswer):
    fund_count: int = Field(description="The number of funds among the training rows.")
    first_month: date = Field(description="The first month-end among the training rows.")
    last_month: date = Field(description="The last month-end among the training rows.")
    class_limits: ClassLimits = Field(description="The returns that divide the three classes.")
    class_counts: list[int] = Field(description="The numbers of training rows in classes 0, 1 and 2.")
    parameters: dict[str, Any] = Field(description="The parameters of the scikit-learn forest.")
    settings: dict[str, Any] = Field(
        description="The settings that shaped the training rows, where they were recorded."
    )
    inputs: list[str] = Field(description="The features that the model reads.")
    importances: dict[str, float] = Field(
        description="Each feature's share of the forest's decrease in impurity, with the largest first."
    )
    data_fingerprint: str = Field(description="The SHA-256 of the training rows.")
    libraries: dict[str, str] = Field(description="The versions of the libraries that trained it.")
    training_seconds: float = Field(description="The time that it took to fit, save and check the model.")
    file: str | None = Field(description="The name of its file in the models folder.")
    file_bytes: int | None = Field(description="The size of its file.")
    checksum: str | None = Field(description="The SHA-256 of its file.")
    record: EvidenceSummary = Field(
        description="The walk-forward record of this recipe's earlier versions, as it was known on the cutoff."
    )
    results: EvidenceSummary = Field(
        description="The record of just the lists that this version made, once their horizon has passed."
    )


class Promotion(Answer):
    id: int = Field(description="The entry's id. A later entry has a higher one.")
    group: Group = Field(description="The group of funds that the model ranks.")
    recipe: RecipeName = Field(description="The recipe from which the model was trained.")
    horizon: Horizon = Field(description="How far ahead the model looks.")
    definition: int = Field(description="The definition of the recipe that the version follows.")
    version: str = Field(description="The version that went live.")
    effective_from: date = Field(description="The first day that the version answers for, until a later promotion's.")
    kind: PromotionKind = Field(description="What made the version go live.")
    reason: str = Field(description="Why the version went live. A reason that a person gave is never translated.")
    actor: str = Field(description="Who promoted it: `pipeline`, `api` or `cli`.")
    backfilled: bool = Field(description="Whether the entry was filled in afterwards, and was not live at the time.")
    promoted_at: datetime = Field(description="The moment at which the entry was written.")


class Promotions(Page[Promotion]):
    pass
