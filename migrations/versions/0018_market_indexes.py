"""Lets indexes say which funds filed in a month, and which terms exist, without reading the whole market."""

from alembic import op

revision = "0018"
down_revision = "0017"

ARRAYS = ["day", "portfolio_value", "quota", "net_assets", "subscriptions", "redemptions", "shareholders"]


def upgrade() -> None:
    op.drop_index("quote_months_month_idx")
    op.create_index(
        "quote_months_month_idx", "quote_months", ["month"], postgresql_include=["fund_id", "most_shareholders"]
    )
    # No query is planned by the values in these arrays, and counting them takes most of an ANALYZE.
    for name in ARRAYS:
        op.execute(f"ALTER TABLE quote_months ALTER {name} SET STATISTICS 0")
    op.create_index("funds_delays_idx", "funds", ["conversion_days", "payment_days", "in_business_days", "lockup_days"])
    for name in ("category", "manager"):
        op.create_index(f"funds_{name}_idx", "funds", [name])
