from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from fundpick.answers.models import reader as models
from fundpick.answers.models.queries import ModelsQuery, PromotionsQuery
from fundpick.answers.models.schemas import ModelCard, Promotions, Versions
from fundpick.answers.queries import Text
from fundpick.api.service import ServiceDependency, exported

router = APIRouter(tags=["Models"])
VersionName = Annotated[
    Text, Path(description="The version's name, as `/models` lists it.", examples=["peer-3m-2025q3"])
]


@router.get("/models", response_model=Versions)
def list_models(query: Annotated[ModelsQuery, Query()], service: ServiceDependency) -> Versions | Response:
    """Return every version, newest first. A version never changes, so a retrain makes a new one."""
    return exported(service.read(models.list_versions, query), query)


@router.get("/models/{version}")
def get_model(version: VersionName, service: ServiceDependency) -> ModelCard:
    """Return a model card: the version's training data, its checks, the recipe's record, and its own results."""
    return service.read(models.model_card, version)


@router.get("/promotions", response_model=Promotions)
def list_promotions(query: Annotated[PromotionsQuery, Query()], service: ServiceDependency) -> Promotions | Response:
    """Return the log of which version was live when, and why. Its entries never change."""
    return exported(service.read(models.list_promotions, query), query)
