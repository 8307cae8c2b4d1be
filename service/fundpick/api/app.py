"""Wires the routers and middleware into one application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version

from fastapi import Depends, FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from fundpick.api import admin, backtests, evidence, funds, models, operations, picks
from fundpick.api.access import may_administer, may_read, only_known_parameters, taking_turns
from fundpick.api.cache import Cached, ReplyCache
from fundpick.api.entrance import LARGEST_BODY, Entrance
from fundpick.api.metrics import metrics_registry
from fundpick.api.observed import Observed
from fundpick.api.openapi import describe
from fundpick.api.pages import add_pages
from fundpick.api.problems import explain_errors
from fundpick.api.service import Service, never_cached

HEAVY_AT_ONCE = 2


def create_app(service: Service) -> ASGIApp:
    settings, replies = service.settings, ReplyCache()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        listener = asyncio.create_task(replies.listen(service.database.url))
        yield
        listener.cancel()
        await asyncio.wait([listener])

    api = FastAPI(
        title="fundpick",
        version=version("fundpick"),
        lifespan=lifespan,
        max_body_size=LARGEST_BODY,
        redirect_slashes=False,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    _add_routes(api, settings.statement_timeout)
    add_pages(api)
    explain_errors(api)
    api.openapi = cache(lambda: describe(api, settings.root_path))  # type: ignore[method-assign]
    api.state.service = service
    api.state.metrics, latency = metrics_registry(service)
    app: ASGIApp = Cached(Entrance(api, settings.root_path), replies, service.today)
    if settings.cors_origins:
        allowed, exposed = (
            ["Authorization", "X-API-Key", "If-None-Match", "X-Request-ID"],
            ["ETag", "Location", "X-Request-ID"],
        )
        app = CORSMiddleware(app, settings.cors_origins, ["GET", "POST"], allowed, expose_headers=exposed)
    return Observed(app, latency)


def _add_routes(api: FastAPI, wait_seconds: float) -> None:
    strict = Depends(only_known_parameters)
    reading = [Depends(may_read), strict]
    heavy = [*reading, Depends(taking_turns(HEAVY_AT_ONCE, wait_seconds))]
    for router in (picks.router, evidence.router, funds.router, models.router):
        api.include_router(router, dependencies=reading)
    api.include_router(backtests.router, dependencies=heavy)
    api.include_router(admin.router, dependencies=[Depends(may_administer), strict])
    api.include_router(operations.router, dependencies=[Depends(never_cached), *reading])
    api.include_router(operations.health, dependencies=[Depends(never_cached), strict])
