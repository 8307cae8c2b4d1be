"""Says which funds are on sale to the public, and so may be offered in place of another."""

import polars as pl

from fundpick.quant.market.eligibility import is_master, is_reserved
from fundpick.quant.market.facts import EQUITY

OFFER_FACTS = ["name", "fund_class", "status", "audience", "exclusive", "closed_end"]
# CVM does not mark master funds. Their only shareholders are their feeders, so they have fewer than this.
PUBLIC_SHAREHOLDERS = 100


def why_not_on_sale() -> pl.Expr:
    """Return the reason that a fund cannot be bought, or null, from OFFER_FACTS, `subclass_id` and `shareholders`."""
    reasons = {
        "not_equity": pl.col("fund_class").ne_missing(EQUITY),
        "not_for_sale": pl.col("status").is_in(["liquidation", "cancelled", "pre_operational"]),
        "exclusive": pl.col("exclusive"),
        "closed_end": pl.col("closed_end"),
        "master": is_master(pl.col("name"), pl.col("subclass_id")),
        "reserved": is_reserved(pl.col("name")),
        "too_few_shareholders": pl.col("shareholders").fill_nan(0).fill_null(0) < PUBLIC_SHAREHOLDERS,
    }
    return pl.coalesce(pl.when(applies).then(pl.lit(reason)) for reason, applies in reasons.items())
