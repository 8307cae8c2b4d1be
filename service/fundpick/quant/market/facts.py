"""What the fund registry said of each fund on a given day."""

from collections.abc import Mapping
from datetime import date

import polars as pl

# The simulator starts every name with this, so that the mark survives any way of loading its files.
SIMULATED_MARK = "SIMULATED "
EQUITY, FIXED_INCOME, MULTIMARKET, FX = "equity", "fixed_income", "multimarket", "fx"
# CVM's words for a class have changed over the years, and three of its old classes are now fixed income.
_CLASS_WORDS = {
    EQUITY: "^equity$",
    FIXED_INCOME: "renda fixa|referenciado|curto prazo|d[ií]vida externa",
    MULTIMARKET: "multimercado",
    FX: "cambial",
}

# A timeline has a row per change: the value holds from `since` until the next row of the same fund, subclass and
# attribute. `subclass_id` is empty for the class itself, and a null value means unknown.
TIMELINE = pl.Schema(
    {"fund_id": pl.String, "subclass_id": pl.String, "attribute": pl.String, "since": pl.Date, "value": pl.String}
)

DATED = pl.Schema(
    {
        "name": pl.String,
        "fund_class": pl.String,  # It is EQUITY, or CVM's word for another class.
        "status": pl.String,  # It is active, pre_operational, liquidation, cancelled or other.
        "manager": pl.String,
        "manager_id": pl.String,  # It is a CNPJ, and never a person's CPF.
        "audience": pl.String,  # It is general, qualified or professional.
        "exclusive": pl.Boolean,  # "true" or "false" in a timeline, like every flag
        "closed_end": pl.Boolean,
        "pension": pl.Boolean,  # It takes only pension money. Only subclasses file this.
    }
)

# CVM publishes no history of these, so every day uses the newest value.
UNDATED = pl.Schema(
    {
        "constituted": pl.Date,
        "category": pl.String,  # This is the fund's ANBIMA category.
        "management_fee": pl.Float64,  # Fees are fractions.
        "performance_fee": pl.Float64,
        "exit_fee": pl.Float64,  # It is charged on an ordinary redemption.
        "early_exit_fee": pl.Float64,  # It is charged only for skipping the wait.
        "minimum_investment": pl.Float64,
        "conversion_days": pl.Int32,  # They run from a redemption request to its quota.
        "payment_days": pl.Int32,  # They run from the request to the cash.
        "in_business_days": pl.Boolean,  # This says how the two above are counted.
        "settlement_days": pl.Int32,  # The cash comes at least this many business days after the conversion.
        "purchase_days": pl.Int32,  # A purchase gets the quota of this many business days later.
        "lockup_days": pl.Int32,  # A purchase cannot be redeemed for this many calendar days.
        "filed_on": pl.Date,  # This is when the fund filed its fees and terms.
    }
)

FACTS = pl.Schema({**DATED, **UNDATED})


def facts_on(timeline: pl.DataFrame, wanted: pl.DataFrame, facts: Mapping[str, pl.DataType] = FACTS) -> pl.DataFrame:
    """Add a column for each fact to `wanted` (fund_id, subclass_id, day). A subclass's value overrides its class's."""
    keys = wanted.lazy().select("fund_id", "subclass_id", "day").with_row_index().sort("day")
    needed = timeline.filter(
        pl.col("attribute").is_in(list(facts)), pl.col("fund_id").is_in(wanted["fund_id"].implode())
    )
    changes = needed.sort("since", maintain_order=True).partition_by("attribute", as_dict=True)

    def column(attribute: str) -> pl.LazyFrame:
        rows = changes.get((attribute,), timeline.clear()).lazy()
        rows = rows.select("fund_id", "subclass_id", "value", day=pl.lit(date.min) if attribute in UNDATED else "since")
        of_class = rows.filter(pl.col("subclass_id") == "").drop("subclass_id")
        found = keys.join_asof(rows, on="day", by=["fund_id", "subclass_id"], check_sortedness=False)
        found = found.join_asof(of_class, on="day", by="fund_id", check_sortedness=False).sort("index")
        return found.select(_typed(pl.coalesce("value", "value_right"), facts[attribute]).alias(attribute))

    return wanted.with_columns(frame.to_series() for frame in pl.collect_all(map(column, facts)))


def _typed(text: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype == pl.Boolean:
        return text == "true"
    return text.str.to_date("%Y-%m-%d") if dtype == pl.Date else text.cast(dtype)


def asset_class(fund_class: pl.Expr) -> pl.Expr:
    """Return EQUITY, FIXED_INCOME, MULTIMARKET or FX for the fact `fund_class`, and null for any other class."""
    return pl.coalesce(
        pl.when(fund_class.str.contains(f"(?i){words}")).then(pl.lit(name)) for name, words in _CLASS_WORDS.items()
    ).alias("asset_class")


def plain(text: pl.Expr) -> pl.Expr:
    """Return text as it is compared and searched: lower case, without accents or punctuation, single-spaced."""
    bare = text.str.normalize("NFKD").str.replace_all(r"\p{Mn}", "").str.to_lowercase()
    return bare.str.replace_all(r"[^a-z0-9]+", " ").str.strip_chars()
