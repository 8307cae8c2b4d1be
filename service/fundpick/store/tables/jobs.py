"""What the workers did, are doing, and found wrong."""

from sqlalchemy import Column, DateTime, ForeignKey, Identity, Index, Integer, Table, Text, func
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from fundpick.store.tables import metadata
from fundpick.store.tables.models import versions

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("kind", Text, nullable=False),
    Column("arguments", JSONB, nullable=False),
    Column("actor", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("resumes", Integer),  # This is the crashed or stopped job whose work this one takes up.
    Column("step", Text),
    Column("done", Integer, nullable=False, server_default="0"),
    Column("total", Integer, nullable=False, server_default="0"),
    Column("result", JSONB, nullable=False, server_default="{}"),
    Column("errors", ARRAY(Text), nullable=False, server_default="{}"),
    Column("queued_at", DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp()),
    Column("started_at", DateTime(timezone=True)),
    Column("finished_at", DateTime(timezone=True)),
    Index(None, "state", "kind", "id"),
)

# The number of old jobs that were deleted, so that the counters in the metrics never fall.
pruned_jobs = Table(
    "pruned_jobs",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("state", Text, primary_key=True),
    Column("job_count", Integer, nullable=False),
)

# Model files that cannot be loaded. A row is deleted when its file is put right.
file_faults = Table(
    "file_faults",
    metadata,
    Column("version", ForeignKey(versions.c.version), primary_key=True),
    Column("fault", Text, nullable=False),
    Column("seen_at", DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp()),
)
