"""Invents the funds: who they are, when they live, and on what terms."""

from datetime import date, timedelta
from itertools import product

import numpy as np
import polars as pl
from numpy.random import Generator
from stdnum.br import cnpj

from fundpick.quant.market.calendar import Days
from fundpick.quant.market.facts import EQUITY, FACTS, SIMULATED_MARK, TIMELINE
from fundpick.quant.market.series import Flags, Floats
from fundpick.simulator.scenario import Scenario, Signal
from fundpick.simulator.styles import MULTIMARKET

SINGLE_STOCK = "Fundos de Mono Ação"

_EQUITY_DIGITS = "0123"
_TREES = "Jacarandá Ipê Araucária Jequitibá Buriti Carnaúba Jatobá Guaraná Maracujá Imbaúba Pitangá Cambucá"
_PLACES = "Austral Boreal Atlântico Sertão Planalto Litorâneo Serrano Amazônico Pampa Cerrado Ribeirão Chapadão"
_THEMES = "Valor Dividendos Seleção Estratégia Ações-Brasil Convicção Horizonte Fundamentos Visão Patrimônio"
_CATEGORIES = ["Ações Livre", "Ações Valor/Crescimento", "Ações Dividendos", "Ações Small Caps", "Ações Índice Ativo"]


def invent_equity_funds(scenario: Scenario, days: Days, rng: Generator) -> pl.DataFrame:
    special = np.arange(scenario.equity_funds) < max(len(scenario.name_suffixes), len(scenario.manager_names))
    return invent_funds(scenario, days, rng, special, scenario.widely_held, leading=_EQUITY_DIGITS)


def invent_defunct_funds(scenario: Scenario, days: Days, rng: Generator) -> pl.DataFrame:
    funds = invent_funds(scenario, days, rng, np.ones(scenario.defunct_funds, bool), 1, leading="7")
    return funds.with_columns(closed=pl.col("constituted") + timedelta(20))


def invent_funds(
    scenario: Scenario,
    days: Days,
    rng: Generator,
    special: Flags,
    widely_held: float | Floats,
    *,
    leading: str,
    max_managers: int | None = None,
) -> pl.DataFrame:
    """Return a row for each fund, by id: its newest facts, the days on which they changed, and its hidden traits.

    The `special` funds are spared all mishaps. Ids start with one of the `leading` digits, which keeps sets apart.
    """
    count, equity = len(special), leading == _EQUITY_DIGITS
    position = np.arange(count)

    def some(share: float | Floats) -> np.ndarray:
        return (rng.random(count) < share) & ~special

    def day_of(chosen: np.ndarray, rows: np.ndarray) -> pl.Series:
        return pl.Series(np.where(chosen, days[rows.astype(int)], np.datetime64("NaT", "D")))

    def terms(values: list[float], known: np.ndarray) -> pl.Series:
        return pl.Series(np.where(known, rng.choice(values, count), np.nan), nan_to_null=True)

    born, closes = some(0.3), some(0.15)
    first = np.where(born, rng.uniform(0, 0.9, count) * len(days), 0)
    last = np.where(closes, first + rng.uniform(0.2, 0.95, count) * (len(days) - first), len(days) - 1)
    turn = rng.random(count) + special
    master = np.where(some(0.1), rng.integers(0, max(count, 1), count), position)
    master = np.where(master[master] == master, master, position)  # A feeder is nobody's master.
    stock = np.where(some(0.05 * equity), rng.integers(0, 4, count), -1)[master]
    house = (rng.random(count) ** 1.5 * min(count // 5 + 1, max_managers or count)).astype(int)[master]
    houses = [" ".join(words) for words in rng.permutation(list(product(_TREES.split(), _PLACES.split())))]
    brands = [f"{houses[n % len(houses)]} {n // len(houses) or ''}".strip().upper() for n in house]
    kind = "FUNDO DE INVESTIMENTO " + ("EM AÇÕES" if equity else "MULTIMERCADO")
    themes = rng.choice(_THEMES.upper().split(), count)
    names = [f"{SIMULATED_MARK}{brands[n]} {themes[n]} {n + 1} {kind}" for n in position]
    managers = [f"{brand} GESTÃO DE RECURSOS LTDA." for brand in brands]
    if equity:
        for n, suffix in enumerate(scenario.name_suffixes):
            names[n] += f" {suffix}"
        for n, name in enumerate(scenario.manager_names):
            managers[n], house[n] = name, count + n
    exclusive = (narrow := some(1 - widely_held)) & some(0.3)
    holders = np.where(narrow, rng.integers(1, 40, count), 300 + rng.lognormal(7, 1.3, count))
    fee = rng.choice([0.005, 0.01, 0.015, 0.02, 0.02, 0.02, 0.025, 0.03], count)
    if Signal.FEES in scenario.signals and scenario.skill:
        fee = rng.gamma(4, scenario.skill / len(scenario.signals) ** 0.5 / 2, count).round(4)
    elif scenario.equal_fees_and_betas:
        fee = np.full(count, 0.02)
    known = ~some(0.16)
    conversion = terms([0, 1, 1, 1, 3, 14, 30, 30, 60], known)
    audience = np.where(some(0.2), "qualified", np.where(exclusive | some(0.03), "professional", "general"))
    columns = {
        "fund_id": pl.Series(_cnpjs(count, rng, leading), dtype=pl.String),
        "name": pl.Series(names, dtype=pl.String),
        "brand": pl.Series(brands, dtype=pl.String),
        "manager": pl.Series(managers, dtype=pl.String),
        "manager_id": np.array(_cnpjs(2 * count + 1, rng, "8" if equity else "9"))[house],
        "audience": audience,
        "exclusive": exclusive,
        "closed_end": some(0.03),
        "constituted": days[first.astype(int)] - np.where(born, 0, rng.integers(30, 4000, count)).astype("m8[D]"),
        "category": np.where(stock >= 0, SINGLE_STOCK, rng.choice(_CATEGORIES if equity else [MULTIMARKET], count)),
        "management_fee": pl.Series(np.where(known, fee, np.nan), nan_to_null=True),
        "performance_fee": terms([0, 0.2], known),
        "exit_fee": terms([0] * 9 + [0.05], known),
        "minimum_investment": terms([1, 100, 500, 1000, 5000, 20_000, 100_000], known),
        "conversion_days": conversion.cast(pl.Int32),
        "payment_days": (conversion + rng.integers(2, 5, count)).cast(pl.Int32),
        "in_business_days": conversion < 14,
        "first_day": days[first.astype(int)],
        "closed": day_of(closes, last),  # This is the first day without a quota.
        "liquidated": day_of(closes & some(0.5), last - np.minimum(42, (last - first) / 4)),
        "was_equity": equity & (turn > 0.04),
        "reclassified": day_of(equity & (turn < 0.07), first + rng.uniform(0.2, 0.7, count) * (last - first)),
        "master": master,  # This is the position of the fund whose portfolio it holds.
        "stock": stock,  # This is the one stock that it holds, or -1.
        "house": house,
        "special": special,
        "fee": fee,
        "holders": np.where(exclusive, 1, holders),
    }
    columns["filed_on"] = day_of(known, first)
    return pl.DataFrame(columns).with_columns(other_class=pl.lit(MULTIMARKET))


def _cnpjs(count: int, rng: Generator, leading: str) -> list[str]:
    """Return distinct CNPJs, ascending and with valid check digits. One in twenty has letters."""
    roots = np.sort(rng.choice(len(leading) * 10**7, count, replace=False)) + int(leading[0]) * 10**7
    stems = [f"{root:08d}{'AB01' if n % 20 == 7 else '0001'}" for n, root in enumerate(roots)]
    return [stem + cnpj.calc_check_digits(stem) for stem in stems]


def true_timeline(funds: pl.DataFrame) -> pl.DataFrame:
    """Return the facts that the registry files describe, as a TIMELINE."""

    def fund_class(is_equity: pl.Expr) -> pl.Expr:
        return pl.when(is_equity).then(pl.lit(EQUITY)).otherwise("other_class")

    changes = [(name, "constituted", pl.col(name)) for name in FACTS if name in funds.columns]
    changes += [
        ("fund_class", "constituted", fund_class(pl.col("was_equity"))),
        ("fund_class", "reclassified", fund_class(~pl.col("was_equity"))),
        ("status", "constituted", pl.lit("active")),
        ("status", "liquidated", pl.lit("liquidation")),
        ("status", "closed", pl.lit("cancelled")),
    ]
    rows = (
        funds.select("fund_id", subclass_id=pl.lit(""), attribute=pl.lit(name), since=day, value=value.cast(pl.String))
        for name, day, value in changes
    )
    return pl.concat(rows).drop_nulls().cast(TIMELINE).sort("fund_id", "attribute", "since", maintain_order=True)


def alive(funds: pl.DataFrame, days: Days) -> np.ndarray:
    """Return whether each fund files on each day, with shape (days, funds)."""
    closed = funds["closed"].fill_null(date.max).to_numpy()
    filing: np.ndarray = (days[:, None] >= funds["first_day"].to_numpy()) & (days[:, None] < closed)
    return filing
