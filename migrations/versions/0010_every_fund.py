"""The store holds every fund, with its group. Files that were read only for equity funds are to be read again."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0010"
down_revision = "0009"

Id = sa.Text(collation="C")

# A fund that became equity after a file was read has had its rows from that file since.
UNREAD_FUNDS = """
UPDATE source_files SET unread_funds = CASE WHEN source = 'cvm_quotes' THEN (
    SELECT string_agg(other, ' ') FROM unnest(string_to_array(unread_funds, ' ')) AS other
    LEFT JOIN funds ON id = other AND serial <= last_serial WHERE id IS NULL
) END
"""
OUTDATED = """
UPDATE source_files SET outdated = true
WHERE checksum IS NOT NULL AND (source = 'cvm_registry' OR unread_funds IS NOT NULL)
"""
# Equity has to answer before the next update, which works out the groups of the funds that have left it.
EQUITY_FUNDS = """
INSERT INTO fund_groups (fund_id, day, "group")
SELECT DISTINCT ON (fund_id, since) fund_id, since, CASE WHEN value = 'equity' THEN value END
FROM (
    SELECT *, min(since) FILTER (WHERE origin = 'classes') OVER own AS adapted,
        bool_or(origin = 'history') OVER own AS has_history
    FROM fund_facts WHERE attribute = 'fund_class' AND fund_id IN (SELECT id FROM funds)
    WINDOW own AS (PARTITION BY fund_id)
) AS classes
WHERE CASE origin
    WHEN 'classes' THEN value IS NOT NULL
    ELSE (adapted IS NULL OR since < adapted) AND (origin = 'history' OR NOT has_history)
END
"""


def upgrade() -> None:
    op.create_table(
        "fund_groups",
        sa.Column("fund_id", Id, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("group", sa.Text),
    )
    op.create_index("fund_groups_group_fund_id_idx", "fund_groups", ["group", "fund_id"])
    op.create_table(
        "fund_deviations",
        sa.Column("fund_id", Id, primary_key=True),
        sa.Column("classes", sa.Text, nullable=False),
        sa.Column("day", ARRAY(sa.Date), nullable=False),
        sa.Column("deviation", ARRAY(sa.Double), nullable=False),
    )
    op.add_column("changed_months", sa.Column("measured", sa.Uuid))
    op.add_column("funds", sa.Column("group", sa.Text))
    op.add_column("funds", sa.Column("pension", sa.Boolean))
    op.execute(EQUITY_FUNDS)
    op.execute("""UPDATE funds SET "group" = 'equity' WHERE fund_class = 'equity'""")

    op.alter_column("source_files", "other_funds", new_column_name="unread_funds")
    op.execute(UNREAD_FUNDS)
    op.execute(OUTDATED)
    op.drop_column("source_files", "last_serial")
    op.drop_column("funds", "serial")
