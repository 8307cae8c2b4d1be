"""Stores each month-end's cheaper twins, and what came of them."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "twin_months",
        sa.Column("day", sa.Date(), primary_key=True),
        *(sa.Column(name, postgresql.JSONB(), nullable=False) for name in ("compared", "warnings")),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.Column("filings", sa.Integer(), nullable=False),
    )
    op.create_table(
        "twin_pairs",
        sa.Column("day", sa.Date(), primary_key=True),
        *(sa.Column(name, sa.Text(collation="C"), primary_key=True) for name in ("fund", "twin")),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("yearly_saving", "tracking_error")),
    )
    op.create_table(
        "twin_outcomes",
        sa.Column("day", sa.Date(), primary_key=True),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("cases", "wins", "cut_short")),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("years", "promised", "delivered")),
    )
