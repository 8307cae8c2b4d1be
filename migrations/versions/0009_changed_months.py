"""Triggers mark each month whose quotes or benchmarks change, so that a worker need not read the others again."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

# The trigger's argument names the column that holds the date. Emptying a table marks the earliest month there can be.
MARK_MONTHS = """
CREATE FUNCTION mark_months() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    dates text := CASE TG_OP
        WHEN 'INSERT' THEN 'SELECT %1$I FROM new_rows'
        WHEN 'DELETE' THEN 'SELECT %1$I FROM old_rows'
        WHEN 'UPDATE' THEN 'SELECT %1$I FROM new_rows UNION SELECT %1$I FROM old_rows'
        ELSE 'SELECT DATE ''0001-01-01'''
    END;
BEGIN
    EXECUTE format(
        'INSERT INTO %I.changed_months SELECT month, gen_random_uuid()'
        ' FROM (SELECT DISTINCT date_trunc(''month'', day::timestamp)::date FROM (%s) AS dates (day)) AS months (month)'
        ' ON CONFLICT (month) DO UPDATE SET mark = excluded.mark',
        TG_TABLE_SCHEMA, format(dates, TG_ARGV[0])
    );
    RETURN NULL;
END $$
"""
REFERENCES = {
    "insert": "REFERENCING NEW TABLE AS new_rows",
    "update": "REFERENCING NEW TABLE AS new_rows OLD TABLE AS old_rows",
    "delete": "REFERENCING OLD TABLE AS old_rows",
    "truncate": "",
}


def upgrade() -> None:
    op.create_table(
        "changed_months",
        sa.Column("month", sa.Date(), primary_key=True),
        sa.Column("mark", sa.Uuid(), nullable=False),
    )
    op.execute(MARK_MONTHS)
    for table, column in [("quote_months", "month"), ("benchmarks", "day")]:
        for event, references in REFERENCES.items():
            trigger = f"mark_{event} AFTER {event} ON {table} {references}"
            op.execute(f"CREATE TRIGGER {trigger} EXECUTE FUNCTION mark_months({column})")
