from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from fundpick.answers.models import reader as models
from fundpick.answers.models.queries import ModelsQuery, PromotionsQuery
from fundpick.answers.models.reader import ModelCard, Promotions, Versions
from fundpick.answers.queries import Text
from fundpick.api.service import ServiceDependency, exported

router = APIRouter(tags=["Models"])
VersionName = Annotated[Text, Path(description="As `/models` lists it.", examples=["peer-3m-2025q3"])]


@router.get("/models", response_model=Versions)
def list_models(query: Annotated[ModelsQuery, Query()], service: ServiceDependency) -> Versions | Response:
    """Every version, newest first. A version never changes; a retrain is a new one."""
    return exported(service.read(models.list_versions, query), query)


@router.get("/models/{version}")
def get_model(version: VersionName, service: ServiceDependency) -> ModelCard:
    """The model card: lineage, class limits, importances, gates, and results once they are known."""
    return service.read(models.model_card, version)


@router.get("/promotions", response_model=Promotions)
def list_promotions(query: Annotated[PromotionsQuery, Query()], service: ServiceDependency) -> Promotions | Response:
    """The append-only log of what was live when, and why."""
    return exported(service.read(models.list_promotions, query), query)
