"""Finds the fund of each entry, by its CNPJ or else by its name and its quota."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from fundpick.answers.funds.names import Candidate, candidates, name_index
from fundpick.quant.market.calendar import month_start
from fundpick.quant.names.index import Match
from fundpick.sources.statements.entries import Entry
from fundpick.sources.statements.words import REDUCTIONS, has_legal_form, other_asset
from fundpick.store.funds import fund_rows
from fundpick.store.quotes import read_quotes, stored_months

QUOTED_CANDIDATES = 10  # The quotas of this many funds are compared with a row's.
SAME_QUOTA = 2e-5  # A quota worked out from rounded units and reais is at least this near the filed one.
OTHER_QUOTA = 0.05
MAX_QUOTA_LAG = timedelta(6)


@dataclass(frozen=True)
class _Price:
    """A quota that a row shows, and the days on which the fund may have filed it."""

    quota: float
    first: date
    last: date
    is_certain: bool  # A cost over units is not, since come-cotas may have taken some of the units.


def names_to_match(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    named = defaultdict(list)
    for entry in entries:
        # "Tesouro Selic" is a bond, however many funds are named after it.
        is_other = entry.asset and not has_legal_form(entry.text)
        if entry.text and not (entry.fund or entry.left_out or is_other):
            named[entry.text].append(entry)
    return named


def find_funds(connection: Connection, entries: Sequence[Entry]) -> dict[str, list[Candidate]]:
    """Give each entry its `fund`, or the reason why it is `left_out`. Return the candidates for each unsure name."""
    named = names_to_match(entries)
    matches = dict(zip(named, name_index(connection).match(list(named)), strict=True)) if named else {}
    lines = _settled_by_quotas(connection, named, matches)
    for name, (fund, subclass) in lines.items():
        for entry in named[name]:
            entry.fund, entry.subclass = fund, entry.subclass or subclass or None
    _settle_redemptions(entries, named, matches)
    unsure = candidates(connection, {name: match for name, match in matches.items() if name not in lines})
    known = fund_rows(connection, {entry.fund for entry in entries if entry.fund})
    for entry in entries:
        facts = known.get(entry.fund or "")
        if entry.left_out or (facts and facts["group"]):
            continue
        if facts and facts["fund_class"]:
            entry.asset = other_asset(facts["fund_class"]) or other_asset(facts["name"] or "") or entry.asset
        if entry.asset:  # The rest of such a row need not be readable, since it is not reviewed.
            entry.left_out, entry.fault = entry.asset, None
        elif not entry.fund:
            entry.left_out = "several_funds" if unsure.get(entry.text) else "unknown_fund" if entry.text else "no_fund"
            if entry.fault and entry.fault.code == "no_day":  # It may be no fund, and then it needs no day.
                entry.fault = None
    return unsure


def _settle_redemptions(
    entries: Sequence[Entry], named: Mapping[str, list[Entry]], matches: Mapping[str, Match]
) -> None:
    """Only a fund that is held can be redeemed, so the client's other rows settle a name that is cut short."""
    held = defaultdict(set)
    unsure: set[tuple[str | None, str | None, str]] = set()
    for entry in entries:
        if entry.kind not in REDUCTIONS and entry.fund:
            held[entry.client, entry.account].add((entry.fund, entry.subclass))
        elif entry.kind not in REDUCTIONS and entry.text in matches:
            unsure.update((entry.client, entry.account, fund) for fund in matches[entry.text].candidates)
    for name, rows in named.items():
        for entry in rows:
            if entry.kind not in REDUCTIONS or entry.fund:
                continue
            funds = matches[name].candidates
            fitting = [line for line in held[entry.client, entry.account] if line[0] in funds]
            if len(fitting) == 1 and not any((entry.client, entry.account, fund) in unsure for fund in funds):
                [(entry.fund, entry.subclass)] = fitting


def _settled_by_quotas(
    connection: Connection, named: Mapping[str, list[Entry]], matches: Mapping[str, Match]
) -> dict[str, tuple[str, str]]:
    """Return the fund and subclass of each name that is sure. A quota can settle a name, or cast doubt on it."""
    lines = {name: (match.fund, "") for name, match in matches.items() if match.fund}
    newest = max(stored_months(connection), default=None) if named else None
    prices = {name: price for name in named if newest and (price := _best_price(named[name], newest))}
    by_months = defaultdict(list)
    for name, price in prices.items():
        by_months[month_start(price.first), month_start(price.last)].append(name)
    for months, names in by_months.items():
        funds = {fund for name in names for fund in matches[name].candidates[:QUOTED_CANDIDATES]}
        quotes = read_quotes(connection, sorted(funds), *months, amounts=["quota"])
        for name in names:
            price, match = prices[name], matches[name]
            near = quotes.filter(
                pl.col("fund_id").is_in(match.candidates[:QUOTED_CANDIDATES]),
                pl.col("day").is_between(price.first, price.last),
                pl.col("quota") > 0,
            )
            gaps = near.group_by("fund_id", "subclass_id").agg((pl.col("quota") / price.quota - 1).abs().min())
            same = [(fund, subclass) for fund, subclass, gap in gaps.rows() if gap <= SAME_QUOTA]
            own = [gap for fund, _, gap in gaps.rows() if fund == match.fund]
            if len(same) == 1:
                lines[name] = same[0]
            elif price.is_certain and own and min(own) > OTHER_QUOTA:
                del lines[name]
    return lines


def _best_price(entries: Sequence[Entry], newest_month: date) -> _Price | None:
    prices = []
    for entry in entries:
        if quota := entry.price or (entry.value and entry.units and entry.value / entry.units):
            day = entry.valued_on
            days = (day - MAX_QUOTA_LAG, day) if day else (newest_month - MAX_QUOTA_LAG, newest_month + timedelta(30))
            prices.append(_Price(quota, *days, is_certain=bool(day)))
        elif entry.bought and (quota := entry.quota or (entry.amount and entry.units and entry.amount / entry.units)):
            prices.append(_Price(quota, entry.bought, entry.bought + MAX_QUOTA_LAG, is_certain=bool(entry.quota)))
    return max((price for price in prices if price.quota > 0), key=lambda price: price.is_certain, default=None)
