"""Every eligible fund's prediction for a day."""

from datetime import date

import polars as pl
from sqlalchemy import Connection

from fundpick.answers.base import FundName, Message
from fundpick.answers.funds.filters import exclusions
from fundpick.answers.operations.jobs import why_not_ready
from fundpick.answers.picks.lists import choose, find_list, model_name
from fundpick.answers.picks.queries import PredictionsQuery
from fundpick.answers.picks.schemas import FORECAST_COLUMNS, Prediction, Predictions, forecast_fields
from fundpick.answers.queries import ModelChoice
from fundpick.answers.shelves.reader import shelf_caveat
from fundpick.errors import NotFound, NotReady
from fundpick.quant.market.calendar import is_stale
from fundpick.quant.portfolio.selection import best_first
from fundpick.store.predictions import Scoring, read_predictions, read_scorings, scoring_as_of

COLUMNS = ["fund_id", "subclass_id", "name", "manager", "group", "barred", "return_1m", *FORECAST_COLUMNS]


def find_scoring(connection: Connection, choice: ModelChoice, as_of: date | None) -> Scoring:
    if scoring := scoring_as_of(connection, choice.key, as_of):
        return scoring
    if stored := read_scorings(connection, choice.key):
        raise NotFound.of("picks.none_so_old", day=as_of, first=stored[0].day, last=stored[-1].day)
    raise NotReady.of("not_ready.picks", model=str(choice.key), why=why_not_ready(connection, choice.group))


def predictions(connection: Connection, query: PredictionsQuery, today: date) -> Predictions:
    scoring = find_scoring(connection, query, query.as_of)
    newest = find_scoring(connection, query, None) if query.as_of else scoring
    ranked = best_first(read_predictions(connection, [scoring.id], COLUMNS)).with_row_index("rank", 1)
    filtered = exclusions(connection, query, [scoring.universe_id])[scoring.universe_id]
    rows = ranked.filter(~pl.col("fund_id").is_in(list(filtered))) if filtered else ranked
    if query.predicted_class is not None:
        rows = rows.filter(predicted_class=query.predicted_class)
    messages = shelf_caveat(connection, query.shelf if query.as_of else None)
    if query.predicted_class == 0 and (picks := rows.filter(pl.col("fund_id").is_in(_picks(connection, query)))).height:
        rows = rows.join(picks, on="fund_id", how="anti", maintain_order="left")
        names = ", ".join(FundName.of(row).short_name for row in picks.iter_rows(named=True))
        messages.append(Message.of("picks.not_to_avoid", funds=names))
    page = (rows if query.sort == "-score" else rows.reverse()).slice(query.offset, query.limit)
    return Predictions(
        horizon=query.horizon,
        as_of=scoring.day,
        stale=is_stale(newest.day, min(query.as_of or today, today)),
        backfilled=scoring.backfilled,
        model=model_name(scoring),
        eligible_funds=ranked.height,
        total=rows.height,
        messages=messages,
        items=[Prediction(**forecast_fields(row), fund=FundName.of(row)) for row in page.iter_rows(named=True)],
    )


def _picks(connection: Connection, query: PredictionsQuery) -> list[str]:
    """Return what the same choices pick from the list in force. No fund is both a pick and one to avoid."""
    try:
        edition = find_list(connection, query, query.as_of).edition
    except NotFound, NotReady:
        return []
    return choose(connection, [edition], query, query.held)[0].selection.funds
