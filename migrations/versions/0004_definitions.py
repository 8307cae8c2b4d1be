"""Versions record their recipe's definition and their settings, and predictions their expected excess return."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table in ("versions", "promotions", "scorings", "evidence_months"):
        op.add_column(table, sa.Column("definition", sa.Integer(), nullable=False, server_default="1"))
    op.drop_constraint("evidence_months_pkey", "evidence_months")
    op.create_primary_key("evidence_months_pkey", "evidence_months", ["recipe", "horizon", "definition", "day"])
    op.add_column("versions", sa.Column("settings", postgresql.JSONB(), nullable=False, server_default="{}"))
    op.add_column("scorings", sa.Column("record_only", sa.Boolean(), nullable=False, server_default="false"))
    for name in ("expected_excess", "excess_low", "excess_high"):
        op.add_column("predictions", sa.Column(name, sa.Double()))
    for table in ("universes", "universe_funds"):
        op.alter_column(table, "further_inputs", server_default="{}")
