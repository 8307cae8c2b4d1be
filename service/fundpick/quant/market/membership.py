"""Says which group each fund was in on each day, from what was known then."""

import math
from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.facts import EQUITY, FACTS, FIXED_INCOME, FX, MULTIMARKET, asset_class, facts_on, plain
from fundpick.quant.market.series import Floats, Market
from fundpick.quant.vocabulary import Group

GROUP_FACTS = ["fund_class", "name", "category"]
DEVIATIONS = pl.Schema({"day": pl.Date, "fund_id": pl.String, "deviation": pl.Float64})
# A row holds until the fund's next one. The group is null while the registry gives no class that a group takes.
MEMBERSHIP = pl.Schema({"day": pl.Date, "fund_id": pl.String, "group": pl.String, "deviation": pl.Float64})

RETURN_DAYS = 5  # Over several days, a quota that is priced a day late hardly differs from one that is not.
DEVIATION_DAYS = DAYS_A_YEAR + RETURN_DAYS  # A deviation reads this many business days, its own included.
DECIMALS = 6  # Rounding hides the last bits, which depend on the funds that were measured together.
MIN_RETURNS = 200  # A fund with fewer of a year's five-day returns is too young, or too irregular, to measure.
# The gap between the two keeps a fund near the line from changing group every month.
CASH_ENTERS_UNDER = 0.005
CASH_LEAVES_ABOVE = 0.0075

# CVM cuts names at 100 characters, and managers abbreviate to fit.
_CREDIT_NAME = r"\b(cr?e?d(ito?)?|cr|c) ?priv|\b(credito?|crpr|high yield|debentures?|infra(estrutura)?)\b|\bincentivad"
_NOT_CREDIT = r"credit (suisse|agricole)|credito soberano|cooperativas? de credito"
_SHORT_TERM = r"\bcurto prazo\b"
_CASH_CATEGORY = r"\b(simples|duracao baixa (soberano|grau)|referenciado di|curto prazo)"


def deviations(market: Market, row: int) -> Floats:
    """Return each fund's yearly standard deviation of five-day returns less the CDI's, over the year up to a row.

    It is NaN for a fund that cannot be measured. A return counts only if the fund filed at both of its ends, since a
    missing quota would look like a fall behind the CDI.
    """
    year = slice(max(row + 1 - DEVIATION_DAYS, 0), row + 1)

    def five_day_growth(returns: Floats) -> Floats:
        levels = np.cumprod(1 + returns, axis=0)
        return levels[RETURN_DAYS:] / levels[:-RETURN_DAYS]

    cdi = market.cdi[year, None]
    excess = five_day_growth(market.returns[year]) - five_day_growth(np.nan_to_num(cdi))
    quoted, gaps = market.quoted[year], np.isnan(cdi).cumsum(axis=0)
    counts = quoted[RETURN_DAYS:] & quoted[:-RETURN_DAYS] & (gaps[RETURN_DAYS:] == gaps[:-RETURN_DAYS])
    measurable = counts.sum(axis=0) >= MIN_RETURNS
    found = np.full(len(market.funds), np.nan)
    if measurable.any():
        returns, counted = excess[:, measurable], counts[:, measurable]
        spread = returns.std(axis=0, ddof=1, where=counted)
        found[measurable] = spread
    yearly: Floats = found * math.sqrt(DAYS_A_YEAR / RETURN_DAYS)
    return yearly


def month_end_deviations(market: Market, days: Sequence[date]) -> pl.DataFrame:
    """Return the DEVIATIONS of a market's funds on these days."""
    ids = pl.Series(market.funds, dtype=pl.String)
    frames = [pl.select(day=day, fund_id=ids, deviation=pl.Series(deviations(market, market.row(day)))) for day in days]
    measured = pl.concat([DEVIATIONS.to_frame(), *frames]).drop_nans("deviation")
    return measured.with_columns(pl.col("deviation").round(DECIMALS))


def membership(timeline: pl.DataFrame, measured: pl.DataFrame) -> pl.DataFrame:
    """Return the MEMBERSHIP of a timeline's funds, given their month-ends' DEVIATIONS, in order of fund and day.

    It has a row for each of those month-ends, and for each day on which the registry changed a class or a name.
    """
    registry = _registry_changes(timeline)
    rows = with_deviations(registry, measured)
    deviation, kind = pl.col("deviation"), pl.col("asset_class")
    is_plain_fixed_income = ((kind == FIXED_INCOME) & ~pl.col("named_credit")).fill_null(False)
    enters_or_leaves = (
        pl.when(~is_plain_fixed_income).then(False)
        .when(deviation.is_null()).then("cash_category")
        .when(deviation < CASH_ENTERS_UNDER).then(True)
        .when(deviation > CASH_LEAVES_ABOVE).then(False)
    )  # fmt: skip
    group = (
        pl.when(kind == EQUITY).then(pl.lit(Group.EQUITY.value))
        .when(kind.is_in([FIXED_INCOME, MULTIMARKET]), "named_credit").then(pl.lit(Group.CREDIT.value))
        .when(enters_or_leaves.forward_fill().over("fund_id")).then(pl.lit(Group.CASH.value))
        .when(kind == FIXED_INCOME).then(pl.lit(Group.BONDS.value))
        .when(kind == MULTIMARKET).then(pl.lit(Group.MULTIMARKET.value))
        .when(kind == FX).then(pl.lit(Group.FX.value))
    )  # fmt: skip
    return rows.with_columns(group=group).select(MEMBERSHIP.names())


def group_changes(members: pl.DataFrame) -> pl.DataFrame:
    """Return the `day`, `fund_id` and `group` of the rows at which a fund's group changes."""
    changed = pl.col("group").ne_missing(pl.col("group").shift().over("fund_id"))
    return members.filter(changed).select("day", "fund_id", "group")


def with_deviations(changes: pl.DataFrame, measured: pl.DataFrame) -> pl.DataFrame:
    """Merge funds' dated `changes` with their DEVIATIONS, so that each day of either has the newest of both."""
    days = pl.concat(rows.select("fund_id", "day") for rows in (changes, measured)).unique().sort("fund_id", "day")
    return _as_of(_as_of(days, changes), measured)


def with_groups(members: pl.DataFrame, wanted: pl.DataFrame) -> pl.DataFrame:
    """Add the `group` and `deviation` that a MEMBERSHIP gives each `fund_id` and `day` of `wanted`."""
    ordered = wanted.with_row_index("place").sort("day")
    return _as_of(ordered, members).sort("place").drop("place")


def _as_of(days: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    return days.join_asof(rows.sort("fund_id", "day"), on="day", by="fund_id", check_sortedness=False)


def _registry_changes(timeline: pl.DataFrame) -> pl.DataFrame:
    """Return what the registry says about a fund's group, from each day on which that may have changed."""
    dated = timeline.filter(pl.col("attribute").is_in(["fund_class", "name"]), subclass_id="")
    days = dated.select("fund_id", "subclass_id", day="since").unique()
    facts = facts_on(timeline, days, {name: FACTS[name] for name in GROUP_FACTS})
    facts = facts.with_columns(asset_class=asset_class(pl.col("fund_class")))
    name, category, filed_class = pl.col("name"), pl.col("category"), pl.col("fund_class")
    is_short_term = name.str.contains(_SHORT_TERM) | filed_class.str.contains(_SHORT_TERM)
    # "CP" stands for private credit, except in a fund that sweeps an account or holds only government bonds.
    cp_is_credit = ~(is_short_term | name.str.contains("automatico") | category.str.contains("soberano"))
    spelled_out = name.str.replace_all(_NOT_CREDIT, "").str.contains(_CREDIT_NAME)
    return facts.with_columns(plain(pl.col(GROUP_FACTS)).fill_null("")).select(
        "fund_id",
        "day",
        "asset_class",
        named_credit=spelled_out | (name.str.contains(r"\bcp\b") & cp_is_credit),
        cash_category=category.str.contains(_CASH_CATEGORY) | is_short_term,
    )
