"""The stored market up to its latest complete day, as training and scoring see it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from fundpick.errors import NotReady
from fundpick.pipeline.completeness import find_latest_complete_day
from fundpick.pipeline.run import Run
from fundpick.quant.market.calendar import month_ends
from fundpick.quant.market.eligibility import FACTS_USED, universe
from fundpick.quant.market.series import Market
from fundpick.quant.vocabulary import BENCHMARKS
from fundpick.store.facts import read_timeline
from fundpick.store.market import load_market
from fundpick.store.quotes import funds_held_by, stored_months
from fundpick.store.source_files import holes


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
        latest = find_latest_complete_day(connection, months, run.today)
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
