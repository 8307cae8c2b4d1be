"""Times each request of a running service, none of which its reply cache has seen.

It loads a shelf named `benchmark` and removes it afterwards, so FUNDPICK_ADMIN_TOKEN must be the service's.
"""

import argparse
import http.client
import json
import os
import random
import statistics
import time
from collections.abc import Callable
from datetime import date
from typing import Any
from urllib.parse import urlsplit

from benchmarks.harness import duration, heading, line
from fundpick.quant.market.calendar import month_start

SAMPLES = 40
FILTERS = "audience=general&max_days_to_redeem=35&max_minimum_investment={n}"
BACKTEST = "/backtests?start={five_years_ago}&end={this_month}&min_net_assets={n}"
PICKS = {
    "with no filter": "/picks?keep_within=0.{n}",
    "with one filter": "/picks?min_net_assets={n}",
    "with three filters": f"/picks?{FILTERS}",
    "of a past month that it has not read yet": "/picks?horizon=1m&as_of={day}",
}
OTHERS = [
    "/picks?held={six}",
    "/picks?shelf=benchmark&max_minimum_investment={n}",
    *(f"/{name}?as_of={{day}}" for name in ("portfolios", "predictions", "evidence")),
    "/events?limit={n}",
    "/funds?q=acoes&offset={at}",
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
    "/status",
    "/metrics",
    BACKTEST,
    "/backtests/naive?start={month}",
    "/backtests/custom?funds={six}&start={five_years_ago}",
]


class Client:
    """A bare HTTP client, which adds little time of its own."""

    def __init__(self, url: str, token: str = "") -> None:
        self.connection, self.token = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60), token

    def send(self, path: str, method: str = "GET", body: Any = None) -> tuple[float, bytes]:
        headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {self.token}"} if self.token else {}
        )
        content, started = body and json.dumps(body), time.perf_counter()
        self.connection.request(method, path, content, headers)
        reply = self.connection.getresponse()
        answer = reply.read()
        assert reply.status < 300, (path, answer[:300])
        return time.perf_counter() - started, answer

    def get(self, path: str) -> Any:
        return json.loads(self.send(path)[1])

    def funds(self, query: str) -> list[str]:
        return [fund["id"] for fund in self.get(f"/funds?limit=5000&{query}")["items"]]


def _variations(client: Client) -> list[dict[str, Any]]:
    """Return SAMPLES sets of values for the requests' patterns. The funds have been eligible for five years."""
    latest = date.fromisoformat(client.get("/predictions?limit=1")["as_of"])
    old = set(client.funds(f"eligible=true&as_of={month_start(latest, -61)}"))
    funds, chance = [fund for fund in client.funds("eligible=true") if fund in old], random.Random(0)
    return [
        {
            "at": at,
            "n": 1000 + at,
            "fund": chance.choice(funds),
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


def measure_requests(client: Client, released: Client | None = None) -> None:
    values, everyone = _variations(client), client.funds("")

    def getting(pattern: str, through: Client = client) -> Callable[[int], float]:
        return lambda at: through.send(pattern.format(**values[at]))[0]

    def report(name: str, work: Callable[[int], float]) -> None:
        first, *rest = map(work, range(SAMPLES))
        line(name, *map(duration, (first, statistics.median(rest), statistics.quantiles(rest, n=20)[-1])))

    def review(size: int, at: int) -> float:
        chosen = random.Random(at).choices(everyone, k=size)
        holdings = [{"fund": fund, "amount": 10_000, "bought": str(values[at]["day"])} for fund in chosen]
        return client.send("/reviews", "POST", {"holdings": holdings})[0]

    heading("Uncached request", "Median", "Beside", "Its median", "Ratio")
    ready, *medians = _in_turns(getting("/health/ready"), *map(getting, PICKS.values()))
    for name, median in zip(PICKS, medians, strict=True):
        times = f"{median * 1000:.1f} ms", "`/health/ready`", f"{ready * 1000:.1f} ms"
        line(f"`/picks` {name}", *times, f"{median / ready:.1f} times as long")
    if released:
        pattern = BACKTEST + "0"  # The digit keeps these requests apart from the ones below.
        ours, theirs = _in_turns(getting(pattern), getting(pattern, released))
        line(
            "A five-year backtest",
            duration(ours),
            "the other release",
            duration(theirs),
            f"{theirs / ours:.1f} times faster",
        )

    heading("Uncached request", "First", "Median", "95th percentile")
    shelf = {"funds": everyone}
    report(f"`PUT` a shelf of {len(everyone):,} funds", lambda at: client.send("/shelves/benchmark", "PUT", shelf)[0])
    for pattern in OTHERS:
        report(f"`{pattern}`", getting(pattern))
    for size in (5, 200):
        report(f"A review of {size} holdings", lambda at, size=size: review(size, at))
    client.send("/shelves/benchmark", "DELETE")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="the address of a service that has just been started")
    parser.add_argument("--released", help="the address of another release on the same market, to compare backtests")
    options = parser.parse_args()
    measure_requests(
        Client(options.url, os.environ["FUNDPICK_ADMIN_TOKEN"]), options.released and Client(options.released)
    )
