"""The HTTP server. Uvicorn limits neither the size of a request's headers nor the time they take, so this adds both."""

import asyncio
import resource
import time

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from fundpick.api.problems import problem_of
from fundpick.errors import HeadersTooLarge

MAX_HEAD_BYTES = 2**16  # The address and every header count.
PATIENCE_SECONDS = 10.0  # A client has this long to send a request, or to take more of a reply.
SLOWEST_UPLOAD = 10_000  # Each further 10,000 bytes of body earn one more second.
MAX_PIPELINED_REQUESTS = 100
RESERVED_FILES = 128  # These file descriptors are kept from clients, for the database and the static files.


def server_config(app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http=LimitedProtocol,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=5,
    )


def most_connections() -> int:
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if not 0 < files <= 4096:
        files = 4096  # Each connection may hold a head in memory, so their number is bounded even if files are not.
    return max(files - RESERVED_FILES, files // 2)


class LimitedProtocol(HttpToolsProtocol):
    """One connection, which is closed if its client sends too much, or sends or reads too slowly."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._head_bytes = self._unsent = 0
        self._too_large = False
        self._extend_deadline()
        self._timer = self.loop.call_later(PATIENCE_SECONDS, self._check_deadline)
        if len(self.connections) > most_connections():
            # Dropping the connection that has kept the server waiting longest leaves room for health checks.
            waiting = (each for each in self.connections if isinstance(each, LimitedProtocol) and not each._answering())
            min(waiting, key=lambda each: each._client_deadline)._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._head_bytes += len(data)  # The callbacks below reset this, so it counts what the parser is holding.
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self._refuse_head()
        elif len(self.pipeline) > MAX_PIPELINED_REQUESTS:
            self._drop()

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        if len(self.url) + sum(len(name) + len(value) for name, value in self.headers) > MAX_HEAD_BYTES:
            self._too_large = True
            raise ValueError("The head is too large.")  # This stops the parser, and uvicorn calls send_400_response.
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        if not self.cycle.response_complete:
            self._client_deadline += len(body) / SLOWEST_UPLOAD
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._extend_deadline()
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        if self._too_large:
            self._refuse_head()
        else:
            super().send_400_response(msg)

    def _refuse_head(self) -> None:
        reply = problem_of(HeadersTooLarge.of("headers_too_large", limit=MAX_HEAD_BYTES))
        headers = b"".join(b"%s: %s\r\n" % header for header in [*reply.raw_headers, (b"connection", b"close")])
        self.transport.write(STATUS_LINE[reply.status_code] + headers + b"\r\n" + reply.body)
        self.transport.close()

    def _answering(self) -> bool:
        """Return whether a whole request has arrived, so that the wait is the server's own."""
        return self.cycle is not None and not self.cycle.more_body and not self.cycle.response_complete

    def _extend_deadline(self) -> None:
        self._client_deadline = time.monotonic() + PATIENCE_SECONDS

    def _check_deadline(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        is_reading = unsent and unsent != self._unsent
        if is_reading or (not unsent and self._answering()):
            self._extend_deadline()
        self._unsent = unsent
        if (left := self._client_deadline - time.monotonic()) > 0:
            self._timer = self.loop.call_later(left, self._check_deadline)
        else:
            self._drop()

    def _drop(self) -> None:
        self.connections.discard(self)
        self.transport.abort()
