"""How every fund that filed lately stands on the latest complete day. Each update replaces it."""

from sqlalchemy import Boolean, Column, Date, Table
from sqlalchemy.dialects.postgresql import JSONB

from fundpick.store.tables import Id, metadata

standings = Table(
    "standings",
    metadata,
    Column("fund_id", Id, primary_key=True),
    Column("subclass_id", Id, primary_key=True),
    Column("day", Date, nullable=False),
    Column("for_sale", Boolean, nullable=False),
    Column("facts", JSONB, nullable=False),  # A line that may be suggested also has its `warnings` here.
)
