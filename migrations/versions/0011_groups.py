"""Models, lists and evidence belong to a group of funds. Those that were stored before are of equity funds."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

PRIMARY_KEYS = {
    "evidence_months": ["group", "recipe", "horizon", "definition", "day"],
    "followed_months": ["group", "recipe", "horizon", "definition", "day"],
    "average_fund": ["group", "day"],
    "fund_notices": ["group", "day"],
}
UNIQUE = {"versions": ["recipe", "horizon", "cutoff", "revision"], "lists": ["recipe", "horizon", "day", "edition"]}
INDEXES = {
    "promotions": ["recipe", "horizon", "effective_from", "id"],
    "scorings": ["recipe", "horizon", "day", "id"],
    "universes": ["day"],
}


def upgrade() -> None:
    for table in [*PRIMARY_KEYS, *UNIQUE, *INDEXES, "events"]:
        op.add_column(table, sa.Column("group", sa.Text(), nullable=table == "events", server_default="equity"))
        op.alter_column(table, "group", server_default=None)
    for table, columns in PRIMARY_KEYS.items():
        op.drop_constraint(f"{table}_pkey", table)
        op.create_primary_key(f"{table}_pkey", table, columns)
    for table, columns in UNIQUE.items():
        op.drop_constraint(f"{table}_{'_'.join(columns)}_key", table)
        op.create_unique_constraint(f"{table}_group_{'_'.join(columns)}_key", table, ["group", *columns])
    for table, columns in INDEXES.items():
        op.drop_index(f"{table}_{'_'.join(columns)}_idx", table)
        op.create_index(f"{table}_group_{'_'.join(columns)}_idx", table, ["group", *columns])
