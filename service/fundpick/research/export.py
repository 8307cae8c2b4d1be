"""The stored market as tables for a notebook, from which a user can build a signal of their own."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
import polars as pl
from sqlalchemy import Connection

from fundpick.quant.evaluation.walk_forward import with_forward_returns
from fundpick.quant.market.history import History
from fundpick.quant.market.series import Market
from fundpick.quant.recipes.labels import PROBABILITIES
from fundpick.quant.recipes.recipe import Recipe
from fundpick.quant.vocabulary import BENCHMARKS, Horizon, ModelKey
from fundpick.store.predictions import read_predictions, read_scorings

TABLES = ("quotes", "benchmarks", "groups", "features", "forward_returns", "predictions")
_PREDICTED = ["fund_id", "score", *PROBABILITIES, "predicted_class", "expected_excess", "excess_low", "excess_high"]


def market_tables(history: History, recipes: Sequence[Recipe]) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield each table's name and rows. Forward returns stand apart, so that none is mistaken for a feature."""
    market = history.market
    yield "quotes", _quotes(market)
    yield "benchmarks", pl.DataFrame({"date": market.days} | {name: getattr(market, name) for name in BENCHMARKS})
    yield "groups", history.members.filter(pl.col("day") <= market.last_day).rename({"day": "date"})
    feature_sets = list(dict.fromkeys(each for recipe in recipes for each in recipe.feature_sets))
    rows = history.month_end_rows(feature_sets)
    if rows.is_empty():
        rows = pl.DataFrame(schema={"day": pl.Date, "fund_id": pl.String})
    yield "features", rows.rename({"day": "date"})
    returns = rows.select("day", "fund_id")
    for horizon in sorted(Horizon, key=lambda horizon: horizon.months) if rows.height else []:
        returns = with_forward_returns(returns, history, horizon, f"forward_return_{horizon}")
    yield "forward_returns", returns.rename({"day": "date"})


def _quotes(market: Market) -> pl.DataFrame:
    """Return each valid filing. `quota` is the cleaned level, which starts at 1, so only its ratios mean anything."""
    columns, rows = np.nonzero(market.quoted.T)
    figures = {
        "quota": market.levels,
        "net_assets": market.net_assets,
        "subscriptions": market.subscriptions,
        "shareholders": market.shareholders,
    }
    keys = {"fund_id": pl.Series(market.funds, dtype=pl.String).gather(columns), "date": market.days[rows]}
    return pl.DataFrame(keys | {name: array[rows, columns] for name, array in figures.items()}, nan_to_null=True)


def stored_predictions(connection: Connection, models: Sequence[ModelKey]) -> pl.DataFrame:
    """Return the predictions as they were served, for every stored day. With no model, there are only columns."""
    schema = pl.Schema({"day": date, "recipe": str, "horizon": str, "version": str, "backfilled": bool})
    found = [schema.to_frame().join(read_predictions(connection, [], _PREDICTED), on="day")]
    for key in models:
        scorings = read_scorings(connection, key)
        headings = pl.DataFrame(
            [(each.day, str(key.recipe), str(key.horizon), each.version, each.backfilled) for each in scorings],
            schema,
            orient="row",
        )
        rows = read_predictions(connection, [each.id for each in scorings], _PREDICTED)
        found.append(headings.join(rows, on="day", maintain_order="right"))
    return pl.concat(found).rename({"day": "date"})
