"""Asks a source politely, retries what may pass, and gives up on a source that is down."""

import io
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import httpx
import stamina

from fundpick.errors import InvalidInput, RefusedFile, SourceFailure, SourceUnreachable
from fundpick.settings import Settings
from fundpick.sources.limits import check_size

ATTEMPTS = 4
PATIENCE = 3  # After this many unanswered files in a row, the source counts as down.
CONNECT_SECONDS = 10
PEEK_BYTES = 1024

_tls_context = cache(httpx.create_ssl_context)  # Reading the certificates takes longer than a conditional request.


@dataclass(frozen=True)
class SourceReply:
    status: int  # This is 200, 304 or 404. Any other status is a failure.
    body: bytes
    etag: str | None = None
    last_modified: str | None = None


class _Fault(Exception):
    """One attempt failed. The message leaves out the address, which may contain a password."""

    def __init__(
        self, cause: str, kind: type[SourceFailure] = SourceFailure, *, answered: bool = False, reached: bool = True
    ) -> None:
        super().__init__(cause)
        self.kind, self.answered, self.reached = kind, answered, reached


class SourceClient:
    """A client for one source's base address, which lasts for one run."""

    def __init__(self, label: str, url: str, settings: Settings) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            raise InvalidInput(f"FUNDPICK_{label}_URL is not a valid address") from None
        loopback = address.host in ("localhost", "::1") or address.host.startswith("127.")
        self.label = label
        self.interval = float(not loopback) if settings.request_interval is None else settings.request_interval
        self.timeout = settings.request_timeout
        self.client = httpx.Client(
            base_url=address.copy_with(userinfo=b""),
            auth=(address.username, address.password) if address.userinfo else None,
            headers={"User-Agent": settings.user_agent},
            timeout=httpx.Timeout(self.timeout, connect=min(self.timeout, CONNECT_SECONDS)),
            follow_redirects=True,
            trust_env=not loopback,
            verify=_tls_context(trust_env=not loopback),
        )
        self.down: _Fault | None = None  # This is the cause, once the source has been given up on.
        self._next_request, self._has_answered = 0.0, False
        self._failed = self._unanswered = 0  # These count files in a row.

    def close(self) -> None:
        self.client.close()

    def get(
        self,
        name: str,
        path: str,
        check: Callable[[SourceReply], object],
        headers: Mapping[str, str] | None = None,
        *,
        peek: bool = False,
    ) -> SourceReply:
        """Fetch a path, with retries. `check` raises RefusedFile for a reply that is worth asking for again.

        With `peek`, only the first bytes of the body are read.
        """
        if self.down:
            raise self.down.kind(f"{name}: {self.down}")
        retries = stamina.retry_context(
            on=_Fault,
            attempts=ATTEMPTS if self._failed < PATIENCE else 1,
            timeout=1.5 * self.timeout + 15 * self.interval,
            wait_initial=2 * self.interval + 0.01,
            wait_jitter=self.interval,
            wait_max=30,
        )
        try:
            for attempt in retries:
                with attempt:
                    reply = self._attempt(name, path, check, headers, peek)
        except _Fault as fault:
            self._failed += 1
            self._unanswered = 0 if fault.answered else self._unanswered + 1
            if not fault.reached or self._unanswered >= PATIENCE:
                self.down = fault
            raise fault.kind(f"{name}: {fault}") from None
        self._failed = self._unanswered = 0
        return reply

    def _attempt(
        self,
        name: str,
        path: str,
        check: Callable[[SourceReply], object],
        headers: Mapping[str, str] | None,
        peek: bool,
    ) -> SourceReply:
        time.sleep(max(0, self._next_request - time.monotonic()))
        self._next_request = time.monotonic() + self.interval
        response = None
        try:
            with self.client.stream("GET", path, headers=headers) as response:
                self._has_answered = True
                if response.status_code not in (200, 404) and not (headers and response.status_code == 304):
                    cause = f"{self.label} answered {response.status_code} {response.reason_phrase}"
                    if response.status_code == 403:
                        cause += ". If that lasts, try another FUNDPICK_USER_AGENT, or load the file from a copy"
                    raise _Fault(cause)
                body = next(response.iter_bytes(PEEK_BYTES), b"") if peek else self._body(name, response)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            cause = re.sub(r"^\[Errno -?\d+\] ", "", str(error))
            raise _Fault(f"{self.label} could not be reached ({cause})", SourceUnreachable, reached=False) from None
        except httpx.TimeoutException:
            cause = f"{self.label} did not answer within {self.timeout:g} s"
            raise _Fault(cause, SourceUnreachable, reached=self._has_answered) from None
        except httpx.HTTPError as error:
            cause = f"the reply from {self.label} was cut short ({type(error).__name__})"
            raise _Fault(cause, answered=response is not None) from None
        reply = SourceReply(
            response.status_code, body, response.headers.get("ETag"), response.headers.get("Last-Modified")
        )
        try:
            check(reply)
        except RefusedFile as error:
            raise _Fault(str(error).removeprefix(f"{name}: "), answered=True) from None
        return reply

    def _body(self, name: str, response: httpx.Response) -> bytes:
        check_size(name, int(response.headers.get("Content-Length", 0)))
        deadline = time.monotonic() + 30 * self.timeout  # A trickle never trips the time-out between reads.
        body = io.BytesIO()
        for chunk in response.iter_bytes():
            body.write(chunk)
            check_size(name, body.tell())
            if time.monotonic() > deadline:
                raise _Fault(f"{self.label} is sending it too slowly")
        return body.getvalue()
