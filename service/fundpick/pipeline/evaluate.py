"""Judges each month-end's predictions once their horizon has passed, so that no request has to load the market."""

import hashlib
from datetime import date
from typing import Any

import numpy as np
from sqlalchemy import Connection

from fundpick.answers.models.offered import offered_models
from fundpick.pipeline.run import Run
from fundpick.quant.evaluation.outcomes import OUTCOME_NEEDS, average_returns, month_outcome, random_priorities
from fundpick.quant.market.calendar import month_end, month_ends
from fundpick.quant.market.series import Market
from fundpick.quant.recipes.labels import FORWARD, ClassLimits, with_label_returns
from fundpick.store import evidence
from fundpick.store.market import load_market
from fundpick.store.predictions import Scoring, read_predictions, read_scorings
from fundpick.store.universes import newest_universes
from fundpick.store.versions import read_version

SAME = 1e-12  # returns this close differ only by rounding


def evaluate(run: Run, market: Market) -> int:
    """Stores what is new, or changed by late and revised quotes, and counts the rows written."""
    days = month_ends(market.first_day, market.last_day)
    with run.database.reading() as connection:
        universes = {row.day: row.id for row in connection.execute(newest_universes()) if row.day in days}
        scorings = [
            scoring
            for recipe, horizon in offered_models(run.settings)
            for scoring in read_scorings(connection, recipe.name, horizon, days, recipe.definition)
        ]
        members = evidence.read_members(connection, {*universes.values(), *(each.universe_id for each in scorings)})
        funds = set().union(*members.values())
        if not funds.issubset(market.funds):  # a fund that was eligible once counts, whatever has changed since
            market = load_market(connection, funds, market.first_day, market.last_day)
        stored = evidence.read_average_fund(connection)
        average = {
            day: value
            for month, universe in universes.items()
            for day, value in average_returns(market, month, members[universe]).items()
            if abs(value - stored.get(day, np.inf)) > SAME
        }
        months = _judge(connection, market, _due(connection, market, scorings, members), funds)
    if average or months:
        with run.database.writing() as connection:
            if average:
                evidence.write_average_fund(connection, average)
            if months:
                evidence.write_months(connection, months)
    return len(average) + len(months)


def _matured(scoring: Scoring) -> date:
    return month_end(scoring.day, scoring.horizon.months)


def _ibovespa(market: Market, scoring: Scoring) -> float:
    return float(np.prod(1 + market.ibovespa[market.row(scoring.day) + 1 : market.row(_matured(scoring)) + 1])) - 1


def _due(
    connection: Connection, market: Market, scorings: list[Scoring], members: dict[int, list[str]]
) -> dict[Scoring, str]:
    """The matured answers that have not been judged on today's quotes, with their fingerprints."""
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
        rows = with_label_returns(rows, market, FORWARD, scoring.horizon)
        heading = {
            name: getattr(scoring, name) for name in ("recipe", "horizon", "definition", "day", "version", "backfilled")
        }
        heading |= {"matured": _matured(scoring), "fingerprint": fingerprint, "ibovespa": _ibovespa(market, scoring)}
        months.append(heading | month_outcome(rows, limits[scoring.version], priorities))
    return months
