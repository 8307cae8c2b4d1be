from typing import Annotated, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from fundpick.answers.base import Answer
from fundpick.answers.operations import jobs
from fundpick.answers.operations.jobs import Job, Jobs
from fundpick.answers.operations.queries import JobsQuery
from fundpick.answers.operations.status import Status, status
from fundpick.api.service import ServiceDependency, exported

router = APIRouter(tags=["Operations"])
health = APIRouter(tags=["Operations"])


class Health(Answer):
    status: Literal["ok"] = "ok"


@router.get("/status")
def get_status(service: ServiceDependency) -> Status:
    """Live versions, each source's freshness, the running job, and whatever needs attention."""
    return service.read(status, service.today(), service.settings)


@router.get("/jobs", response_model=Jobs)
def list_jobs(query: Annotated[JobsQuery, Query()], service: ServiceDependency) -> Jobs | Response:
    """Runs with their progress and errors, newest first."""
    return exported(service.read(jobs.list_jobs, query), query)


@router.get("/jobs/{id}")
def get_job(
    id: Annotated[int, Path(ge=1, lt=2**31, description="As `/jobs` lists it.")], service: ServiceDependency
) -> Job:
    """One run. Poll it after a POST."""
    return service.read(jobs.job, id)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """For Prometheus."""
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@health.get("/health/live")
async def check_live() -> Health:
    """The process answers. It does not ask Postgres."""
    return Health()


@health.get("/health/ready")
def check_ready(service: ServiceDependency) -> Health:
    """Postgres answers. It passes before the first picks exist, so that their progress can be watched."""
    with service.database.reading() as connection:
        connection.execute(sa.select(1))
    return Health()
