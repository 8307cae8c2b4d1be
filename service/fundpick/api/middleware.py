"""The middleware just outside FastAPI."""

import structlog
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fundpick.api.problems import problem_of
from fundpick.errors import TooLarge


class RootPathMiddleware:
    """Sets the path prefix. The server's own setting for it works only behind a proxy that strips the prefix."""

    def __init__(self, app: ASGIApp, root_path: str) -> None:
        self.app, self.root_path = app, root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["root_path"] = self.root_path
        await self.app(scope, receive, send)


class ErrorMiddleware:
    """Logs unexpected errors, and turns FastAPI's plain-text refusal of a large body into a problem document."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        replaced = False

        async def send_or_replace(message: Message) -> None:
            nonlocal replaced
            if message["type"] == "http.response.start" and message["status"] == TooLarge.status:
                replaced = True
                error = TooLarge.of("body_too_large", limit=scope[MAX_BODY_SIZE_SCOPE_KEY])
                await problem_of(error)(scope, receive, send)
            elif not replaced:
                await send(message)

        try:
            await self.app(scope, receive, send_or_replace)
        except Exception:  # FastAPI has already answered 500, and has raised the cause again.
            structlog.get_logger().exception("request broke", request_id=scope.get("request_id"))
