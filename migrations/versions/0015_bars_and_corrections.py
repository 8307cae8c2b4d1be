"""Lets each list say which funds it would not buy, and lets an edition correct another."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0015"
down_revision = "0014"

# A published list keeps its rules, under which a fund that seems closed is left out only on request.
FILL_BARS = """
    ALTER TABLE lists DISABLE TRIGGER append_only;
    UPDATE lists SET bars = coalesce((
        SELECT jsonb_object_agg(fund_id, jsonb_build_array(coalesce(barred, 'may_be_closed')))
        FROM scorings JOIN universe_funds USING (universe_id)
        WHERE scorings.id = scoring_id AND (barred IS NOT NULL OR fund_id IN (
            SELECT key FROM fund_notices AS notices, jsonb_each(warnings)
            WHERE (notices."group", notices.day) = (lists."group", lists.day) AND value @> '[{"kind": "may_be_closed"}]'
        ))
    ), '{}');
    ALTER TABLE lists ENABLE TRIGGER append_only
"""


def upgrade() -> None:
    op.add_column("lists", sa.Column("bars", JSONB()))
    op.add_column("lists", sa.Column("corrected", sa.Boolean(), nullable=False, server_default="false"))
    op.add_column("lists", sa.Column("filed", JSONB()))
    op.execute(FILL_BARS)
    op.alter_column("lists", "bars", nullable=False)
