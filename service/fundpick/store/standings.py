"""How each fund stands for a buyer on a day: its facts and size, and what bars it from being bought."""

from collections.abc import Collection, Mapping
from datetime import date

import polars as pl
from sqlalchemy import Connection

from fundpick.quant.features.indicators import HISTORY
from fundpick.quant.market.buying import GUESSES, first_bar, has_few_shareholders, why_not_buyable
from fundpick.quant.market.calendar import shift
from fundpick.quant.market.eligibility import FACTS_USED, GRACE_DAYS, manager_key
from fundpick.quant.market.facts import FACTS, facts_on
from fundpick.quant.market.warnings import Sign, fund_warnings
from fundpick.store.facts import read_timeline
from fundpick.store.subclasses import last_filings, load_with_subclasses, series_name

type Line = tuple[str, str]  # A fund's id, and one of its subclasses or "" for the class itself.

_LINE = {"fund_id": pl.String, "subclass_id": pl.String}


def standings(connection: Connection, lines: Collection[Line] | None, day: date, *, is_now: bool) -> pl.DataFrame:
    """Return FACTS_USED, `manager_key`, `net_assets` and `bars` for these lines, or for all that filed lately.

    For a question about now, a fact counts even if it is dated after the last day with quotes.
    """
    funds = None if lines is None else list({fund for fund, _ in lines})
    rows = last_filings(connection, funds, day)
    if lines is not None:
        rows = pl.DataFrame(list(lines), _LINE, orient="row").join(rows, on=list(_LINE), how="left")
    timeline = read_timeline(connection, funds, FACTS_USED)
    rows = facts_on(
        timeline, rows.with_columns(day=date.max if is_now else day), {name: FACTS[name] for name in FACTS_USED}
    )
    stopped = pl.col("filed").is_null() | (pl.col("filed") < shift(day, -GRACE_DAYS))
    bars = why_not_buyable(stopped=stopped, too_few_shareholders=has_few_shareholders())
    return rows.select(*_LINE, *FACTS_USED, "net_assets", manager_key=manager_key(), bars=bars)


def funds_for_sale(connection: Connection, day: date, *, is_now: bool) -> list[str]:
    """Return the funds with a line that can be bought. Whoever searches for a fund is not held to our guesses."""
    lines = standings(connection, None, day, is_now=is_now)
    return lines.filter(first_bar(pl.col("bars"), GUESSES).is_null())["fund_id"].to_list()


def line_warnings(connection: Connection, statuses: Mapping[Line, str | None], day: date) -> dict[Line, list[Sign]]:
    """Return the warnings that these lines have on a day, given each one's status in the fund registry."""
    if not statuses:
        return {}
    market = load_with_subclasses(connection, {fund for fund, _ in statuses}, shift(day, -HISTORY), day)
    signs = fund_warnings(market, market.row(day), {series_name(*line): status for line, status in statuses.items()})
    return {line: signs.get(series_name(*line), []) for line in statuses}
