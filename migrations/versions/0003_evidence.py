"""What came of the predictions, and the average fund."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "evidence_months",
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("horizon", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("matured", sa.Date(), nullable=False),
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("backfilled", sa.Boolean(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("fund_count", sa.Integer(), nullable=False),
        sa.Column("ibovespa", sa.Double(), nullable=False),
        sa.Column("average_return", sa.Double()),
        sa.Column("auc", sa.Double()),
        *(
            sa.Column(f"{ranking}_{figure}", sa.Double())
            for ranking in ("model", "logistic", "momentum")
            for figure in ("rank_ic", "quintile_spread", "picks_return")
        ),
        sa.Column("confusion", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("calibration", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.Column("random_returns", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.ForeignKeyConstraint(["version"], ["versions.version"], name=op.f("evidence_months_version_fkey")),
        sa.PrimaryKeyConstraint("recipe", "horizon", "day", name=op.f("evidence_months_pkey")),
    )
    op.create_table(
        "average_fund",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("daily_return", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("day", name=op.f("average_fund_pkey")),
    )
