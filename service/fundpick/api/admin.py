"""The requests that change something. Each queues a job, so any replica may take them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Response
from pydantic import Field

from fundpick.answers.models.queries import RetrainQuery
from fundpick.answers.operations.jobs import Job, job
from fundpick.answers.queries import Query, Text
from fundpick.api.models import VersionName
from fundpick.api.service import Service, ServiceDependency
from fundpick.offered import check_offered
from fundpick.quant.vocabulary import DEFAULT_GROUP, PromotionKind
from fundpick.store.jobs import Kind, queue
from fundpick.store.versions import read_promotable

router = APIRouter()

NO_REASON = "No reason was given"


class PromotionRequest(Query):
    reason: Text = Field(
        NO_REASON, description="The reason to record in the promotion log.", examples=["Bad quotes in 2025Q3"]
    )
    rollback: bool = Field(
        False,
        strict=True,
        description="Whether this undoes the last promotion, so that `fundpick models rollback` goes further back.",
    )


class UpdateRequest(Query):
    kind: Literal["update"] = Field(
        description="An update downloads new data, then trains and predicts whatever is due."
    )


class RetrainRequest(RetrainQuery):
    kind: Literal["retrain"] = Field(
        description="A retrain makes a new version, which goes live if it passes its gates."
    )


@router.post("/models/{version}/promote", status_code=202, tags=["Models"])
def promote_model(
    version: VersionName, service: ServiceDependency, response: Response, request: PromotionRequest | None = None
) -> Job:
    """Make a version live until the next quarter's. A worker, or else the next update, rescores the newest day."""
    with service.database.reading() as connection:
        read_promotable(connection, version)
    request = request or PromotionRequest()
    kind = {"kind": PromotionKind.ROLLBACK} if request.rollback else {}
    return _queued(service, response, Kind.PROMOTE, {"version": version, "reason": request.reason} | kind)


@router.post("/jobs", status_code=202, tags=["Operations"])
def queue_job(
    request: Annotated[UpdateRequest | RetrainRequest, Body(discriminator="kind")],
    service: ServiceDependency,
    response: Response,
) -> Job:
    """Ask a worker for an update or a retrain. If an equal job is already waiting, that one is returned."""
    if isinstance(request, RetrainRequest) and not request.version:
        group = None if request.group == "all" else request.group or DEFAULT_GROUP
        check_offered(service.settings, request.recipe, request.horizon, group)
    arguments = request.model_dump(mode="json", exclude={"kind"}, exclude_none=True)
    return _queued(service, response, Kind(request.kind), arguments)


def _queued(service: Service, response: Response, kind: Kind, arguments: dict[str, Any]) -> Job:
    with service.database.writing(changes_answers=False) as connection:
        queued = job(connection, queue(connection, kind, arguments, "api"))
    response.headers["Location"] = f"{service.settings.root_path}/jobs/{queued.id}"
    return queued
