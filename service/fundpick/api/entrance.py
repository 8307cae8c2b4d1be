"""What happens to a request just outside FastAPI."""

import structlog
from starlette.types import ASGIApp, Receive, Scope, Send

from fundpick.api.problems import problem

LARGEST_BODY = 4096  # bytes


class Entrance:
    """ASGI middleware. The prefix is set here, since a server's own setting works only where a proxy strips it."""

    def __init__(self, app: ASGIApp, root_path: str) -> None:
        self.app, self.root_path = app, root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["root_path"], app = self.root_path, self.app
        if int(dict(scope.get("headers", [])).get(b"content-length", 0)) > LARGEST_BODY:
            # FastAPI would refuse it too, but in plain text.
            app = problem(413, "Content too large", f"A body may have {LARGEST_BODY} bytes.")
        try:
            await app(scope, receive, send)
        except Exception:  # FastAPI has answered 500, and raised the cause again
            structlog.get_logger().exception("request broke", request_id=scope.get("request_id"))
