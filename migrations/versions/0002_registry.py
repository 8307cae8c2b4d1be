"""Versions, promotions, predictions and jobs."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("arguments", postgresql.JSONB(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("resumes", sa.Integer(), nullable=True),
        sa.Column("step", sa.Text(), nullable=True),
        sa.Column("done", sa.Integer(), server_default="0", nullable=False),
        sa.Column("total", sa.Integer(), server_default="0", nullable=False),
        sa.Column("result", postgresql.JSONB(), server_default="{}", nullable=False),
        sa.Column("errors", postgresql.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("queued_at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("jobs_pkey")),
    )
    op.create_index(op.f("jobs_state_kind_id_idx"), "jobs", ["state", "kind", "id"], unique=False)
    op.create_table(
        "predictions",
        sa.Column("scoring_id", sa.Integer(), nullable=False),
        sa.Column("fund_id", sa.Text(collation="C"), nullable=False),
        sa.Column("probability_0", sa.Double(), nullable=False),
        sa.Column("probability_1", sa.Double(), nullable=False),
        sa.Column("probability_2", sa.Double(), nullable=False),
        sa.Column("predicted_class", sa.SmallInteger(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("baseline_score", sa.Double(), nullable=False),
        sa.Column("reason_inputs", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("reason_contributions", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("reason_percentiles", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.PrimaryKeyConstraint("scoring_id", "fund_id", name=op.f("predictions_pkey")),
    )
    op.create_table(
        "universe_funds",
        sa.Column("universe_id", sa.Integer(), nullable=False),
        sa.Column("fund_id", sa.Text(collation="C"), nullable=False),
        sa.Column("subclass_id", sa.Text(collation="C"), nullable=False),
        sa.Column("net_assets", sa.Double(), nullable=True),
        sa.Column("shareholders", sa.Double(), nullable=True),
        sa.Column("audience", sa.Text(), nullable=True),
        sa.Column("category", sa.Text(), nullable=True),
        sa.Column("manager_key", sa.Text(), nullable=False),
        sa.Column("single_stock", sa.Boolean(), nullable=False),
        sa.Column("barred", sa.Text(), nullable=True),
        sa.Column("return_1m", sa.Double(), nullable=True),
        sa.Column("volatility_1m", sa.Double(), nullable=True),
        sa.Column("beta_1m", sa.Double(), nullable=True),
        sa.Column("tracking_error_1m", sa.Double(), nullable=True),
        sa.Column("sharpe_1m", sa.Double(), nullable=True),
        sa.Column("information_ratio_1m", sa.Double(), nullable=True),
        sa.Column("return_3m", sa.Double(), nullable=True),
        sa.Column("volatility_3m", sa.Double(), nullable=True),
        sa.Column("beta_3m", sa.Double(), nullable=True),
        sa.Column("tracking_error_3m", sa.Double(), nullable=True),
        sa.Column("sharpe_3m", sa.Double(), nullable=True),
        sa.Column("information_ratio_3m", sa.Double(), nullable=True),
        sa.Column("return_6m", sa.Double(), nullable=True),
        sa.Column("volatility_6m", sa.Double(), nullable=True),
        sa.Column("beta_6m", sa.Double(), nullable=True),
        sa.Column("tracking_error_6m", sa.Double(), nullable=True),
        sa.Column("sharpe_6m", sa.Double(), nullable=True),
        sa.Column("information_ratio_6m", sa.Double(), nullable=True),
        sa.Column("return_12m", sa.Double(), nullable=True),
        sa.Column("volatility_12m", sa.Double(), nullable=True),
        sa.Column("beta_12m", sa.Double(), nullable=True),
        sa.Column("tracking_error_12m", sa.Double(), nullable=True),
        sa.Column("sharpe_12m", sa.Double(), nullable=True),
        sa.Column("information_ratio_12m", sa.Double(), nullable=True),
        sa.Column("return_24m", sa.Double(), nullable=True),
        sa.Column("volatility_24m", sa.Double(), nullable=True),
        sa.Column("beta_24m", sa.Double(), nullable=True),
        sa.Column("tracking_error_24m", sa.Double(), nullable=True),
        sa.Column("sharpe_24m", sa.Double(), nullable=True),
        sa.Column("information_ratio_24m", sa.Double(), nullable=True),
        sa.Column("further_inputs", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.Column("twins", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("universe_id", "fund_id", name=op.f("universe_funds_pkey")),
    )
    op.create_table(
        "universes",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("fund_count", sa.Integer(), nullable=False),
        sa.Column("further_inputs", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column(
            "created_at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("universes_pkey")),
    )
    op.create_index(op.f("universes_day_idx"), "universes", ["day"], unique=False)
    op.create_table(
        "versions",
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("horizon", sa.Text(), nullable=False),
        sa.Column("cutoff", sa.Date(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("backfilled", sa.Boolean(), nullable=False),
        sa.Column(
            "trained_at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False
        ),
        sa.Column("training_seconds", sa.Double(), nullable=False),
        sa.Column("row_count", sa.Integer(), nullable=False),
        sa.Column("fund_count", sa.Integer(), nullable=False),
        sa.Column("first_month", sa.Date(), nullable=False),
        sa.Column("last_month", sa.Date(), nullable=False),
        sa.Column("class_limits", postgresql.JSONB(), nullable=False),
        sa.Column("class_counts", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("parameters", postgresql.JSONB(), nullable=False),
        sa.Column("inputs", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("importances", postgresql.JSONB(), nullable=False),
        sa.Column("drift_reference", postgresql.JSONB(), nullable=False),
        sa.Column("data_fingerprint", sa.Text(), nullable=False),
        sa.Column("libraries", postgresql.JSONB(), nullable=False),
        sa.Column("failed_gates", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("file", sa.Text(), nullable=True),
        sa.Column("file_bytes", sa.Integer(), nullable=True),
        sa.Column("checksum", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("version", name=op.f("versions_pkey")),
        sa.UniqueConstraint(
            "recipe", "horizon", "cutoff", "revision", name=op.f("versions_recipe_horizon_cutoff_revision_key")
        ),
    )
    op.create_table(
        "file_faults",
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("fault", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False),
        sa.ForeignKeyConstraint(["version"], ["versions.version"], name=op.f("file_faults_version_fkey")),
        sa.PrimaryKeyConstraint("version", name=op.f("file_faults_pkey")),
    )
    op.create_table(
        "promotions",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("horizon", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("effective_from", sa.Date(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("backfilled", sa.Boolean(), nullable=False),
        sa.Column(
            "promoted_at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False
        ),
        sa.ForeignKeyConstraint(["version"], ["versions.version"], name=op.f("promotions_version_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("promotions_pkey")),
    )
    op.create_index(
        op.f("promotions_recipe_horizon_effective_from_id_idx"),
        "promotions",
        ["recipe", "horizon", "effective_from", "id"],
        unique=False,
    )
    op.create_table(
        "scorings",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("universe_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("horizon", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("backfilled", sa.Boolean(), nullable=False),
        sa.Column("base_score", sa.Double(), nullable=False),
        sa.Column("drift", sa.Double(), nullable=True),
        sa.Column(
            "created_at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False
        ),
        sa.ForeignKeyConstraint(["universe_id"], ["universes.id"], name=op.f("scorings_universe_id_fkey")),
        sa.ForeignKeyConstraint(["version"], ["versions.version"], name=op.f("scorings_version_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("scorings_pkey")),
        sa.UniqueConstraint("universe_id", "version", name=op.f("scorings_universe_id_version_key")),
    )
    op.create_index(
        op.f("scorings_recipe_horizon_day_id_idx"), "scorings", ["recipe", "horizon", "day", "id"], unique=False
    )
    op.execute("""
        CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN RAISE EXCEPTION '% is append-only', TG_TABLE_NAME; END $$
    """)
    for table in ("versions", "promotions", "universes", "universe_funds", "scorings", "predictions"):
        op.execute(f"CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON {table} EXECUTE FUNCTION refuse_change()")
