"""The contract: FastAPI's description, with the errors and access rules that it cannot see."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from fundpick.api.problems import MEDIA_TYPE, Problem

DESCRIPTION = """Selects Brazilian equity funds with Random Forests, and says whether its picks have worked. \
It is not investment advice.

Returns are fractions, money is in reais, and dates are ISO. Errors are RFC 9457 problem documents. \
A parameter that is not listed here is a 422. A list parameter may be repeated, or have commas.

Fund data is from CVM's open data portal, under the ODbL. Rates are from BCB, and the Ibovespa from B3."""

_ERRORS = {
    "401": "A key or token is needed, and none that is valid was sent.",
    "404": "What was asked for does not exist; `detail` says what does.",
    "422": "A parameter is unknown or invalid.",
    "503": "There is no answer yet, the service is busy, or Postgres is down. `type` tells which.",
}
_POST_ERRORS = {
    "400": "The body is not JSON.",
    "403": "The service has no admin token.",
    "409": "The version cannot go live.",
    "413": "The body is too large.",
}


def describe(app: FastAPI, root_path: str) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, description=DESCRIPTION, routes=app.routes)
    schemas = document["components"]["schemas"]
    problem = Problem.model_json_schema(mode="serialization", ref_template="#/components/schemas/{model}")
    schemas |= problem.pop("$defs") | {"Problem": problem}
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for operations in document["paths"].values():
        for method, operation in operations.items():
            errors = _ERRORS | (_POST_ERRORS if method == "post" else {})
            operation["responses"] |= {
                status: {"description": errors[status], "content": content} for status in sorted(errors)
            }
            if method == "get" and "security" in operation:
                operation["security"].append({})  # reads need no key unless the service is given some
            for parameter in operation.get("parameters", []):
                _without_null(parameter["schema"])
                if parameter["name"] == "format":
                    # Under the same schema, or a generated client would type every answer as "this, or a string".
                    answer = operation["responses"]["200"]["content"]
                    answer["text/csv"] = answer["application/json"]
    return document | {"servers": [{"url": root_path or "/"}]}


def _without_null(schema: dict[str, Any]) -> None:
    """A query has no way to say null; an optional parameter is left out."""
    if {"type": "null"} in schema.get("anyOf", []):
        schema |= schema.pop("anyOf")[0]
