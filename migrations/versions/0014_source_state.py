"""Columns say which funds are simulated, and which sources could not be reached."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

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


def upgrade() -> None:
    op.add_column("funds", sa.Column("simulated", sa.Boolean))
    op.execute("UPDATE funds SET simulated = starts_with(name, 'SIMULATED ')")
    op.drop_index("funds_simulated_idx")
    op.create_index("funds_simulated_idx", "funds", ["id"], postgresql_where=sa.text("simulated"))

    op.add_column("source_files", sa.Column("unreachable", sa.Boolean))
    op.execute(INGEST_ERRORS)
    op.execute(FAILURES)
