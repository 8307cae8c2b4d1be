"""Dependencies that decide who may read, who may change things, and which parameters they may send."""

import secrets
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, get_origin

from fastapi import Depends, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import APIKeyHeader, HTTPAuthorizationCredentials, HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param
from pydantic import SecretStr

from fundpick.api import language
from fundpick.api.service import ServiceDependency
from fundpick.errors import Forbidden, Unauthorized

READ_KEY_SCHEME = "ReadKey"
_read_key = APIKeyHeader(
    name="X-API-Key",
    scheme_name=READ_KEY_SCHEME,
    description="One of FUNDPICK_API_KEYS. It is needed only if that is set, and may also be a bearer token.",
    auto_error=False,
)
_bearer = HTTPBearer(
    scheme_name="AdminToken", description="The value of FUNDPICK_ADMIN_TOKEN. It also allows reading.", auto_error=False
)
BearerDependency = Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]


def _is_among(given: str | None, allowed: Iterable[SecretStr | None]) -> bool:
    known = [secret.get_secret_value().encode() for secret in allowed if secret]
    return given is not None and any(secrets.compare_digest(given.encode("latin-1"), secret) for secret in known)


def is_admin(request: Request) -> bool:
    scheme, token = get_authorization_scheme_param(request.headers.get("Authorization"))
    return scheme.lower() == "bearer" and _is_among(token, [request.app.state.service.settings.admin_token])


async def require_read_key(
    service: ServiceDependency, key: Annotated[str | None, Depends(_read_key)], bearer: BearerDependency
) -> None:
    allowed = [*service.settings.api_keys, service.settings.admin_token]
    if service.settings.api_keys and not _is_among(key or (bearer.credentials if bearer else None), allowed):
        raise Unauthorized.of("access.key_needed")


async def require_admin_token(request: Request, service: ServiceDependency, bearer: BearerDependency) -> None:
    if not service.settings.admin_token:
        refusal = Forbidden if bearer else Unauthorized
        raise refusal.of("access.no_admin_token")
    if not is_admin(request):
        raise Unauthorized.of("access.admin_token_needed")


async def reject_unknown_parameters(request: Request) -> None:
    """Refuse a parameter that would be ignored because it is misspelt or given twice."""
    models = [field.field_info.annotation for field in request.scope["route"].dependant.query_params]
    known = {name: field.annotation for model in models for name, field in model.model_fields.items()}
    faults: list[dict[str, Any]] = []

    def refuse(name: str, kind: str, **values: str) -> None:
        faults.append({"loc": ("query", name), "type": kind, "ctx": values})

    for name, count in Counter(name for name, _ in request.query_params.multi_items()).items():
        if name not in known and name != language.PARAMETER:
            refuse(name, "unknown_parameter", known=", ".join(sorted([*known, language.PARAMETER])))
        elif count > 1 and get_origin(known.get(name)) is not list:
            refuse(name, "repeated_parameter")
        elif name == language.PARAMETER:  # A valid one was taken out of the query on its way here.
            refuse(name, "literal_error", expected=" or ".join(map(repr, language.LANGUAGES)))
    if faults:
        raise RequestValidationError(faults)
