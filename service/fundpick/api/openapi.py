"""The contract: FastAPI's description, with the errors and access rules that it cannot see."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from fundpick.api import language
from fundpick.api.access import READ_KEY_SCHEME
from fundpick.api.problems import MEDIA_TYPE, Problem

DESCRIPTION = """Reviews statements of Brazilian investment funds, and finds cheaper funds that do the same job. \
It also ranks equity, cash and multimarket funds, and says whether its picks have worked. It is not investment advice.

Returns are fractions, money is in reais, and dates are ISO. Errors are RFC 9457 problem documents. \
A parameter that is not listed here is a 422. A list parameter may be repeated, or have commas.

Fund data is from CVM's open data portal, under the ODbL. Rates are from BCB, and the Ibovespa from B3."""

_ERRORS = {
    "401": "A key or token is needed, and no valid one was sent.",
    "404": "What was asked for does not exist. `detail` says what does.",
    "422": "A parameter is unknown or invalid.",
    "503": "There is no answer yet, the service is busy, or Postgres is down. `type` tells which.",
}
_BODY_ERRORS = {"400": "The body cannot be read.", "413": "The body is too large. `detail` gives the limit."}
_ADMIN_ERRORS = {
    "403": "The service has no admin token, so it refuses every change.",
    "409": "The change conflicts with what is stored.",
}
_LANGUAGE = {
    "name": language.PARAMETER,
    "in": "query",
    "required": False,
    "schema": {"type": "string", "enum": list(language.LANGUAGES)},
    "description": language.DESCRIPTION,
}


def describe(app: FastAPI, root_path: str) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, description=DESCRIPTION, routes=app.routes)
    schemas = document["components"]["schemas"]
    problem = Problem.model_json_schema(mode="serialization", ref_template="#/components/schemas/{model}")
    schemas |= problem.pop("$defs") | {"Problem": problem}
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for operations in document["paths"].values():
        for operation in operations.values():
            errors = dict(_ERRORS)
            if "requestBody" in operation:
                errors |= _BODY_ERRORS
            if {READ_KEY_SCHEME: []} in operation.get("security", []):
                operation["security"].append({})  # Reading needs no key unless the service is given some.
            elif "security" in operation:
                errors |= _ADMIN_ERRORS
            operation["responses"] |= {
                status: {"description": errors[status], "content": content} for status in sorted(errors)
            }
            operation.setdefault("parameters", []).append(_LANGUAGE)
            for parameter in operation["parameters"]:
                _without_null(parameter["schema"])
                if parameter["name"] == "format" and "csv" in parameter["schema"]["enum"]:
                    # CSV gets the same schema, or a generated client would type the answer as a union with text.
                    answer = operation["responses"]["200"]["content"]
                    answer["text/csv"] = answer["application/json"]
    return document | {"servers": [{"url": root_path or "/"}]}


def _without_null(schema: dict[str, Any]) -> None:
    """Remove null from a parameter's type, since a query leaves an optional parameter out instead."""
    if {"type": "null"} in schema.get("anyOf", []):
        schema |= schema.pop("anyOf")[0]
