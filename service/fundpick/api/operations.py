"""The routes that show the service's health and its jobs."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import Field

from fundpick.answers.base import Answer
from fundpick.answers.operations import jobs
from fundpick.answers.operations.groups import Groups, list_groups
from fundpick.answers.operations.jobs import Job, Jobs
from fundpick.answers.operations.queries import JobsQuery
from fundpick.answers.operations.status import Status, status
from fundpick.api.access import is_admin
from fundpick.api.redaction import redacted
from fundpick.api.service import ServiceDependency, exported

router = APIRouter(tags=["Operations"])
health = APIRouter(tags=["Operations"])


class Health(Answer):
    """The reply of a health check that passes."""

    status: Literal["ok"] = Field("ok", description="Always `ok`. A check that fails gives an error instead.")


def _for_caller[AnyAnswer: Answer](request: Request, answer: AnyAnswer) -> AnyAnswer:
    return answer if is_admin(request) else redacted(answer, request.app.state.service.settings)


@router.get("/status")
def get_status(request: Request, service: ServiceDependency) -> Status:
    """Get the live versions, each source's freshness, the running job, and whatever needs attention."""
    return _for_caller(request, service.read(status, service.today(), service.settings))


@router.get("/groups")
def get_groups(request: Request, service: ServiceDependency) -> Groups:
    """List the groups of funds, each with its benchmark and its models' verdicts, or with why it has no list."""
    return _for_caller(request, service.read(list_groups, service.today(), service.settings))


@router.get("/jobs", response_model=Jobs)
def list_jobs(request: Request, query: Annotated[JobsQuery, Query()], service: ServiceDependency) -> Jobs | Response:
    """List jobs with their progress and errors, newest first. Routine updates are kept for 90 days."""
    return exported(_for_caller(request, service.read(jobs.list_jobs, query)), query)


@router.get("/jobs/{id}")
def get_job(
    request: Request,
    id: Annotated[int, Path(ge=1, lt=2**31, description="The job's number, as `/jobs` lists it.")],
    service: ServiceDependency,
) -> Job:
    """Get one job. Poll this to follow a job that you have queued."""
    return _for_caller(request, service.read(jobs.job, id))


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Get the service's metrics in Prometheus's text format."""
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@health.get("/health/live")
async def check_live() -> Health:
    """Check that the process answers, without asking Postgres."""
    return Health()


@health.get("/health/ready")
def check_ready(service: ServiceDependency) -> Health:
    """Check that Postgres answers. This passes before the first picks exist, so that their progress can be watched."""
    service.database.ping()
    return Health()
