"""The one test of whether a fund can be bought. Picks, alternatives, reviews and the screener all ask it."""

from enum import StrEnum

import polars as pl

from fundpick.quant.market.facts import plain

BUYING_FACTS = ["name", "status", "exclusive", "closed_end"]
# CVM does not mark master funds. Their only shareholders are their feeders, so most have fewer than this.
MIN_PUBLIC_SHAREHOLDERS = 100


class Bar(StrEnum):
    """A reason why a fund cannot be bought. Where several apply, they come in this order."""

    STOPPED = "stopped"
    EXCLUSIVE = "exclusive"
    CLOSED_END = "closed_end"
    LIQUIDATION = "liquidation"
    CANCELLED = "cancelled"
    PRE_OPERATIONAL = "pre_operational"
    FROZEN = "frozen"
    MASTER = "master"
    RESERVED = "reserved"
    TOO_FEW_SHAREHOLDERS = "too_few_shareholders"


def why_not_buyable(**seen: pl.Expr) -> pl.Expr:
    """Return each fund's list of bars, from the columns BUYING_FACTS and `subclass_id`.

    The registry cannot show every bar. The caller names those that it has `seen` in the quotes, such as `frozen`.
    """
    name = plain(pl.col("name"))
    applies = {
        Bar.EXCLUSIVE: pl.col("exclusive"),
        Bar.CLOSED_END: pl.col("closed_end"),
        **{status: pl.col("status") == status for status in (Bar.LIQUIDATION, Bar.CANCELLED, Bar.PRE_OPERATIONAL)},
        # Banco do Brasil calls its masters "BB Top". A feeder that became a subclass is sold under its master's name.
        Bar.MASTER: name.str.contains(r"\bmaster\b|^bb top\b") & (pl.col("subclass_id") == ""),
        # These take only FGTS balances or pension money, whatever audience they file.
        Bar.RESERVED: name.str.contains(r"\b(fgts|fmp|privatizacao|prev|previdencia|previdenciario|rpps|fie)\b"),
    } | {Bar(bar): condition for bar, condition in seen.items()}
    return pl.concat_list(
        pl.when(applies[bar]).then(pl.lit(bar.value)) for bar in Bar if bar in applies
    ).list.drop_nulls()


def has_few_shareholders() -> pl.Expr:
    return pl.col("shareholders").fill_nan(0).fill_null(0) < MIN_PUBLIC_SHAREHOLDERS
