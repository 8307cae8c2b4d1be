"""The follower trades every month and pays tax. The next update works out its record again, from the stored lists."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.execute("DELETE FROM followed_months")
    for name in ("picks_after_tax", "average_after_tax", "replaced"):
        op.add_column("followed_months", sa.Column(name, sa.Double, nullable=False))
    op.add_column("followed_months", sa.Column("fingerprint", sa.Text, nullable=False))
