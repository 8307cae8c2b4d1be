"""A request id, a log line and a latency sample for every request."""

import os
import re
import time
from functools import cache

import structlog
from prometheus_client import Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SAFE_ID = re.compile(rb"[\w.-]{1,64}")
_METHODS = {"GET", "POST", "PUT", "DELETE", "HEAD", "OPTIONS"}
_MAX_LOGGED_PATH_LENGTH = 300


class RequestLogMiddleware:
    """Logs and times each request. The query is not logged, because a caller may have put a key in it."""

    def __init__(self, app: ASGIApp, latency: Histogram) -> None:
        self.app = app
        self.samples = cache(latency.labels)
        self.log = structlog.get_logger().bind()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status = time.perf_counter(), 500
        given = dict(scope["headers"]).get(b"x-request-id")
        request_id = scope["request_id"] = (
            given.decode() if given and _SAFE_ID.fullmatch(given) else os.urandom(8).hex()
        )

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", request_id.encode()),
                    (b"x-content-type-options", b"nosniff"),
                ]
            await send(message)

        await self.app(scope, receive, send_with_id)
        seconds, method = time.perf_counter() - started, scope["method"]
        route = getattr(scope.get("route"), "path_format", "other")
        self.samples(method if method in _METHODS else "other", route, status).observe(seconds)
        self.log.info(
            "request",
            request_id=request_id,
            method=method,
            path=scope["path"][:_MAX_LOGGED_PATH_LENGTH],
            status=status,
            ms=round(seconds * 1000, 2),
        )
