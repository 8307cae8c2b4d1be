"""The stored market up to its latest complete day, as training and scoring see it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import polars as pl
from sqlalchemy import Connection

from fundpick.errors import NotReady
from fundpick.pipeline.run import Run
from fundpick.quant.market.alignment import latest_complete_day
from fundpick.quant.market.calendar import business_days, month_ends, month_start
from fundpick.quant.market.eligibility import FACTS_USED, universe
from fundpick.quant.market.facts import EQUITY, FACTS, facts_on
from fundpick.quant.market.series import Market
from fundpick.quant.vocabulary import BENCHMARKS
from fundpick.store.facts import read_timeline
from fundpick.store.market import load_market, read_benchmarks
from fundpick.store.quotes import funds_by_month, funds_held_by, read_quotes, stored_months
from fundpick.store.source_files import holes, local_months
from fundpick.store.universes import universe_as_of


@dataclass(frozen=True)
class History:
    market: Market  # every fund that ever had enough shareholders
    timeline: pl.DataFrame
    min_shareholders: int
    _measured: dict[date, pl.DataFrame | None] = field(default_factory=dict)

    @cached_property
    def month_ends(self) -> list[date]:
        return month_ends(self.market.first_day, self.market.last_day)

    def universes(self, days: Iterable[date]) -> dict[date, pl.DataFrame]:
        """Those of `days` on which some fund is eligible, oldest first. Each day is measured once."""
        wanted = sorted(days)
        if new := [day for day in wanted if day not in self._measured]:
            rows = universe(self.market, self.timeline, new, self.min_shareholders)
            self._measured.update(dict.fromkeys(new))
            if rows.height:
                self._measured.update({part["day"][0]: part for part in rows.partition_by("day")})
        return {day: found for day in wanted if (found := self._measured[day]) is not None}


def read_history(run: Run) -> History:
    """Raises NotReady, with the cause, where the data has a hole: versions and predictions cannot be mended later."""
    first_day = run.settings.first_day
    with run.database.reading() as connection:
        months = [month for month in stored_months(connection) if first_day <= month <= run.today]
        if not months:
            raise NotReady(f"No equity fund's quotes are stored from {run.settings.history_start} on.")
        if found := holes(connection, first_day):
            raise NotReady(". ".join(found[:5]) + ".")
        latest = _latest_complete_day(connection, months, run.today)
        funds = funds_held_by(connection, run.settings.min_shareholders, first_day)
        timeline = read_timeline(connection, funds, FACTS_USED)
        market = load_market(connection, funds, months[0], latest)
    for name in BENCHMARKS:
        if len(missing := market.days[1:][np.isnan(getattr(market, name)[1:])]):
            raise NotReady(
                f"The {name} series lacks {len(missing)} business days between {missing[0]} and {missing[-1]}. "
                "Load them with `fundpick ingest FILE`, or start later with FUNDPICK_HISTORY_START."
            )
    return History(market, timeline, run.settings.min_shareholders)


def _latest_complete_day(connection: Connection, months: list[date], today: date) -> date:
    benchmarks, timeline = read_benchmarks(connection), read_timeline(connection, attributes=["fund_class"])
    if absent := [name for name in BENCHMARKS if name not in benchmarks["name"]]:
        raise NotReady(f"No {' or '.join(absent)} is stored. `fundpick status` shows each source.")
    local = local_months(connection)
    for month in reversed(months):
        days = business_days(month, min(today, month_start(month, 1) - timedelta(1)))
        if not len(days):
            continue
        fewest = _fewest_filings(connection, timeline, month) if month in local else 1
        if day := latest_complete_day(_filings(connection, timeline, month), benchmarks, days, fewest):
            return day
    raise NotReady("No day has both its benchmarks and the filings of equity funds.")


def _filings(connection: Connection, timeline: pl.DataFrame, month: date) -> pl.DataFrame:
    """Equity funds' (fund_id, day), in a month and the one before."""
    filed = read_quotes(connection, None, month_start(month, -1), month, ["quota"]).filter(pl.col("quota") > 0)
    return facts_on(timeline, filed, {"fund_class": FACTS["fund_class"]}).filter(fund_class=EQUITY)


def _fewest_filings(connection: Connection, timeline: pl.DataFrame, month: date) -> float:
    """A user's file of a few funds would look complete after a week of being compared with itself.

    So a day needs half of those that filed on the newest scored day, and a tenth of the past year's busiest month.
    """
    counts = funds_by_month(connection, month_start(month, -12))
    fewest = max(count for when, count in counts.items() if when <= month) / 10
    if scored := universe_as_of(connection, None):
        return max(fewest, _filings(connection, timeline, month_start(scored.day)).filter(day=scored.day).height / 2)
    return fewest
