"""Says which funds are on sale to the public, and so may be offered in place of another."""

import polars as pl

from fundpick.quant.market.facts import EQUITY, plain

OFFER_FACTS = ["name", "fund_class", "status", "audience", "exclusive", "closed_end"]
# CVM does not mark master funds. Their only shareholders are their feeders, so they have fewer than this.
PUBLIC_SHAREHOLDERS = 100

_MASTER = r"\bmaster\b|^bb top\b"  # Banco do Brasil calls its masters "BB Top", and some have over 100 feeders.
# These funds take only FGTS balances, pension plans or public pension schemes, whatever audience they file.
_RESERVED = r"\b(fgts|fmp|privatizacao|prev|previdencia|previdenciario|rpps|fie)\b"


def why_not_on_sale() -> pl.Expr:
    """Return the reason that a fund cannot be bought, or null, from OFFER_FACTS, `subclass_id` and `shareholders`."""
    name = plain(pl.col("name"))
    reasons = {
        "not_equity": pl.col("fund_class").ne_missing(EQUITY),
        "not_for_sale": pl.col("status").is_in(["liquidation", "cancelled", "pre_operational"]),
        "exclusive": pl.col("exclusive"),
        "closed_end": pl.col("closed_end"),
        # A feeder may become a subclass of its master, and is then sold under the master's name.
        "master": name.str.contains(_MASTER) & (pl.col("subclass_id") == ""),
        "reserved": name.str.contains(_RESERVED),
        "too_few_shareholders": pl.col("shareholders").fill_nan(0).fill_null(0) < PUBLIC_SHAREHOLDERS,
    }
    return pl.coalesce(pl.when(applies).then(pl.lit(reason)) for reason, applies in reasons.items())
