"""The evidence has a further baseline: ranking funds by their median day against the CDI."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    for figure in ("rank_ic", "quintile_spread", "picks_return"):
        op.add_column("evidence_months", sa.Column(f"usual_lead_{figure}", sa.Double()))
