"""Chooses the picks from a day's predictions. Live answers and backtests both come through here."""

from collections import Counter
from dataclasses import dataclass, field
from string import ascii_uppercase

import polars as pl

from fundpick.quant.vocabulary import Criterion

PER_MANAGER = 2
SINGLE_STOCK_FUNDS = 1
SELECTION_NEEDS = [
    "fund_id",
    "predicted_class",
    "score",
    "return_1m",
    "volatility_1m",
    "barred",
    "manager_key",
    "single_stock",
    "twins",
]


@dataclass(frozen=True)
class Rules:
    """How picks are chosen from a day's predictions."""

    criterion: Criterion
    diversify: bool


@dataclass(frozen=True)
class Pick:
    label: str
    fund_id: str
    score: float
    filler: bool  # the criterion ran out of class 2, so this one was taken by score
    twins: list[str] = field(default_factory=list)  # funds skipped for copying this one


def select(predictions: pl.DataFrame, criterion: Criterion, *, diversify: bool, count: int = 6) -> list[Pick]:
    """Up to `count` picks from one day's rows of SELECTION_NEEDS, in the criterion's order."""
    order = _ordered(predictions.lazy().filter(pl.col("barred").is_null()), criterion).collect()
    taken = _six_bets(order, count) if diversify else {place: [] for place in range(min(count, order.height))}
    return [
        Pick(label, order["fund_id"][place], order["score"][place], order["filler"][place], taken[place])
        for label, place in zip(ascii_uppercase, sorted(taken), strict=False)
    ]


def _ordered(funds: pl.LazyFrame, criterion: Criterion) -> pl.LazyFrame:
    filler = pl.lit(False) if criterion == Criterion.SCORE else pl.col("predicted_class") != 2
    ranks = pl.col("return_1m").rank(descending=True) + pl.col("volatility_1m").rank()
    merit = {
        Criterion.SCORE: pl.col("score"),
        Criterion.HIGH_RETURN: pl.col("return_1m"),
        Criterion.LOW_VOL_HIGH_RETURN: -ranks.over("filler"),
    }[criterion]
    keys = ["filler", pl.when("filler").then("score").otherwise(merit), "return_1m", "fund_id"]
    return funds.with_columns(filler=filler).sort(keys, descending=[False, True, True, False], nulls_last=True)


def _six_bets(order: pl.DataFrame, count: int) -> dict[int, list[str]]:
    """The places taken, each with its skipped twins. The caps give way once no other fund remains; twins never do."""
    taken: dict[int, list[str]] = {}
    copies: dict[str, int] = {}  # a fund, and the place of the pick that it copies
    managers: Counter[str] = Counter()
    single_stock_funds = 0
    funds = order.select("fund_id", "manager_key", "single_stock").rows()
    for capped in (True, False):
        for place, (fund, manager, single_stock) in enumerate(funds):
            if len(taken) == count:
                return taken
            if place in taken:
                continue
            if fund in copies:
                if fund not in taken[copies[fund]]:
                    taken[copies[fund]].append(fund)
                continue
            if capped and (managers[manager] >= PER_MANAGER or single_stock_funds + single_stock > SINGLE_STOCK_FUNDS):
                continue
            taken[place] = []
            copies = dict.fromkeys(order["twins"][place], place) | copies
            managers[manager] += 1
            single_stock_funds += single_stock
    return taken
