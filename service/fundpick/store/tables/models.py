"""Versions, their promotions, and what they predicted. Triggers refuse to change or delete any of that."""

from sqlalchemy import (
    REAL,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from fundpick.quant.vocabulary import INDICATORS
from fundpick.store.tables import Id, metadata

versions = Table(
    "versions",
    metadata,
    Column("version", Id, primary_key=True),
    Column("group", Text, nullable=False),
    Column("recipe", Text, nullable=False),
    Column("horizon", Text, nullable=False),
    Column("definition", Integer, nullable=False, server_default="1"),
    Column("cutoff", Date, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("backfilled", Boolean, nullable=False),
    Column("trained_at", DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp()),
    Column("training_seconds", Double, nullable=False),
    Column("row_count", Integer, nullable=False),
    Column("fund_count", Integer, nullable=False),
    Column("first_month", Date, nullable=False),
    Column("last_month", Date, nullable=False),
    Column("class_limits", JSONB, nullable=False),
    Column("class_counts", ARRAY(Integer), nullable=False),
    Column("parameters", JSONB, nullable=False),
    Column("inputs", ARRAY(Text), nullable=False),
    Column("importances", JSONB, nullable=False),
    Column("drift_reference", JSONB, nullable=False),
    Column("data_fingerprint", Text, nullable=False),
    Column("libraries", JSONB, nullable=False),
    Column("settings", JSONB, nullable=False, server_default="{}"),  # These settings shaped the training rows.
    # A version that failed any gate is never live, and has no file.
    Column("failed_gates", ARRAY(Text), nullable=False),
    Column("file", Text),
    Column("file_bytes", Integer),
    Column("checksum", Text),
    UniqueConstraint("group", "recipe", "horizon", "cutoff", "revision"),
)

# Model files that are being written. Another database may share the folder, so only these are ever removed from it.
pending_files = Table("pending_files", metadata, Column("file", Text, primary_key=True))

# The version for a day is that of the promotion with the latest `effective_from` up to it, and then the latest id.
promotions = Table(
    "promotions",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("group", Text, nullable=False),
    Column("recipe", Text, nullable=False),
    Column("horizon", Text, nullable=False),
    Column("definition", Integer, nullable=False, server_default="1"),
    Column("version", ForeignKey(versions.c.version), nullable=False),
    Column("effective_from", Date, nullable=False),
    Column("kind", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("backfilled", Boolean, nullable=False),
    Column("promoted_at", DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp()),
    Index(None, "group", "recipe", "horizon", "effective_from", "id"),
)

# A day's eligible funds as they were known at one time. Late filings add another universe for the same day.
universes = Table(
    "universes",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("group", Text, nullable=False),
    Column("day", Date, nullable=False),
    Column("fund_count", Integer, nullable=False),
    # Schema 0003 stored some features, and these are their names. Features are now computed when they are needed.
    Column("further_inputs", ARRAY(Text), nullable=False, server_default="{}"),
    Column("fingerprint", Text, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp()),
    Index(None, "group", "day"),
)

# Here and in `predictions` there is no foreign key, whose check on each row would triple the time of a COPY.
universe_funds = Table(
    "universe_funds",
    metadata,
    Column("universe_id", Integer, primary_key=True),
    Column("fund_id", Id, primary_key=True),
    Column("subclass_id", Id, nullable=False),
    Column("net_assets", Double),
    Column("shareholders", Double),
    Column("audience", Text),
    Column("category", Text),
    Column("manager_key", Text, nullable=False),
    Column("single_stock", Boolean, nullable=False),
    Column("barred", Text),
    *(Column(name, Double) for name in INDICATORS),
    Column("further_inputs", ARRAY(Double), nullable=False, server_default="{}"),
)

# One version's predictions for one universe.
scorings = Table(
    "scorings",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("universe_id", ForeignKey(universes.c.id), nullable=False),
    Column("version", ForeignKey(versions.c.version), nullable=False),
    Column("group", Text, nullable=False),
    Column("recipe", Text, nullable=False),
    Column("horizon", Text, nullable=False),
    Column("definition", Integer, nullable=False, server_default="1"),
    Column("day", Date, nullable=False),
    Column("backfilled", Boolean, nullable=False),  # It was made too long after its day for anyone to have acted on it.
    # This is set on a scoring that was made for a list alone, and is not served as its day's predictions.
    Column("record_only", Boolean, nullable=False, server_default="false"),
    Column("base_score", Double, nullable=False),
    Column("drift", Double),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp()),
    UniqueConstraint("universe_id", "version"),
    Index(None, "group", "recipe", "horizon", "day", "id"),
)

predictions = Table(
    "predictions",
    metadata,
    Column("scoring_id", Integer, primary_key=True),
    Column("fund_id", Id, primary_key=True),
    Column("probability_0", Double, nullable=False),
    Column("probability_1", Double, nullable=False),
    Column("probability_2", Double, nullable=False),
    Column("predicted_class", SmallInteger, nullable=False),
    Column("score", Double, nullable=False),
    Column("baseline_score", Double, nullable=False),
    *(Column(name, Double) for name in ("expected_excess", "excess_low", "excess_high")),
    Column("reason_inputs", ARRAY(Text), nullable=False),
    Column("reason_contributions", ARRAY(REAL), nullable=False),
    Column("reason_percentiles", ARRAY(REAL), nullable=False),
)
