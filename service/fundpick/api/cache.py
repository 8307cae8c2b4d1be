"""Replies kept in memory until the database changes, with ETags and gzip."""

import asyncio
import gzip
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from cachetools import LRUCache
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fundpick.store.database import Database

MAX_CACHE_BYTES = 64 * 2**20
_ENTRY_OVERHEAD_BYTES = 1000
_MIN_GZIP_BYTES = 1000
_Headers = list[tuple[bytes, bytes]]


@dataclass(frozen=True)
class _Reply:
    status: int
    headers: _Headers
    body: bytes
    zipped: bytes | None
    etag: bytes | None  # Only a reply that may be reused has one.
    route: object

    @property
    def size(self) -> int:
        return len(self.body) + len(self.zipped or b"") + _ENTRY_OVERHEAD_BYTES


class ReplyCache:
    """Replies that are dropped when Postgres announces a change. While it cannot listen, it keeps none."""

    def __init__(self) -> None:
        self.replies: LRUCache[bytes, _Reply] = LRUCache(MAX_CACHE_BYTES, getsizeof=lambda reply: reply.size)
        self.underway: dict[bytes, asyncio.Event] = {}
        self.generation = 0
        self.listening = False

    def clear(self) -> None:
        self.generation += 1
        self.replies.clear()

    async def listen(self, database: Database) -> None:
        while True:
            async for _ in database.changes():
                self.clear()
                self.listening = True
            self.listening = False
            self.clear()
            await asyncio.sleep(1)


class CacheMiddleware:
    """Serves GETs from the cache. Credentials are part of the key, so a reply is reused only for the same caller."""

    def __init__(self, app: ASGIApp, cache: ReplyCache, today: Callable[[], date]) -> None:
        self.app, self.cache, self.today = app, cache, today

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "GET":
            await self.app(scope, receive, send)
            return
        asked = dict(scope["headers"])
        parts = scope["path"], scope["query_string"], asked.get(b"x-api-key"), asked.get(b"authorization"), self.today()
        key = hashlib.sha256(repr(parts).encode()).digest()  # Its size is fixed, however long the request is.
        reply = self.cache.replies.get(key) or await self._compute_once(key, scope, receive)
        scope["route"] = reply.route
        status, headers, body = reply.status, reply.headers, reply.body
        if reply.etag and reply.etag in asked.get(b"if-none-match", b""):
            status, body = 304, b""
        elif reply.zipped and b"gzip" in asked.get(b"accept-encoding", b""):
            headers, body = [*headers, (b"content-encoding", b"gzip")], reply.zipped
        length = [] if status == 304 else [(b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": headers + length})
        await send({"type": "http.response.body", "body": body})

    async def _compute_once(self, key: bytes, scope: Scope, receive: Receive) -> _Reply:
        """Equal requests that arrive together, as they do after a promotion, wait for the first of them."""
        cache = self.cache
        if first := cache.underway.get(key):
            await first.wait()
            if reply := cache.replies.get(key):
                return reply
        done = cache.underway[key] = asyncio.Event()
        generation = cache.generation
        try:
            reply = await self._compute(scope, receive)
            if reply.etag and cache.listening and generation == cache.generation and reply.size < MAX_CACHE_BYTES / 8:
                cache.replies[key] = reply
            return reply
        finally:
            cache.underway.pop(key, None)
            done.set()

    async def _compute(self, scope: Scope, receive: Receive) -> _Reply:
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        await self.app(scope, receive, keep)
        status, body = messages[0]["status"], b"".join(message.get("body", b"") for message in messages[1:])
        headers = [(name, value) for name, value in messages[0]["headers"] if name != b"content-length"]
        etag = None
        if scope.get("never_cached"):
            headers.append((b"cache-control", b"no-store"))
        elif status == 200:
            etag = b'"%s"' % hashlib.sha256(body).hexdigest()[:24].encode()
            headers = [header for header in headers if header[0] != b"etag"]
            headers += [(b"etag", b"W/" + etag), (b"cache-control", b"private, no-cache")]
        zipped = await asyncio.to_thread(gzip.compress, body, 1) if len(body) >= _MIN_GZIP_BYTES else None
        return _Reply(status, [*headers, (b"vary", b"Accept-Encoding")], body, zipped, etag, scope.get("route"))
