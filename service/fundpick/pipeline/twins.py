"""Finds the twins and cheaper funds of every fund and subclass on each month-end, one group at a time."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import batched, compress
from typing import NamedTuple

import polars as pl
from sqlalchemy import Connection

from fundpick.pipeline.ingest.holes import holes
from fundpick.pipeline.predict import OPEN_DAYS
from fundpick.pipeline.run import Run
from fundpick.quant.evaluation.twin_record import judge_twins
from fundpick.quant.features.cheaper_cash import CashYear, cash_years, cheaper_cash, cheapest_first, why_less_liquid
from fundpick.quant.features.twins import PAIRS, YEAR, cheaper_pairs, comparable_funds, twins
from fundpick.quant.groups import PEER_GROUPS, PeerGroup
from fundpick.quant.market.buying import Buyer, bars_for_everyone, has_few_shareholders, why_not_buyable
from fundpick.quant.market.calendar import month_end, month_ends, month_start, shift
from fundpick.quant.market.eligibility import FACTS_USED, last_quoted_rows, quote_conditions
from fundpick.quant.market.facts import FACTS, facts_on
from fundpick.quant.market.membership import with_groups
from fundpick.quant.market.series import Market
from fundpick.quant.portfolio.terms import Terms, on_or_after
from fundpick.quant.recipes.recipe import recipes_for
from fundpick.quant.vocabulary import Group
from fundpick.store import twins as store
from fundpick.store.facts import read_timeline
from fundpick.store.funds import fund_rows
from fundpick.store.groups import read_group_changes
from fundpick.store.quotes import stored_months
from fundpick.store.standings import Facts, latest_day
from fundpick.store.subclasses import fund_of, funds_filing, load_with_subclasses
from fundpick.store.versions import min_shareholders_in_force

# A long past is filled in by parts, each of which also loads the year before it. This many take about 450 MB.
FUND_MONTHS_AT_A_TIME = 500_000
MONTHS_AT_ONCE = 2  # Each is measured in a thread of its own, while the one before is stored.
YEAR_BEFORE = 13
RECENT_MONTHS = 4  # The newest version answers for at most this many month-ends.

type CheaperSeries = Iterable[tuple[str, float]]  # Each comes with its saving, the largest first.


def update_twins(run: Run, first: date, latest: date, group: Group, *, only_recent: bool = False) -> None:
    """Measure a group's month-ends, from `first` to `latest`, that are due.

    A month-end is measured when it is new, and again while its late filings come in. After that it stays as it was
    known, except that the newest one takes in any fund whose quotes are added later.
    """
    if not (months := month_ends(shift(first, YEAR), latest)[-RECENT_MONTHS if only_recent else 0 :]):
        return
    with run.database.reading() as connection:
        stored, newest = store.measured_months(connection, group), _basis(connection, months[-1], latest)
        funds = len(funds_filing(connection, latest, latest, group))
    due = [day for day in months[:-1] if day not in stored or not stored[day].settled]
    if stored.get(months[-1]) != newest:
        due.append(months[-1])
    # A month-end is judged while the one a year later is measured, which may have been done first.
    due = [day for day in months if day in due or month_end(day, -12) in due]
    for days in batched(due, max(FUND_MONTHS_AT_A_TIME // max(funds, 1) - YEAR_BEFORE, 6), strict=False):
        run.progress(f"Cheaper twins: {group}", due.index(days[0]), len(due))
        bases = {day: newest if day == months[-1] else store.Basis(settled=True) for day in days}
        _measure(run, group, bases, max(first, month_start(days[0], -YEAR_BEFORE)))


def update_unranked_twins(run: Run, group: Group) -> None:
    """Measure a group that has no lists. A month is never measured again, so this waits while any file is missing."""
    with run.database.reading() as connection:
        months = [month for month in stored_months(connection, group) if month >= run.settings.first_day]
        latest = latest_day(connection)
        if not months or not latest or holes(connection, run.settings.first_day, group):
            return
    update_twins(run, on_or_after(months[0]), min(latest, run.today), group)


def _basis(connection: Connection, day: date, latest: date) -> store.Basis:
    return store.basis_now(connection, day, settled=latest >= shift(day, OPEN_DAYS))


def _measure(run: Run, group: Group, bases: Mapping[date, store.Basis], start: date) -> None:
    """Store these month-ends' twins, and judge what was offered a year before each."""
    days, peers = list(bases), PEER_GROUPS[group]
    with run.database.reading() as connection:
        funds = funds_filing(connection, start, days[-1], group)
        market = load_with_subclasses(connection, funds, start, days[-1])
        members = read_group_changes(connection, funds)
        lines = {day: with_groups(members, _lines(market, day)).filter(group=group.value) for day in days}
        facts = _widely_held(connection, pl.concat(lines.values()))
        todays = fund_rows(connection, funds if peers.interchangeable else [])
        min_shareholders = min_shareholders_in_force(connection, run.settings.min_shareholders)
    terms = {fund: Terms.of(row) for fund, row in todays.items()}

    def find(day: date) -> _Found:
        return _find(market, day, lines[day], facts.get(day, {}), terms, min_shareholders, peers)

    with run.database.writing() as connection, ThreadPoolExecutor(MONTHS_AT_ONCE) as threads:
        for day, found in zip(days, threads.map(find, days, buffersize=MONTHS_AT_ONCE), strict=True):
            store.add_month(connection, group, day, bases[day], *found)
            _judge(connection, group, market, month_end(day, -12))


class _Found(NamedTuple):
    compared: dict[str, str]
    pairs: dict[str, pl.DataFrame]  # They are keyed by their kind.
    cash_years: list[CashYear]


def _find(
    market: Market,
    day: date,
    lines: pl.DataFrame,
    facts: Mapping[str, Facts],
    terms: Mapping[str, Terms],
    min_shareholders: int,
    peers: PeerGroup,
) -> _Found:
    compared = _compared(market, day, lines, peers)
    for_sale = [name for name in compared if name in facts and not bars_for_everyone(facts[name]["bars"])]
    pairs, years = {}, []
    if peers.interchangeable:
        years = cash_years(market, day, list(compared), set(for_sale))
        cheaper = _cheaper_cash(years, terms)
    else:
        if recipes_for(peers.name):
            pairs[store.NEAR_COPY] = _near_copies(market, day, lines, min_shareholders, peers)
        pairs[store.CHEAPER] = cheaper_pairs(market, day, list(compared), for_sale)
        by_fund = pairs[store.CHEAPER].group_by("fund").agg("twin", "yearly_saving").iter_rows()
        cheaper = {fund: zip(names, savings, strict=True) for fund, names, savings in by_fund}
    return _Found(compared, pairs | {store.OFFERED: _first_offers(cheaper, facts)}, years)


def _judge(connection: Connection, group: Group, market: Market, day: date) -> None:
    if (month := store.measured_as_of(connection, group, day)) and month.day == day >= market.first_day:
        offered = store.read_pairs(connection, month.id, store.OFFERED)
        offered = offered.filter(pl.all_horizontal(pl.col("fund", "twin").is_in(market.funds)))
        store.write_outcome(connection, group, day, judge_twins(market, day, offered))


def _cheaper_cash(years: Sequence[CashYear], terms: Mapping[str, Terms]) -> dict[str, CheaperSeries]:
    candidates = cheapest_first(years)

    def as_liquid(own: CashYear) -> CheaperSeries:
        for series, saving in cheaper_cash(own, candidates):
            if not why_less_liquid(terms[fund_of(own.series)], terms[fund_of(series)]):
                yield series, saving

    return {own.series: as_liquid(own) for own in years}


def _first_offers(cheaper: Mapping[str, CheaperSeries], facts: Mapping[str, Facts]) -> pl.DataFrame:
    """Return the first cheaper fund that each fund's holders may buy, which is the one that the record judges."""
    offers = []
    for fund, savings in cheaper.items():
        buyer = Buyer.of([facts[fund]] if fund in facts else [])
        if first := next(((name, saving) for name, saving in savings if not buyer.refusal(facts[name])), None):
            offers.append((fund, *first, None))
    return pl.DataFrame(offers, PAIRS, orient="row")


def _lines(market: Market, day: date) -> pl.DataFrame:
    """Return the fund, subclass and size that each series has on a day."""
    names = {
        "series": market.funds,
        "fund_id": list(map(fund_of, market.funds)),
        "subclass_id": [market.subclass(series, day) for series in market.funds],
    }
    last = last_quoted_rows(market, market.row(day)), market.columns(market.funds)
    sizes = {"shareholders": pl.Series(market.shareholders[last]), "net_assets": pl.Series(market.net_assets[last])}
    return pl.DataFrame(names, dict.fromkeys(names, pl.String)).with_columns(day=day, **sizes)


def _compared(market: Market, day: date, lines: pl.DataFrame, peers: PeerGroup) -> dict[str, str]:
    """Map each comparable series to its subclass. A fund's own series comes before the subclass that it stands for."""
    comparable = lines.filter(pl.col("series").is_in(comparable_funds(market, day, lines["series"].to_list(), peers)))
    distinct = comparable.unique(["fund_id", "subclass_id"], keep="first", maintain_order=True)
    return dict(distinct["series", "subclass_id"].rows())


def _widely_held(connection: Connection, lines: pl.DataFrame) -> dict[date, dict[str, Facts]]:
    """Return, by day and series, the `audience`, `group` and `bars` of the lines that have enough shareholders."""
    lines = lines.filter(~has_few_shareholders())
    timeline = read_timeline(connection, lines["fund_id"].unique().to_list(), FACTS_USED)
    facts = facts_on(timeline, lines, {name: FACTS[name] for name in FACTS_USED}).lazy()
    rows = facts.select("day", "series", "audience", "group", bars=why_not_buyable()).collect()
    return {day: own.rows_by_key("series", named=True, unique=True) for (day,), own in rows.group_by("day")}


def _near_copies(
    market: Market, day: date, lines: pl.DataFrame, min_shareholders: int, peers: PeerGroup
) -> pl.DataFrame:
    """Return the pairs of near copies among the funds that a list could hold."""
    met = quote_conditions(market, market.row(day), min_shareholders, peers)
    widely_held = list(compress(market.funds, met["no_valid_quota"] & met["too_few_shareholders"]))
    funds = lines.filter(pl.col("series").is_in(widely_held), series=pl.col("fund_id")).select(fund="series")
    return funds.with_columns(twin=twins(market, day, funds["fund"].to_list(), peers)).explode("twin").drop_nulls()
