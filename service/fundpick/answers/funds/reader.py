"""Search, the screener, and a fund's facts."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection, RowMapping

from fundpick.answers.funds.filters import criteria, is_about_buying
from fundpick.answers.funds.groups import benchmark_of, shares_of_cdi, why_not_ranked
from fundpick.answers.funds.names import name_index
from fundpick.answers.funds.queries import BOUND, FundsQuery
from fundpick.answers.funds.schemas import Fund, Funds, ListedFund
from fundpick.answers.queries import unmasked
from fundpick.errors import InvalidInput, NotFound
from fundpick.quant.features.indicators import HISTORY
from fundpick.quant.market.calendar import business_days, shift
from fundpick.quant.market.facts import DATED, facts_on
from fundpick.quant.market.series import Floats
from fundpick.quant.recipes.recipe import recipes_for
from fundpick.quant.vocabulary import DEFAULT_GROUP, INDICATORS, Group
from fundpick.store.benchmarks import values_on
from fundpick.store.facts import read_timeline
from fundpick.store.funds import fund_rows
from fundpick.store.market import cleaned_quotes
from fundpick.store.quotes import last_filed_day
from fundpick.store.screening import Search, Snapshot, screen
from fundpick.store.standings import funds_for_sale
from fundpick.store.universes import universe_as_of

_WHOLE_CNPJ = re.compile(r"\b(?:\w{2}\.\w{3}\.\w{3}/\w{4}-\d\d|\d{14})\b", re.ASCII)
_CNPJ_LABEL = re.compile(r"^\s*cnpj\b\W*", re.IGNORECASE)
_OF_SUBCLASS = ("audience", "exclusive", "closed_end")


def read_funds(connection: Connection, ids: Sequence[str]) -> dict[str, RowMapping]:
    """Return today's facts about these funds, by id. An unknown fund is an error."""
    found = fund_rows(connection, ids)
    if unknown := [fund for fund in ids if fund not in found]:
        raise NotFound.of("fund.unknown", funds=", ".join(unknown))
    return found


def refuse_repeats(ids: Sequence[str]) -> None:
    if repeated := sorted({fund for fund in ids if ids.count(fund) > 1}):
        raise InvalidInput.of("fund.repeated", funds=", ".join(repeated))


def search(connection: Connection, query: FundsQuery) -> Funds:
    group = None if query.group == "all" else query.group
    if group and not recipes_for(group) and (query.where or query.eligible or query.sort.lstrip("-") in INDICATORS):
        raise NotFound.of("fund.not_screened", group=group)
    # A group that has no stored day is seen on the default group's.
    ranked = (each for each in Group if recipes_for(each))
    stored = {each: found for each in ranked if (found := universe_as_of(connection, query.as_of, each))}
    shown = stored.get(group or DEFAULT_GROUP) or next(iter(stored.values()), None)
    if query.as_of and not shown:
        raise NotFound.of("fund.no_stored_day", day=query.as_of)
    day = shown.day if shown else last_filed_day(connection) or date(2000, 1, 1)
    when = Snapshot(day, [universe.id for each, universe in stored.items() if group in (None, each)])

    bounds = [(name, sign, float(number)) for text in query.where for name, sign, number in re.findall(BOUND, text)]
    among = funds_for_sale(connection, day, group, is_now=not query.as_of) if is_about_buying(query) else None
    named, cnpj = _named_and_cnpj(connection, query.q or "")
    wanted = Search(named, cnpj, query.eligible, bounds, query.sort, among, group, day if query.as_of else None)
    total, rows = screen(connection, criteria(connection, query), wanted, when, query.limit, query.offset)
    used = {row["universe_id"] for row in rows}
    cdi = {universe.id: _cdi_until(connection, universe.day) for universe in stored.values() if universe.id in used}
    items = [_listed_fund(row, cdi.get(row["universe_id"])) for row in rows]
    return Funds(as_of=day if shown else None, total=total, items=items)


def _cdi_until(connection: Connection, day: date) -> Floats:
    """Return the daily rates of two years. A scored day is never stored while one of them is missing."""
    return np.array(values_on(connection, "cdi", business_days(shift(day, -HISTORY), day).tolist())) / 100


def _listed_fund(row: RowMapping, cdi: Floats | None) -> ListedFund:
    """Only an eligible fund has indicators, and with them the CDI of their day."""
    facts = {**row}
    if cdi is None:
        return ListedFund.of(facts | {"terms": row, "indicators": None, "share_of_cdi": None})
    return ListedFund.of(facts | {"terms": row, "indicators": row, "share_of_cdi": shares_of_cdi(facts, cdi)})


def _named_and_cnpj(connection: Connection, text: str) -> tuple[list[str] | None, str | None]:
    """Return the funds that a text names, and the part of a CNPJ that it may be.

    A whole CNPJ identifies the fund, whatever was pasted along with it.
    """
    if not text.strip():
        return None, None
    if whole := _WHOLE_CNPJ.search(text):
        return [], unmasked(whole[0])
    part = unmasked(_CNPJ_LABEL.sub("", text))
    return name_index(connection).search(text), part if re.fullmatch(r"(?=.*\d)[0-9A-Z]{3,14}", part) else None


def fund(connection: Connection, fund_id: str) -> Fund:
    facts: dict[str, Any] = dict(read_funds(connection, [fund_id])[fund_id])
    timeline = read_timeline(connection, [fund_id])
    quotes = cleaned_quotes(connection, fund_id).filter("valid").sort("day")
    last = quotes.row(-1, named=True) if quotes.height else dict.fromkeys(quotes.columns)
    if last["subclass_id"]:
        followed = quotes.tail(1).with_columns(day=date.max)
        own = facts_on(timeline, followed, {name: DATED[name] for name in _OF_SUBCLASS})
        facts |= own.select(_OF_SUBCLASS).row(0, named=True)
    history = timeline.with_columns(pl.col("subclass_id").replace("", None)).sort(
        "since", "attribute", descending=[True, False]
    )
    return Fund.of(
        facts
        | {name: last[name] for name in ("subclass_id", "quota", "net_assets", "shareholders")}
        | {"first_quote": quotes["day"].min(), "last_quote": last["day"], "terms": facts}
        | {"benchmark": benchmark_of(facts["group"]), "why_not_ranked": why_not_ranked(facts["group"])}
        | {"history": history.to_dicts()}
    )
