"""Funds get a lock-up, an early exit fee and a filing date, so the registry is read again. Shelves are added."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("funds", sa.Column("early_exit_fee", sa.Double()))
    op.add_column("funds", sa.Column("lockup_days", sa.Integer()))
    op.add_column("funds", sa.Column("filed_on", sa.Date()))
    op.add_column("source_files", sa.Column("outdated", sa.Boolean(), nullable=False, server_default="false"))
    op.execute("UPDATE source_files SET outdated = true WHERE source = 'cvm_registry' AND checksum IS NOT NULL")
    op.create_table(
        "shelves",
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("fund_ids", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
        sa.PrimaryKeyConstraint("name", name=op.f("shelves_pkey")),
    )
