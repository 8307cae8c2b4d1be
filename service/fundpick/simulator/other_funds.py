"""Invents the funds outside equity: their names and terms, and the hidden traits that make their returns."""

from dataclasses import asdict

import numpy as np
import polars as pl
from numpy.random import Generator

from fundpick.quant.market.calendar import Days
from fundpick.quant.market.facts import SIMULATED_MARK
from fundpick.quant.vocabulary import Group
from fundpick.simulator.funds import invent_funds
from fundpick.simulator.scenario import Scenario
from fundpick.simulator.styles import STYLES, FundKind

FACTORS = ["stocks", "rates", "dollar", "spreads"]
TWIN_EVERY = 6  # Of this many funds, the second holds the first one's portfolio and charges more for it.
DEFAULT_AT = 0.7  # An issuer defaults when this share of the days has passed.
MAX_MANAGERS = 1_000

# The share of widely held funds is the scenario's to this power, since most credit funds belong to one family.
_NARROWNESS = {Group.CASH: 0.6, Group.MULTIMARKET: 1, Group.CREDIT: 1.8, Group.BONDS: 1, Group.FX: 0.3}
_FRACTIONS = dict.fromkeys(["share", "carry", "own_risk", "skill", "performance_fee", *FACTORS], pl.Float64)
_THEMES = "Clássico Essencial Prêmio Supremo Pleno Ágil Estilo Singular Mais Ideal"


def invent_other_funds(scenario: Scenario, days: Days, rng: Generator) -> pl.DataFrame:
    """Return a row for each fund, by id, with the columns of `invent_funds`, its `group`, its `kind` and its traits.

    The first two funds of each group are twins that are open to all, widely held and alive throughout.
    """
    styles = pl.concat(_styles(group, count) for group, count in scenario.other_funds.items())
    count, is_feeder = styles.height, styles["is_feeder"].to_numpy()
    master, special = np.arange(count) - is_feeder, styles["place"].to_numpy() < 2
    widely_held = scenario.widely_held ** styles["narrowness"].to_numpy()
    funds = invent_funds(scenario, days, rng, special, widely_held, leading="456", max_managers=MAX_MANAGERS)

    def one_of(name: str) -> np.ndarray:
        choices = styles[name]
        return choices.list.get(pl.Series(rng.integers(0, choices.list.len().to_numpy()))).gather(master).to_numpy()

    def if_filed(values: pl.Series | np.ndarray) -> pl.Expr:
        return pl.when(pl.col("filed_on").is_not_null()).then(pl.Series(values))

    fee = (one_of("fees") + is_feeder * rng.choice([0.005, 0.01, 0.015], count)).round(4)
    conversion = one_of("conversion_days")
    is_cash = styles["group"] == Group.CASH
    themes = pl.Series(rng.choice(_THEMES.upper().split(), count)[master], dtype=pl.String)
    funds = funds.with_columns(pl.col("brand", "manager", "manager_id", "house").gather(master))
    return funds.with_columns(
        styles["group"],
        styles["kind"],
        styles["category"],
        name=pl.format(SIMULATED_MARK + "{} {} {} {}", "brand", themes, pl.int_range(1, count + 1), styles["label"]),
        other_class=styles["fund_class"],
        master=master,
        fee=fee,
        management_fee=if_filed(fee),
        performance_fee=if_filed(styles["performance_fee"]),
        exit_fee=if_filed(np.zeros(count)),
        conversion_days=if_filed(conversion).cast(pl.Int32),
        payment_days=if_filed(conversion + (~is_cash).to_numpy()).cast(pl.Int32),
        in_business_days=if_filed(conversion < 14),
        holders=pl.col("holders") * pl.when(pl.col("holders") > 100, is_cash).then(5).otherwise(1),
        **_portfolios(scenario, styles, master, rng),
        **_mishaps(scenario, styles, master, days, rng),
    )


def _styles(group: Group, count: int) -> pl.DataFrame:
    """Return the style of each of a group's funds. They are dealt in turn, so that a small group has every kind."""
    styles = STYLES[group]
    place = np.arange(count)
    is_feeder = place % TWIN_EVERY == 1
    shares, dealt, turns = np.array([style.share for style in styles]), np.zeros(len(styles)), []
    for _ in range(count - is_feeder.sum()):
        turns.append(int(np.argmin(dealt / shares)))
        dealt[turns[-1]] += 1
    table = pl.DataFrame([asdict(style) for style in styles], schema_overrides=_FRACTIONS)
    return table[np.array(turns, dtype=int)[np.cumsum(~is_feeder) - 1]].with_columns(
        group=pl.lit(group.value), narrowness=float(_NARROWNESS[group]), place=place, is_feeder=is_feeder
    )


def _portfolios(scenario: Scenario, styles: pl.DataFrame, master: np.ndarray, rng: Generator) -> dict[str, np.ndarray]:
    """Return each fund's yearly return above the CDI before fees, its own risk and its exposures to the FACTORS."""
    spread = np.where(styles["group"] == Group.FX, 0.005, 0.25)  # Currency funds all hold the same dollar.
    traits = {name: styles[name].to_numpy() * rng.lognormal(0, spread) for name in ["own_risk", *FACTORS]}
    ability = scenario.skill * styles["skill"].to_numpy() * rng.normal(size=styles.height)
    traits["carry"] = styles["carry"].to_numpy() + ability
    return {name: values[master] for name, values in traits.items()}


def _mishaps(
    scenario: Scenario, styles: pl.DataFrame, master: np.ndarray, days: Days, rng: Generator
) -> dict[str, pl.Series]:
    """Return the day and size of each fund's real loss, and of its false jump, which lasts one day."""
    count, place = styles.height, styles["place"].to_numpy()

    def day_of(chosen: np.ndarray, elapsed: np.ndarray) -> pl.Series:
        return pl.Series(np.where(chosen, days[(elapsed * len(days)).astype(int)], np.datetime64("NaT", "D")))

    # Every second hidden risk has yet to show on the last day.
    is_hidden = (styles["kind"] == FundKind.HIDDEN_RISK).to_numpy() & ~styles["is_feeder"].to_numpy()
    breaks = is_hidden & (np.cumsum(is_hidden) % 2 == 1)
    defaults = (styles["group"] == Group.CREDIT).to_numpy() & ((rng.random(count) < 0.4) | (place == 0))
    loss = np.where(breaks, rng.uniform(0.03, 0.08, count), rng.uniform(0.01, 0.06, count)) * (breaks | defaults)
    lost_on = day_of(breaks | defaults, np.where(breaks, rng.uniform(0.6, 0.9, count), DEFAULT_AT))
    mistypes = scenario.dirt & (place % 20 == 8)
    factor = np.where(styles["group"] == Group.CASH, 1.01, rng.choice([0, 0.1, 10], count))
    return {
        "lost_on": lost_on.gather(master),
        "loss": pl.Series(loss[master]),
        "mistyped_on": day_of(mistypes, rng.uniform(0.1, 0.95, count)),
        "mistyped_by": pl.Series(np.where(mistypes, factor, 1)),
    }
