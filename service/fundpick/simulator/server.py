"""Serves a written market on loopback, behaving as CVM, BCB and B3 do."""

import base64
import json
import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime
from enum import Enum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit
from zipfile import ZipFile

import polars as pl
from dateutil.relativedelta import relativedelta

from fundpick.simulator.files import add_member


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = b"<html><body>Error</body></html>"
    content_type: str = "text/html"
    etag: str | None = None


class Fault(Enum):
    CUT = "the connection closes halfway through the body"
    HANG = "no answer ever comes"


class StandIn(ThreadingHTTPServer):
    """Stands in for the three sources. It hides what is dated after `until`, which may be set at any time.

    `requests` logs each request's path and status. A user agent in `refused_agents` is answered with 403.
    """

    def __init__(self, folder: Path, until: date | None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.until = folder.resolve(), until
        self.urls = {f"{name}_url": f"http://127.0.0.1:{self.server_port}/{name}" for name in ("cvm", "bcb", "b3")}
        self.requests: list[tuple[str, int]] = []
        self.refused_agents: set[str] = set()
        self.faults: dict[str, tuple[Reply | Fault, float]] = {}
        self.closing, self._lock = threading.Event(), threading.Lock()

    def fail(self, part_of_path: str, fault: Reply | Fault, times: float = math.inf) -> None:
        """Spoil the next requests whose path contains the text. `faults.clear()` ends it."""
        self.faults[part_of_path] = fault, times

    def take_fault(self, path: str) -> Reply | Fault | None:
        with self._lock:
            for part, (fault, times) in self.faults.items():
                if part in path and times > 0:
                    self.faults[part] = fault, times - 1
                    return fault
        return None

    def answer(self, target: str, known_etag: str | None) -> Reply:
        url, until = urlsplit(target), self.until or date.max
        path = unquote(url.path)
        if series := re.fullmatch(r"/bcb/dados/serie/bcdata\.sgs\.(11|12)/dados", path):
            return _bcb(self._series("selic" if series[1] == "11" else "cdi", until), dict(parse_qsl(url.query)))
        if question := re.fullmatch(r"/b3/indexStatisticsProxy/IndexCall/GetPortfolioDay/(.+)", path):
            return _b3(self._series("ibovespa", until), json.loads(base64.b64decode(question[1])))
        file = (self.folder / path.lstrip("/")).resolve()
        return _cvm(file, until, known_etag) if file.is_relative_to(self.folder / "cvm") else Reply(404)

    def _series(self, name: str, until: date) -> dict[date, float]:
        rows = pl.read_csv(self.folder / "series" / f"{name}.csv", schema={"date": pl.Date, "value": pl.Float64})
        return dict(rows.filter(pl.col("date") <= until).iter_rows())


@contextmanager
def stand_in(folder: Path, until: date | None = None) -> Iterator[StandIn]:
    with StandIn(folder, until) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_GET(self) -> None:
        fault = self.server.take_fault(self.path)
        if self.headers["User-Agent"] in self.server.refused_agents:
            fault = Reply(403)
        if fault is Fault.HANG:
            self.server.closing.wait()
            return
        known_etag = None if fault else self.headers["If-None-Match"]
        reply = fault if isinstance(fault, Reply) else self.server.answer(self.path, known_etag)
        self.server.requests.append((self.path, reply.status))
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.body)))
        if reply.etag:
            self.send_header("ETag", reply.etag)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(reply.body[: len(reply.body) // 2] if fault is Fault.CUT else reply.body)

    def log_message(self, format: str, *args: Any) -> None:
        """Print nothing, since the server's `requests` is the log."""


def _cvm(file: Path, until: date, known_etag: str | None) -> Reply:
    period = "".join(re.findall(r"^inf_diario_fi_(\d+)\.zip$", file.name))
    now = f"{until:%Y%m}"[: len(period)]
    if not file.is_file() or period > now:
        return Reply(404)
    unfinished = bool(period) and period == now
    etag = f'"{file.stat().st_mtime_ns:x}-{file.stat().st_size:x}-{until if unfinished else ""}"'
    if etag == known_etag:
        return Reply(304, b"", etag=etag)
    return Reply(200, _as_it_stood(file, until) if unfinished else file.read_bytes(), "application/octet-stream", etag)


def _as_it_stood(file: Path, until: date) -> bytes:
    with ZipFile(file) as whole, ZipFile(body := BytesIO(), "w") as cut:
        for name in whole.namelist():
            rows = pl.read_csv(whole.read(name), separator=";", infer_schema=False)
            if (rows := rows.filter(pl.col("DT_COMPTC") <= str(until))).height:
                add_member(cut, name, rows.write_csv(separator=";", line_terminator="\r\n").encode())
    return body.getvalue()


def _json(status: int, content: object) -> Reply:
    return Reply(status, json.dumps(content).encode(), "application/json")


def _bcb(rates: dict[date, float], query: dict[str, str]) -> Reply:
    def refusal(status: int, detail: str) -> Reply:
        return _json(status, {"erro": {"statusCode": status, "detail": f"SGSNegocioException: {detail}"}})

    try:
        first, last = (
            datetime.strptime(f"{query.get(key, default)} Z", "%d/%m/%Y %z").date()
            for key, default in [("dataInicial", "01/01/1900"), ("dataFinal", f"{max(rates or [date.max]):%d/%m/%Y}")]
        )
    except ValueError:
        return refusal(400, "Invalid initial date")
    if last > first + relativedelta(years=10):
        return _json(406, {"error": "A janela de consulta é de no máximo 10 anos"})
    rows = [{"data": f"{day:%d/%m/%Y}", "valor": f"{rate:.6f}"} for day, rate in rates.items() if first <= day <= last]
    return _json(200, rows) if rows else refusal(404, "Value(s) not found")


def _b3(closes: dict[date, float], question: dict[str, str]) -> Reply:
    grid: list[dict[str, object]] = [
        {"day": day, **{f"rateValue{month}": None for month in range(1, 13)}} for day in range(32)
    ]
    of_year = {day: f"{close:,.2f}" for day, close in closes.items() if day.year == int(question["year"])}
    for day, text in of_year.items():
        swapped = text.translate(str.maketrans(".,", ",."))
        grid[day.day][f"rateValue{day.month}"] = swapped if question["language"] == "pt-br" else text
    parts = [grid[0], grid[0], grid[1:]] if of_year else [None] * 3
    return _json(200, dict(zip(["min", "max", "results"], parts, strict=True)))
