"""Every error is an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import Field
from starlette.exceptions import HTTPException

from fundpick.answers.base import Answer
from fundpick.errors import FundpickError, InvalidInput

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}


class Fault(Answer):
    parameter: str = Field(examples=["horizon"])
    message: str = Field(examples=["Input should be '3m' or '1m'"])


class Problem(Answer):
    type: str = Field(description="Stable, for programs to match on.", examples=["urn:fundpick:not-ready"])
    title: str = Field(examples=["Not ready"])
    status: int = Field(examples=[503])
    detail: str = Field(description="What was wrong, where, and what to do next.")
    errors: list[Fault] = Field(description="The parameters at fault, if any.")


def problem(
    status: int, title: str, detail: str, faults: list[Fault] | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    kind = f"urn:fundpick:{title.lower().replace(' ', '-')}"
    body = Problem(type=kind, title=title, status=status, detail=detail, errors=faults or []).model_dump_json()
    return Response(body, status, headers or _HEADERS.get(status), MEDIA_TYPE)


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, FundpickError):
        return problem(error.status, error.title, str(error))
    if isinstance(error, RequestValidationError):
        faults = [Fault(parameter=_parameter(fault["loc"]), message=fault["msg"]) for fault in error.errors()[:20]]
        detail = "; ".join(f"{fault.parameter}: {fault.message}" for fault in faults)
        return problem(InvalidInput.status, InvalidInput.title, detail, faults)
    if isinstance(error, HTTPException):
        headers = error.headers
        # Starlette names only the methods of the first route that has the path.
        if error.status_code == 405 and (
            methods := request.app.openapi()["paths"].get(getattr(request.scope.get("route"), "path_format", None))
        ):
            headers = {"Allow": ", ".join(methods).upper()}
        return problem(error.status_code, HTTPStatus(error.status_code).phrase, error.detail, headers=headers)
    return problem(500, FundpickError.title, "The service's log has the cause, under this reply's X-Request-ID.")


def _parameter(location: tuple[str | int, ...]) -> str:
    name = next((part for part in location[1:] if isinstance(part, str)), str(location[0]))
    return name.encode(errors="replace").decode()  # JSON may spell half a surrogate pair, which UTF-8 cannot


def explain_errors(app: FastAPI) -> None:
    for kind in (FundpickError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _explain)
