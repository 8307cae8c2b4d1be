"""Judges each month-end's predictions once their horizon has passed, so that no request has to load the market."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection

from fundpick.offered import offered_models
from fundpick.pipeline.run import Run
from fundpick.quant.evaluation.figures import USUAL_LEAD
from fundpick.quant.evaluation.follower import FollowedMonth, follow
from fundpick.quant.evaluation.outcomes import OUTCOME_NEEDS, average_returns, month_outcome, random_priorities
from fundpick.quant.features.cash import usual_lead
from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.market.calendar import last_month_end, month_end, month_ends
from fundpick.quant.market.series import Market
from fundpick.quant.portfolio.following import Listing
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.recipes.labels import FORWARD, ClassLimits, with_label_returns
from fundpick.quant.recipes.recipe import recipe_of
from fundpick.quant.vocabulary import DEFAULT_GROUP, Group, ModelKey
from fundpick.store import evidence
from fundpick.store.funds import fund_rows
from fundpick.store.listings import read_listings
from fundpick.store.lists import Edition, record_editions
from fundpick.store.market import load_market
from fundpick.store.predictions import Scoring, read_predictions
from fundpick.store.universes import universe_ids
from fundpick.store.versions import read_version

SAME = 1e-12  # Returns this close differ only by rounding.


def evaluate(run: Run, market: Market, group: Group = DEFAULT_GROUP) -> int:
    """Store the evidence that is new, or that late and revised quotes have changed. Return the rows written."""
    days = month_ends(market.first_day, market.last_day)
    with run.database.reading() as connection:
        universes = {day: universe for day, universe in universe_ids(connection, group).items() if day in days}
        records = {
            key: record_editions(connection, key, recipe_of(key).definition)
            for key in offered_models(run.settings, group)
        }
        scorings = [
            replace(edition.scoring, backfilled=edition.backfilled)
            for editions in records.values()
            for edition in editions
            if edition.day in days and not edition.corrected
        ]
        members = evidence.read_members(connection, {*universes.values(), *(each.universe_id for each in scorings)})
        funds = set().union(*members.values())
        if not funds.issubset(market.funds):  # A fund that was eligible once counts, whatever has changed since.
            market = load_market(connection, funds, market.first_day, market.last_day)
        stored = evidence.read_average_fund(connection, group)
        average = average_returns(market, {day: members[universe] for day, universe in universes.items()})
        revised = {day: value for day, value in average.items() if abs(value - stored.get(day, np.inf)) > SAME}
        terms = {fund: Terms.of(facts) for fund, facts in sorted(fund_rows(connection, funds).items())}
        months = _judge(connection, market, _due(connection, market, scorings, members), funds)
    if revised or months:
        with run.database.writing() as connection:
            if revised:
                evidence.write_average_fund(connection, group, revised)
            if months:
                evidence.write_months(connection, months)
    # The follower's record changes only with its lists, the funds' terms, or the quotas of a month that has ended.
    quotas = market.levels[: market.row(last_month_end(market.last_day)) + 1, market.columns(list(terms))]
    basis = repr(terms).encode() + quotas.sum(axis=0).round(9).tobytes()
    for key, editions in records.items():
        if known := [edition for edition in editions if edition.day in days]:
            fingerprint = hashlib.sha256(basis + repr([edition.id for edition in known]).encode()).hexdigest()
            _follow(run, key, known, fingerprint, partial(follow, market, terms=terms, average=average))
    return len(revised) + len(months)


def _follow(
    run: Run,
    key: ModelKey,
    editions: list[Edition],
    fingerprint: str,
    months_of: Callable[[list[Listing]], list[FollowedMonth]],
) -> None:
    model = vars(key) | {"definition": recipe_of(key).definition}
    with run.database.reading() as connection:
        if evidence.is_followed(connection, **model, fingerprint=fingerprint):
            return
        months = months_of(read_listings(connection, editions))
        if not months and not evidence.is_followed(connection, **model):
            return
    with run.database.writing() as connection:
        evidence.replace_followed(connection, months, fingerprint, **model)


def _matured(scoring: Scoring) -> date:
    return month_end(scoring.day, scoring.key.horizon.months)


def _ibovespa(market: Market, scoring: Scoring) -> float:
    return float(np.prod(1 + market.ibovespa[market.row(scoring.day) + 1 : market.row(_matured(scoring)) + 1])) - 1


def _due(
    connection: Connection, market: Market, scorings: list[Scoring], members: dict[int, list[str]]
) -> dict[Scoring, str]:
    """Return the matured answers that have not been judged on today's quotes, with their fingerprints."""
    judged = set(evidence.read_months(connection, ["fingerprint"])["fingerprint"])
    columns = {universe: market.columns(funds) for universe, funds in members.items()}

    def fingerprint(scoring: Scoring) -> str:
        start, stop = market.row(scoring.day), market.row(_matured(scoring))
        growth = (market.levels[stop] / market.levels[start])[columns[scoring.universe_id]]
        judged_by = np.append(growth, _ibovespa(market, scoring))
        return f"{scoring.id}:{hashlib.sha256(judged_by.round(9).tobytes()).hexdigest()}"

    matured = {scoring: fingerprint(scoring) for scoring in scorings if _matured(scoring) <= market.last_day}
    return {scoring: mark for scoring, mark in matured.items() if mark not in judged}


def _judge(connection: Connection, market: Market, due: dict[Scoring, str], funds: set[str]) -> list[dict[str, Any]]:
    priorities = random_priorities(funds if due else ())
    names = {scoring.version for scoring in due}
    limits = {name: ClassLimits(**read_version(connection, name).class_limits) for name in names}
    months = []
    for scoring, fingerprint in due.items():
        rows = read_predictions(connection, [scoring.id], OUTCOME_NEEDS)
        # Whatever a recipe was taught, it is judged on the return that followed.
        rows = with_label_returns(rows, market, FORWARD, scoring.key.horizon)
        if PEER_GROUPS[scoring.key.group].benchmark == "cdi":
            leads = usual_lead(market, market.row(scoring.day), market.columns(rows["fund_id"].to_list()))
            rows = rows.with_columns(pl.Series(USUAL_LEAD, leads))
        heading = vars(scoring.key) | {
            name: getattr(scoring, name) for name in ("definition", "day", "version", "backfilled")
        }
        heading |= {"matured": _matured(scoring), "fingerprint": fingerprint, "ibovespa": _ibovespa(market, scoring)}
        months.append(heading | month_outcome(rows, limits[scoring.version], priorities))
    return months
