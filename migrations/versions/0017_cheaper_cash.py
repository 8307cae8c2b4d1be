"""Stores what finds cheaper cash funds, the offer that each record judges, and how each fund stands today."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("twin_months", sa.Column("cash_years", JSONB(), nullable=False, server_default="[]"))
    op.execute(
        "INSERT INTO twin_pairs (month_id, kind, fund, twin, place, yearly_saving)"
        " SELECT month_id, 'offered', fund, twin, 0, yearly_saving FROM twin_pairs"
        " WHERE kind = 'cheaper' AND place = 0 AND yearly_saving IS NOT NULL"
    )
    op.create_table(
        "standings",
        *(sa.Column(name, sa.Text(collation="C"), primary_key=True) for name in ("fund_id", "subclass_id")),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("for_sale", sa.Boolean(), nullable=False),
        sa.Column("facts", JSONB(), nullable=False),
    )
