"""Old routine jobs are deleted, and only counted."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "pruned_jobs",
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("state", sa.Text(), primary_key=True),
        sa.Column("job_count", sa.Integer(), nullable=False),
    )
