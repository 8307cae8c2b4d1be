"""Times each request of a running service, none of which its reply cache has seen."""

import http.client
import json
import random
import statistics
import time
from collections.abc import Callable
from datetime import date
from typing import Any
from urllib.parse import quote, urlsplit

from benchmarks.harness import duration, heading, line, slower
from fundpick.quant.market.calendar import month_start

SAMPLES = 40
RANKED = ("equity", "cash", "multimarket")
FILTERS = "audience=general&max_days_to_redeem=35&max_minimum_investment={n}"
BESIDE_READY = {
    "`/picks`": "/picks?keep_within=0.{n}",
    "`/picks` with one filter": "/picks?min_net_assets={n}",
    "`/picks` with three filters": f"/picks?{FILTERS}",
    "`/picks` of a month not read before": "/picks?horizon=1m&as_of={day}",
    "Searching every fund by three words of a name": "/funds?group=all&q={words}",
    "An equity fund's alternatives": "/funds/{fund}/alternatives?amount={n}",
    "A cash fund's alternatives": "/funds/{cash}/alternatives?amount={n}",
}
OTHERS = [
    "/picks?held={six}",
    *(f"/picks?group={group}&{FILTERS}" for group in ("cash", "multimarket")),
    "/picks?shelf=benchmark&max_minimum_investment={n}",
    *(f"/{name}?as_of={{day}}" for name in ("portfolios", "predictions", "evidence")),
    "/events?limit={n}",
    "/funds?group=all&q=fundo&offset={at}",
    "/funds?where=sharpe_12m>0&sort=-return_12m&as_of={day}",
    *(
        f"/funds/{{fund}}{name}?{parameter}"
        for name, parameter in [
            ("/quotes", "end={day}"),
            ("/indicators", "as_of={day}"),
            ("/returns", "limit={n}"),
            ("/drawdown", "end={day}"),
            ("/predictions", "limit={n}"),
            ("/alternatives", "as_of={day}"),
        ]
    ),
    "/comparisons?funds={six}&start={five_years_ago}-01",
    "/models?limit={n}",
    "/groups",
    "/status",
    "/metrics",
    *(f"/backtests?group={group}&start={{five_years_ago}}&min_net_assets={{n}}" for group in ("equity", "cash")),
    "/backtests/naive?start={month}",
    "/backtests/custom?funds={six}&start={five_years_ago}",
]


class Client:
    """A bare HTTP client, which adds little time of its own."""

    def __init__(self, url: str, token: str) -> None:
        self.connection, self.token = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60), token

    def send(self, path: str, method: str = "GET", body: Any = None) -> tuple[float, bytes]:
        kind, content = (
            ("text/csv", body.encode()) if isinstance(body, str) else ("application/json", body and json.dumps(body))
        )
        headers, started = {"Content-Type": kind, "Authorization": f"Bearer {self.token}"}, time.perf_counter()
        self.connection.request(method, path, content, headers)
        reply = self.connection.getresponse()
        answer = reply.read()
        assert reply.status < 300, (path, answer[:300])
        return time.perf_counter() - started, answer

    def get(self, path: str) -> Any:
        return json.loads(self.send(path)[1])

    def funds(self, query: str) -> dict[str, str]:
        """Return the name of each fund that a search finds, by id."""
        return {fund["id"]: fund["name"] for fund in self.get(f"/funds?limit=5000&{query}")["items"]}


def _variations(client: Client) -> list[dict[str, Any]]:
    """Return SAMPLES sets of values for the requests' patterns. The funds have been eligible for five years."""
    latest = date.fromisoformat(client.get("/predictions?limit=1")["as_of"])
    old = set(client.funds(f"eligible=true&as_of={month_start(latest, -61)}"))
    funds, chance = [fund for fund in client.funds("eligible=true") if fund in old], random.Random(0)
    cash, names = list(client.funds("group=cash&eligible=true")), list(client.funds("group=multimarket").values())
    return [
        {
            "at": at,
            "n": 1000 + at,
            "fund": chance.choice(funds),
            "cash": chance.choice(cash),
            "words": quote(" ".join(chance.choice(names).split()[1:4])),
            "six": ",".join(chance.sample(funds, 6)),
            "day": month_start(latest, at - SAMPLES).replace(day=15),
            "month": f"{month_start(latest, at - SAMPLES - 12):%Y-%m}",
            "five_years_ago": f"{month_start(latest, -59):%Y-%m}",
            "this_month": f"{latest:%Y-%m}",
        }
        for at in range(SAMPLES)
    ]


def _in_turns(*works: Callable[[int], float]) -> list[float]:
    """Return each work's median time. They take turns, so that a busy moment slows them all alike."""
    return [
        statistics.median(times) for times in zip(*([work(at) for work in works] for at in range(SAMPLES)), strict=True)
    ]


def holdings(client: Client) -> list[dict[str, Any]]:
    """Return a purchase, within the last three years, of each fund that is eligible in a ranked group."""
    latest, chance = date.fromisoformat(client.get("/predictions?limit=1")["as_of"]), random.Random(0)
    old = {
        fund
        for group in RANKED
        for fund in client.funds(f"group={group}&eligible=true&as_of={month_start(latest, -37)}")
    }
    return [
        {"fund": fund, "name": name, "amount": 10_000, "bought": str(month_start(latest, -chance.randint(1, 36)))}
        for group in RANKED
        for fund, name in client.funds(f"group={group}&eligible=true").items()
        if fund in old
    ]


def statement(purchases: list[dict[str, Any]], by: str = "fund") -> str:
    return "fund,amount,bought\n" + "".join(f"{row[by]},{row['amount']},{row['bought']}\n" for row in purchases)


def measure_requests(client: Client) -> None:
    values, purchases = _variations(client), holdings(client)

    def getting(pattern: str) -> Callable[[int], float]:
        return lambda at: client.send(pattern.format(**values[at]))[0]

    def some(size: int, at: int) -> list[dict[str, Any]]:
        return [
            {name: row[name] for name in ("fund", "amount", "bought")}
            for row in random.Random(at).sample(purchases, size)
        ]

    def review(size: int) -> Callable[[int], float]:
        return lambda at: client.send("/reviews", "POST", {"holdings": some(size, at)})[0]

    def read(by: str) -> Callable[[int], float]:
        return lambda at: client.send("/holdings", "POST", statement(random.Random(at).sample(purchases, 200), by))[0]

    def book(at: int) -> float:
        rows = [row | {"client": f"Client {place // 10}"} for place, row in enumerate(some(1000, at))]
        return client.send("/books", "POST", {"holdings": rows})[0]

    def report(name: str, work: Callable[[int], float], samples: int = SAMPLES // 2) -> None:
        first, *rest = map(work, range(samples))
        line(name, *map(duration, (first, statistics.median(rest), max(rest))))

    heading("Uncached request", "Median", "Beside", "Its median", "Ratio")
    ready, *medians = _in_turns(getting("/health/ready"), *map(getting, BESIDE_READY.values()))
    for name, median in zip(BESIDE_READY, medians, strict=True):
        slower(name, median, "`/health/ready`", ready)
    small, large = _in_turns(review(5), review(200))
    slower("A review of 200 holdings", large, "a review of 5", small)

    heading("Uncached request", "First", "Median", "Slowest")
    shelf = {"funds": [row["fund"] for row in purchases]}
    report(f"`PUT` a shelf of {len(purchases):,} funds", lambda at: client.send("/shelves/benchmark", "PUT", shelf)[0])
    for pattern in OTHERS:
        report(f"`{pattern}`", getting(pattern))
    report("`POST /holdings`: 200 rows, by CNPJ", read("fund"), 6)
    report("`POST /holdings`: 200 rows, by name", read("name"), 6)
    report("`POST /books`: 100 clients of 10 holdings", book, 4)
    client.send("/shelves/benchmark", "DELETE")
