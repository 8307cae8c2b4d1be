"""Funds get the days to settle a redemption and to price a purchase, so the file of terms is read again."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("funds", sa.Column("settlement_days", sa.Integer))
    op.add_column("funds", sa.Column("purchase_days", sa.Integer))
    op.execute("UPDATE source_files SET outdated = true WHERE name LIKE '%extrato_fi.csv%' AND checksum IS NOT NULL")
