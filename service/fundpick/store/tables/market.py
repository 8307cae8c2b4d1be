"""The tables of what the sources filed, and of users' shelves of funds."""

from sqlalchemy import Boolean, Column, Date, DateTime, Double, Index, Integer, Table, Text, Uuid, func, text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from fundpick.store.tables import Id, metadata

# Every fund in the registry, with today's facts for search and filters. `fund_facts` has their past.
funds = Table(
    "funds",
    metadata,
    Column("id", Id, primary_key=True),
    # It holds the names and the manager, as they are searched.
    Column("search_text", Text, nullable=False, server_default=""),
    Column("name", Text),
    Column("fund_class", Text),
    Column("status", Text),
    Column("manager", Text),
    Column("manager_id", Text),
    Column("audience", Text),
    Column("exclusive", Boolean),
    Column("closed_end", Boolean),
    Column("pension", Boolean),
    Column("constituted", Date),
    Column("category", Text),
    Column("management_fee", Double),
    Column("performance_fee", Double),
    Column("exit_fee", Double),
    Column("minimum_investment", Double),
    Column("conversion_days", Integer),
    Column("payment_days", Integer),
    Column("in_business_days", Boolean),
    Column("early_exit_fee", Double),
    Column("lockup_days", Integer),
    Column("settlement_days", Integer),
    Column("purchase_days", Integer),
    Column("filed_on", Date),
    Column("group", Text),  # This is the last group that the fund was in.
    Column("simulated", Boolean),
    Index("funds_simulated_idx", "id", postgresql_where=text("simulated")),
    # The filters ask which values exist, and these say so without reading every fund.
    Index("funds_delays_idx", "conversion_days", "payment_days", "in_business_days", "lockup_days"),
    Index(None, "category"),
    Index(None, "manager"),
)

fund_facts = Table(
    "fund_facts",
    metadata,
    Column("fund_id", Id, primary_key=True),
    Column("subclass_id", Id, primary_key=True),
    Column("attribute", Id, primary_key=True),
    Column("origin", Id, primary_key=True),  # This is the fund registry's file that gave the fact.
    Column("since", Date, primary_key=True),
    Column("value", Text),
)

# A fund is in a group from a row's day until its next row. The group is null while no group takes its class.
fund_groups = Table(
    "fund_groups",
    metadata,
    Column("fund_id", Id, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("group", Text),
    Index(None, "group", "fund_id"),
)

# How far each fund strayed from the CDI, at the month-ends at which that could be measured.
fund_deviations = Table(
    "fund_deviations",
    metadata,
    Column("fund_id", Id, primary_key=True),
    Column("classes", Text, nullable=False),  # The fund is measured again if its dated classes come to differ.
    Column("day", ARRAY(Date), nullable=False),
    Column("deviation", ARRAY(Double), nullable=False),
)

# A shelf is a named list of funds, such as those that a platform offers. It is always read and replaced whole.
shelves = Table(
    "shelves",
    metadata,
    Column("name", Id, primary_key=True),
    Column("fund_ids", ARRAY(Text), nullable=False),
    Column("updated_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
)

# Each row holds a month of one fund's daily filings, which leaves a twentieth of the rows to write, index and read.
# The arrays run in parallel, by day, with NaN for an empty field. The view `quotes` has a row per day.
quote_months = Table(
    "quote_months",
    metadata,
    Column("fund_id", Id, primary_key=True),
    Column("month", Date, primary_key=True),
    Column("subclass_id", Id, primary_key=True),  # It is empty for the class itself.
    Column("regime", Id, primary_key=True),  # This is CVM's legal type, such as FI. Old files have none.
    Column("most_shareholders", Integer, nullable=False),
    Column("day", ARRAY(Date), nullable=False),
    Column("portfolio_value", ARRAY(Double), nullable=False),
    Column("quota", ARRAY(Double), nullable=False),
    Column("net_assets", ARRAY(Double), nullable=False),
    Column("subscriptions", ARRAY(Double), nullable=False),
    Column("redemptions", ARRAY(Double), nullable=False),
    Column("shareholders", ARRAY(Double), nullable=False),
    # This says who filed in a month without reading the table, which is forty times as large.
    Index(None, "month", postgresql_include=["fund_id", "most_shareholders"]),
)

benchmarks = Table(
    "benchmarks",
    metadata,
    Column("name", Id, primary_key=True),  # `cdi` and `selic` are in percent a day, and `ibovespa` is in points.
    Column("day", Date, primary_key=True),
    Column("value", Double, nullable=False),
)

# Triggers on `quote_months` and `benchmarks` give a month a new mark whenever any of its rows changes.
changed_months = Table(
    "changed_months",
    metadata,
    Column("month", Date, primary_key=True),
    Column("mark", Uuid, nullable=False),
    Column("measured", Uuid),  # This was the mark when the deviations were last measured.
)

# The last good version of each file or series, and whether it is failing now.
source_files = Table(
    "source_files",
    metadata,
    # The name is also the file's path in the cache. That of a user's file starts with `local/`.
    Column("name", Id, primary_key=True),
    Column("source", Text, nullable=False),
    Column("checksum", Text),  # It is null until the file has loaded.
    Column("etag", Text),
    Column("last_modified", Text),
    # Rows are counted by month, or by table for the fund registry.
    Column("row_counts", JSONB, nullable=False, server_default="{}"),
    Column("first_month", Date),  # Earlier months of the file were skipped.
    # An outdated file of quotes has rows of these funds, separated by spaces, that an earlier release left out.
    Column("unread_funds", Text),
    Column("checked_at", DateTime(timezone=True)),
    Column("changed_at", DateTime(timezone=True)),
    Column("failing_since", DateTime(timezone=True)),
    Column("error", Text),
    Column("unreachable", Boolean),  # The failure, if there is one, was that no answer came.
    Column("outdated", Boolean, nullable=False, server_default="false"),  # A migration wants it read again.
)
