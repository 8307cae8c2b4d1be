"""Every error is answered as an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import Field
from starlette.exceptions import HTTPException

from fundpick.answers.base import Answer
from fundpick.api.access import is_admin
from fundpick.api.redaction import redacted
from fundpick.errors import DatabaseUnavailable, FundpickError, InvalidInput
from fundpick.sources.statements.reader import RefusedStatement
from fundpick.texts import Value, asked_language, text
from fundpick.validation import invalid_value

MEDIA_TYPE = "application/problem+json"
MAX_FAULTS = 20
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}
_ROUTER_ERRORS = {400: "http.unreadable_body", 404: "http.no_such_route", 405: "http.no_such_method"}


class Fault(Answer):
    """One invalid parameter, or one invalid item of a list."""

    parameter: str = Field(description="The name of the parameter or body field.", examples=["horizon"])
    item: int | None = Field(description="The position of the invalid item, counted from 1, if this is a list.")
    message: str = Field(description="What is wrong.", examples=["Input should be '3m' or '1m'"])
    code: str | None = Field(description="The kind of fault, mostly as pydantic names it.", examples=["enum"])
    values: dict[str, Value] | None = Field(
        description="The limits that were broken. For an item of a list, `input` is the value that was sent."
    )


class Problem(Answer):
    """An error, as RFC 9457 describes it."""

    type: str = Field(
        description="A stable name of the kind of error, for programs to match on.", examples=["urn:fundpick:not-ready"]
    )
    title: str = Field(description="The kind of error, in words.", examples=["Not ready"])
    status: int = Field(description="The HTTP status code.", examples=[503])
    detail: str = Field(description="What was wrong, where, and what to do next.")
    code: str | None = Field(
        description="The name of the error's text in the catalogue at `/static/texts.json`, if it has one."
    )
    values: dict[str, Value] | None = Field(description="The values that fill the placeholders of that text.")
    errors: list[Fault] = Field(description="The parameters that are invalid, if any.")
    headings: list[str] | None = Field(
        None, exclude_if=lambda headings: headings is None, description="The headings of a statement that was refused."
    )


def _document(
    status: int,
    title: str,
    detail: str,
    code: str | None = None,
    values: dict[str, Value] | None = None,
    faults: Sequence[Fault] = (),
) -> Problem:
    kind = f"urn:fundpick:{title.lower().replace(' ', '-')}"
    return Problem(type=kind, title=title, status=status, detail=detail, code=code, values=values, errors=list(faults))


def _response(problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(problem.model_dump_json(), problem.status, headers or _HEADERS.get(problem.status), MEDIA_TYPE)


def problem_of(error: FundpickError) -> Response:
    problem = _document(error.status, error.title, _detail(error), error.code, error.values)
    if isinstance(error, RefusedStatement):
        problem = problem.model_copy(update={"headings": list(error.headings)})
    return _response(problem)


def _detail(error: FundpickError) -> str:
    """An error's own message may be English alone, and more technical than the text that its code names."""
    if asked_language() != "pt":
        return str(error)
    return text(error.code, error.values or {}) if error.code else text("untranslated_error", {"cause": str(error)})


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, FundpickError):
        return _explain_own(request, error)
    if isinstance(error, RequestValidationError):
        faults = [_fault(each) for each in error.errors()[:MAX_FAULTS]]
        detail = "; ".join(f"{fault.parameter}: {fault.message}" for fault in faults)
        return _response(_document(InvalidInput.status, InvalidInput.title, detail, faults=faults))
    if isinstance(error, HTTPException):
        headers = error.headers
        # Starlette names only the methods of the first route that has the path.
        if error.status_code == 405 and (
            methods := request.app.openapi()["paths"].get(getattr(request.scope.get("route"), "path_format", None))
        ):
            headers = {"Allow": ", ".join(methods).upper()}
        detail = text(code) if (code := _ROUTER_ERRORS.get(error.status_code)) else error.detail
        return _response(_document(error.status_code, HTTPStatus(error.status_code).phrase, detail), headers)
    return problem_of(FundpickError.of("unexpected_error", request_id=request.scope.get("request_id")))


def _explain_own(request: Request, error: FundpickError) -> Response:
    """Only an administrator is told the server's paths, or the driver's words about the database."""
    if isinstance(error, DatabaseUnavailable):
        structlog.get_logger().warning("database failed", request_id=request.scope.get("request_id"), error=str(error))
    if error.status < 500 or is_admin(request):
        return problem_of(error)
    detail = text(error.code, error.values or {}) if error.code else _detail(error)
    problem = _document(error.status, error.title, detail, error.code, error.values)
    return _response(redacted(problem, request.app.state.service.settings))


def _fault(error: Mapping[str, Any]) -> Fault:
    place, *location = error["loc"]
    if error["type"] == "json_invalid":  # Its location is a position in the text, not in a list.
        location = []
    invalid = invalid_value(error, location)
    return Fault(**invalid._asdict() | {"parameter": invalid.parameter or place})


def add_error_handlers(app: FastAPI) -> None:
    for kind in (FundpickError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _explain)
