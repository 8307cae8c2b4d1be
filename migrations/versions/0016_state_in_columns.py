"""Columns say which funds are simulated, which sources could not be reached, and what caused each promotion."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

FAILURES = r"""
UPDATE source_files SET
    unreachable = error ~ 'could not be reached|did not answer',
    error = regexp_replace(error, '\[Errno -?\d+\] ', '')
WHERE error IS NOT NULL
"""
INGEST_ERRORS = """
UPDATE jobs SET result = result || jsonb_build_object(
    'ingest_errors', (SELECT count(*) FROM unnest(errors) AS error WHERE error IN (SELECT error FROM source_files))
) WHERE kind = 'update' AND state = 'failed'
"""
KINDS = """
UPDATE promotions SET kind = CASE
    WHEN actor = 'pipeline' THEN CASE WHEN starts_with(reason, 'Succeeds ') THEN 'successor' ELSE 'quarterly' END
    WHEN reason = 'Retrained on request' THEN 'retrained'
    WHEN starts_with(reason, 'Rollback') THEN 'rollback'
    ELSE 'manual'
END
"""
WAITING_ROLLBACKS = """
UPDATE jobs SET arguments = arguments || '{"kind": "rollback"}'
WHERE kind = 'promote' AND state IN ('queued', 'running') AND starts_with(arguments ->> 'reason', 'Rollback')
"""


def upgrade() -> None:
    op.add_column("funds", sa.Column("simulated", sa.Boolean))
    op.execute("UPDATE funds SET simulated = starts_with(name, 'SIMULATED ')")
    op.drop_index("funds_simulated_idx")
    op.create_index("funds_simulated_idx", "funds", ["id"], postgresql_where=sa.text("simulated"))

    op.add_column("source_files", sa.Column("unreachable", sa.Boolean))
    op.execute(INGEST_ERRORS)
    op.execute(FAILURES)

    op.add_column("promotions", sa.Column("kind", sa.Text))
    op.execute("ALTER TABLE promotions DISABLE TRIGGER append_only")
    op.execute(KINDS)
    op.execute("ALTER TABLE promotions ENABLE TRIGGER append_only")
    op.alter_column("promotions", "kind", nullable=False)
    op.execute(WAITING_ROLLBACKS)
