"""Wires the routers and middleware into one application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version

from fastapi import Depends, FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from fundpick.api import (
    admin,
    advice,
    backtests,
    clients,
    comparisons,
    evidence,
    funds,
    models,
    operations,
    picks,
    shelves,
)
from fundpick.api.access import reject_unknown_parameters, require_admin_token, require_read_key
from fundpick.api.cache import CacheMiddleware, ReplyCache
from fundpick.api.language import LanguageMiddleware
from fundpick.api.limits import MAX_BODY_BYTES, ConcurrencyLimits
from fundpick.api.metrics import metrics_registry
from fundpick.api.middleware import ErrorMiddleware, RootPathMiddleware
from fundpick.api.openapi import describe
from fundpick.api.pages import add_pages
from fundpick.api.problems import add_error_handlers
from fundpick.api.request_log import RequestLogMiddleware
from fundpick.api.service import Service, disable_caching
from fundpick.errors import InvalidInput

CORS_METHODS = ["GET", "POST", "PUT", "DELETE"]
CORS_REQUEST_HEADERS = ["Authorization", "X-API-Key", "If-None-Match", "X-Request-ID"]
CORS_RESPONSE_HEADERS = ["Content-Disposition", "ETag", "Location", "Retry-After", "X-Request-ID"]


def create_app(service: Service) -> ASGIApp:
    settings, replies = service.settings, ReplyCache()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        listener = asyncio.create_task(replies.listen(service.database))
        yield
        listener.cancel()
        await asyncio.wait([listener])

    api = FastAPI(
        title="fundpick",
        version=version("fundpick"),
        lifespan=lifespan,
        max_body_size=MAX_BODY_BYTES,
        redirect_slashes=False,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    _add_routes(api)
    add_pages(api)
    add_error_handlers(api)
    api.openapi = cache(lambda: describe(api, settings.root_path))  # type: ignore[method-assign]
    _check_root_path(api, settings.root_path)
    api.state.service = service
    api.state.metrics, latency = metrics_registry(service)
    app: ASGIApp = RootPathMiddleware(ErrorMiddleware(api), settings.root_path)
    app = CacheMiddleware(LanguageMiddleware(app), replies, service.today)  # Its keys must still hold the language.
    if settings.cors_origins:
        app = CORSMiddleware(
            app, settings.cors_origins, CORS_METHODS, CORS_REQUEST_HEADERS, expose_headers=CORS_RESPONSE_HEADERS
        )
    return RequestLogMiddleware(app, latency)


def _check_root_path(api: FastAPI, root_path: str) -> None:
    """Behind a proxy that strips the prefix, a route that starts with it would be stripped twice and never found."""
    if root_path:
        for path in [*api.openapi()["paths"], "/docs", "/static", "/openapi.json"]:
            if f"{path}/".startswith(f"{root_path}/"):
                raise InvalidInput(f"FUNDPICK_ROOT_PATH clashes with the route {path}. Choose another, such as /api.")


def _add_routes(api: FastAPI) -> None:
    limits, strict = ConcurrencyLimits(), Depends(reject_unknown_parameters)
    reading = [Depends(require_read_key), strict, Depends(limits.dependency(heavy=False))]
    heavy = [Depends(require_read_key), strict, Depends(limits.dependency(heavy=True))]
    writing = [Depends(require_admin_token), strict]
    for router in (picks.router, evidence.router, funds.router, comparisons.router, shelves.router, models.router):
        api.include_router(router, dependencies=reading)
    api.include_router(advice.router, dependencies=reading)
    api.include_router(clients.router, dependencies=reading)
    api.include_router(clients.heavy, dependencies=heavy)
    api.include_router(backtests.router, dependencies=heavy)
    api.include_router(admin.router, dependencies=writing)
    api.include_router(shelves.admin, dependencies=writing)
    api.include_router(operations.router, dependencies=[Depends(disable_caching), *reading])
    api.include_router(operations.health, dependencies=[Depends(disable_caching), strict])
