"""The stored market up to its latest complete day, as training and scoring see it."""

import numpy as np
import polars as pl
from sqlalchemy import Connection

from fundpick.errors import NotReady
from fundpick.pipeline.completeness import load_complete_market
from fundpick.pipeline.ingest.holes import holes
from fundpick.pipeline.run import Run
from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.market.calendar import shift
from fundpick.quant.market.eligibility import FACTS_USED
from fundpick.quant.market.history import History
from fundpick.quant.vocabulary import BENCHMARKS, DEFAULT_GROUP, Group
from fundpick.store.facts import read_timeline
from fundpick.store.groups import read_membership
from fundpick.store.market import load_market
from fundpick.store.quotes import funds_held_by, stored_months
from fundpick.store.versions import min_shareholders_in_force


def read_history(run: Run, group: Group = DEFAULT_GROUP) -> History:
    """Load and clean a group's market. A hole in the data raises NotReady, since a version can never be mended."""
    first_day = run.settings.first_day
    with run.database.reading() as connection:
        months = [month for month in stored_months(connection, group) if first_day <= month <= run.today]
        if not months:
            raise NotReady.of("group.no_quotes", group=group, start=run.settings.history_start)
        if found := holes(connection, first_day, group):
            raise NotReady(". ".join(found[:5]) + ".")
        min_shareholders = min_shareholders_in_force(connection, run.settings.min_shareholders)
        funds = funds_held_by(connection, min_shareholders, first_day, group)
        timeline = read_timeline(connection, funds, FACTS_USED)
        complete = load_complete_market(connection, group, funds, timeline, months, run.today)
        members = read_membership(connection, funds)
    market = complete.market
    for name in BENCHMARKS:
        if len(missing := market.days[1:][np.isnan(getattr(market, name)[1:])]):
            raise NotReady(
                f"The {name} series lacks {len(missing)} business days between {missing[0]} and {missing[-1]}. "
                "Load them with `fundpick ingest FILE`, or start later with FUNDPICK_HISTORY_START."
            )
    return History(market, timeline, min_shareholders, complete.blockers, PEER_GROUPS[group], members)


def covering(connection: Connection, history: History | None, universe: pl.DataFrame, group: Group) -> History:
    """Return `history` if it reaches a stored universe's funds and their past, and otherwise load just those."""
    day, funds = universe["day"][0], universe["fund_id"].to_list()
    first = shift(day, -PEER_GROUPS[group].history_days)
    market = history and history.market
    if history and market and market.first_day <= first <= day <= market.last_day and set(funds) <= set(market.funds):
        return history
    timeline = read_timeline(connection, funds, FACTS_USED)
    return History(load_market(connection, funds, first, day), timeline, 0, group=PEER_GROUPS[group])
