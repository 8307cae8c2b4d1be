"""Scores past month-ends as they would have been scored at the time, by models that knew only earlier returns."""

import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import pairwise

import polars as pl

from fundpick.quant.market.history import History
from fundpick.quant.progress import Progress, no_progress
from fundpick.quant.recipes.fitting import fit, predict
from fundpick.quant.recipes.gates import row_failures
from fundpick.quant.recipes.labels import FORWARD, cutoffs, training_rows, with_label_returns
from fundpick.quant.recipes.recipe import Recipe
from fundpick.quant.vocabulary import Horizon

MAX_THREADS = 4  # Each holds a copy of its training rows.


def walk_forward(
    history: History,
    recipe: Recipe,
    horizon: Horizon,
    first: date = date.min,
    last: date = date.max,
    quarters_per_version: int = 1,
    progress: Progress = no_progress,
) -> pl.DataFrame:
    """Return each eligible fund at each month-end in the span, with its features, predictions and `cutoff`.

    `forward_return` is the return over the horizon, and is null until it has ended. A version that lacks the rows to
    train on scores nothing. The result is empty, and has no columns, if no month-end could be scored.
    """
    market = history.market
    universes = history.universes(day for day in history.month_ends if day <= last)
    starts = cutoffs(list(universes), min(market.last_day, last), recipe.label, horizon, market.calendar)
    spans = [
        (cutoff, days)
        for cutoff, successor in pairwise([*starts[::quarters_per_version], date.max])
        if (days := [day for day in universes if max(cutoff, first) <= day < successor])
    ]
    if not spans:
        return pl.DataFrame()

    def with_features(day: date) -> pl.DataFrame:
        return history.with_features(universes[day], recipe.feature_sets)

    def scored(span: tuple[date, list[date]]) -> pl.DataFrame | None:
        cutoff, days = span
        known = training_rows(labelled, recipe.label, cutoff)[0]
        if row_failures(known):
            return None
        tested = rows.filter(pl.col("day").is_in(days))
        return tested.with_columns(predict(fit(known, recipe, horizon), tested)).with_columns(cutoff=cutoff)

    # Months and versions do not depend on each other, so the result is the same with any number of threads.
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS))
    try:
        months = []
        for month in pool.map(with_features, universes):
            months.append(month)
            progress("Measuring the funds", len(months), len(universes))
        rows = pl.concat(months, rechunk=True)
        labelled = with_label_returns(rows, market, recipe.label, horizon)
        versions = []
        for version in pool.map(scored, spans):
            versions.append(version)
            progress("Training a version for each cutoff", len(versions), len(spans))
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the versions that have not begun.
    if not (parts := [part for part in versions if part is not None]):
        return pl.DataFrame()
    return with_forward_returns(pl.concat(parts), history, horizon, "forward_return")


def with_forward_returns(rows: pl.DataFrame, history: History, horizon: Horizon, name: str) -> pl.DataFrame:
    """Add the return from each row's month-end over the horizon. It is null until that period has ended."""
    ended = with_label_returns(rows.select("day", "fund_id"), history.market, FORWARD, horizon)
    returns = ended.select("day", "fund_id", pl.col("label_return").alias(name))
    return rows.join(returns, on=["day", "fund_id"], how="left", maintain_order="left")
