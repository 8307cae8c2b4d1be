"""What has been published. Triggers refuse to change or delete a list or an event."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    ForeignKey,
    Identity,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    func,
)
from sqlalchemy.dialects.postgresql import JSONB

from fundpick.store.tables import metadata
from fundpick.store.tables.models import scorings
from fundpick.store.tables.twins import twin_months

# An edition of a month-end's list: the predictions and rules from which the picks of any request follow.
lists = Table(
    "lists",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("group", Text, nullable=False),
    Column("recipe", Text, nullable=False),
    Column("horizon", Text, nullable=False),
    Column("day", Date, nullable=False),
    Column("edition", Integer, nullable=False),
    Column("scoring_id", ForeignKey(scorings.c.id), nullable=False),
    Column("effective_from", Date, nullable=False),  # The first `as_of` for which this edition is served.
    Column("published_at", DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp()),
    Column("published_on", Date, nullable=False),  # The day in Brazil.
    Column("backfilled", Boolean, nullable=False),
    Column("rules", JSONB, nullable=False),  # The fields of `selection.Rules`.
    Column("bars", JSONB, nullable=False),  # Each fund that has any, with the reasons not to buy it.
    Column("corrected", Boolean, nullable=False, server_default="false"),  # It mends a list that was made on bad data.
    Column("filed", JSONB(none_as_null=True)),  # This is `corrections.Filed`, for a list that could yet be corrected.
    Column("twin_month_id", ForeignKey(twin_months.c.id), nullable=False),
    UniqueConstraint("group", "recipe", "horizon", "day", "edition"),
)

# What a day's data says of the funds on recent lists. Each column maps fund ids to their entries.
fund_notices = Table(
    "fund_notices",
    metadata,
    Column("group", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("warnings", JSONB, nullable=False),
    Column("ineligible", JSONB, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("at", DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp()),
    Column("kind", Text, nullable=False),
    Column("day", Date, nullable=False),
    Column("group", Text),
    Column("recipe", Text),
    Column("horizon", Text),
    Column("version", Text),
    Column("edition", Integer),
    Column("fund_id", Text),
    Column("backfilled", Boolean, nullable=False, server_default="false"),
    Column("code", Text, nullable=False),  # With the values, this gives the event's text in the catalogue.
    Column("values", JSONB, nullable=False),
    Index(None, "day"),
)
