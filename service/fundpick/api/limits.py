"""How large a request body may be, and how many requests are computed at once."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack

from fastapi import Request

from fundpick.answers.books.queries import MAX_BOOK_ROWS
from fundpick.errors import Busy

# Limits in bytes. A route that needs more than the default passes its own as `max_body_size` to its decorator.
MAX_BODY_BYTES = 4096
MAX_REVIEW_BYTES = 2**22  # This holds 2,000 rows as `/holdings` gives them, with candidates for each.
MAX_BOOK_BYTES = 2**25
MAX_JSON_VALUES = 50 * MAX_BOOK_ROWS
MAX_SHELF_BYTES = 2**20 + MAX_BODY_BYTES  # This holds a file of 1 MB, with room for its wrapping.

HEAVY_AT_ONCE = 2
AT_ONCE_PER_ROUTE = 4
MAX_REQUESTS_AT_ONCE = 16  # The database pool has more connections, so it never runs out.
QUEUE_SECONDS = 60


class ConcurrencyLimits:
    """Queues that keep heavy requests, or a burst on one route, from taking every thread and database connection."""

    def __init__(self) -> None:
        self.heavy, self.exports = asyncio.Semaphore(HEAVY_AT_ONCE), asyncio.Semaphore(HEAVY_AT_ONCE)
        self.by_route: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(AT_ONCE_PER_ROUTE))
        self.overall = asyncio.Semaphore(MAX_REQUESTS_AT_ONCE)

    def dependency(self, *, heavy: bool) -> Callable[[Request], AsyncIterator[None]]:
        """Return a dependency that makes a request wait for its turn."""

        async def concurrency_limit(request: Request) -> AsyncIterator[None]:
            if heavy:
                own = self.heavy
            elif request.query_params.get("format") == "csv":
                own = self.exports
            else:
                own = self.by_route[request.scope["route"].name]
            async with AsyncExitStack() as held:
                try:
                    async with asyncio.timeout(QUEUE_SECONDS):
                        await held.enter_async_context(own)
                        await held.enter_async_context(self.overall)
                except TimeoutError:
                    raise Busy.of("service_busy") from None
                yield

        return concurrency_limit
