"""Who may read, who may change things, and what they may send."""

import asyncio
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Annotated, get_origin

from fastapi import Depends, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import APIKeyHeader, HTTPAuthorizationCredentials, HTTPBearer
from pydantic import SecretStr

from fundpick.api.service import ServiceDependency
from fundpick.errors import Busy, Forbidden, Unauthorized

_read_key = APIKeyHeader(
    name="X-API-Key",
    scheme_name="ReadKey",
    description="One of FUNDPICK_API_KEYS, needed only where that is set. It may be sent as a bearer token instead.",
    auto_error=False,
)
_bearer = HTTPBearer(scheme_name="AdminToken", description="FUNDPICK_ADMIN_TOKEN. It may also read.", auto_error=False)
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]


def _among(given: str | None, allowed: Iterable[SecretStr | None]) -> bool:
    known = [secret.get_secret_value().encode() for secret in allowed if secret]
    return given is not None and any(secrets.compare_digest(given.encode("latin-1"), secret) for secret in known)


async def may_read(service: ServiceDependency, key: Annotated[str | None, Depends(_read_key)], bearer: Bearer) -> None:
    allowed = [*service.settings.api_keys, service.settings.admin_token]
    if service.settings.api_keys and not _among(key or (bearer.credentials if bearer else None), allowed):
        raise Unauthorized("Send a valid key in the X-API-Key header.")


async def may_administer(service: ServiceDependency, bearer: Bearer) -> None:
    if not service.settings.admin_token:
        refusal = Forbidden if bearer else Unauthorized
        raise refusal("FUNDPICK_ADMIN_TOKEN is not set on this service, so every POST is refused.")
    if not _among(bearer.credentials if bearer else None, [service.settings.admin_token]):
        raise Unauthorized("Send the admin token as `Authorization: Bearer TOKEN`.")


async def only_known_parameters(request: Request) -> None:
    """A parameter that would be ignored, being misspelt or given twice, is an error that names it."""
    models = [field.field_info.annotation for field in request.scope["route"].dependant.query_params]
    known = {name: field.annotation for model in models for name, field in model.model_fields.items()}
    faults = [
        {"loc": ("query", name), "msg": "may be given only once" if name in known else _unknown(known)}
        for name, count in Counter(name for name, _ in request.query_params.multi_items()).items()
        if name not in known or (count > 1 and get_origin(known[name]) is not list)
    ]
    if faults:
        raise RequestValidationError(faults)


def _unknown(known: Iterable[str]) -> str:
    return f"is not a parameter of this request, which takes {', '.join(sorted(known)) or 'none'}"


def taking_turns(at_once: int, wait_seconds: float) -> Callable[[], AsyncIterator[None]]:
    """A dependency for heavy routes, so that they cannot take every thread and connection from the light ones."""
    turns = asyncio.Semaphore(at_once)

    async def turn() -> AsyncIterator[None]:
        try:
            await asyncio.wait_for(turns.acquire(), wait_seconds)
        except TimeoutError:
            raise Busy("Too many heavy requests are waiting. Try again shortly.") from None
        try:
            yield
        finally:
            turns.release()

    return turn
