"""What the sources filed."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

revision = "0001"
down_revision = None

Id = sa.Text(collation="C")
AMOUNTS = ["portfolio_value", "quota", "net_assets", "subscriptions", "redemptions", "shareholders"]


def upgrade() -> None:
    op.create_table(
        "funds",
        sa.Column("id", Id, primary_key=True),
        sa.Column("serial", sa.Integer, sa.Identity(), nullable=False),
        sa.Column("search_text", sa.Text, nullable=False, server_default=""),
        *(sa.Column(name, sa.Text) for name in ["name", "fund_class", "status", "manager", "manager_id", "audience"]),
        sa.Column("exclusive", sa.Boolean),
        sa.Column("closed_end", sa.Boolean),
        sa.Column("constituted", sa.Date),
        sa.Column("category", sa.Text),
        *(sa.Column(name, sa.Double) for name in ["management_fee", "performance_fee", "exit_fee"]),
        sa.Column("minimum_investment", sa.Double),
        sa.Column("conversion_days", sa.Integer),
        sa.Column("payment_days", sa.Integer),
        sa.Column("in_business_days", sa.Boolean),
    )
    op.create_table(
        "fund_facts",
        *(sa.Column(name, Id, primary_key=True) for name in ["fund_id", "subclass_id", "attribute", "origin"]),
        sa.Column("since", sa.Date, primary_key=True),
        sa.Column("value", sa.Text),
    )
    op.create_table(
        "quote_months",
        sa.Column("fund_id", Id, primary_key=True),
        sa.Column("month", sa.Date, primary_key=True),
        sa.Column("subclass_id", Id, primary_key=True),
        sa.Column("regime", Id, primary_key=True),
        sa.Column("most_shareholders", sa.Integer, nullable=False),
        sa.Column("day", ARRAY(sa.Date), nullable=False),
        *(sa.Column(name, ARRAY(sa.Double), nullable=False) for name in AMOUNTS),
    )
    op.create_index("quote_months_month_idx", "quote_months", ["month"])
    op.execute(
        f"""
        CREATE VIEW quotes AS
        SELECT fund_id, subclass_id, regime, filed.day,
            {", ".join(f"nullif(filed.{name}, 'NaN') AS {name}" for name in AMOUNTS)}
        FROM quote_months, unnest(day, {", ".join(AMOUNTS)}) AS filed(day, {", ".join(AMOUNTS)})
        """
    )
    op.create_table(
        "benchmarks",
        sa.Column("name", Id, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("value", sa.Double, nullable=False),
    )
    op.create_table(
        "source_files",
        sa.Column("name", Id, primary_key=True),
        sa.Column("source", sa.Text, nullable=False),
        *(sa.Column(name, sa.Text) for name in ["checksum", "etag", "last_modified"]),
        sa.Column("row_counts", JSONB, nullable=False, server_default="{}"),
        sa.Column("first_month", sa.Date),
        sa.Column("last_serial", sa.Integer, nullable=False, server_default="0"),
        sa.Column("other_funds", sa.Text),
        *(sa.Column(name, sa.DateTime(timezone=True)) for name in ["checked_at", "changed_at", "failing_since"]),
        sa.Column("error", sa.Text),
    )
