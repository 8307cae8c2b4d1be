"""What the sources filed."""

from sqlalchemy import Boolean, Column, Date, Double, Identity, Index, Integer, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY

from fundpick.store.tables import Id, metadata

# Every fund that was ever classed as equity, with today's facts for search and filters. `fund_facts` has their past.
funds = Table(
    "funds",
    metadata,
    Column("id", Id, primary_key=True),
    Column("serial", Integer, Identity(), nullable=False),  # the order in which funds became known
    Column("search_text", Text, nullable=False, server_default=""),  # plain name and manager
    Column("name", Text),
    Column("fund_class", Text),
    Column("status", Text),
    Column("manager", Text),
    Column("manager_id", Text),
    Column("audience", Text),
    Column("exclusive", Boolean),
    Column("closed_end", Boolean),
    Column("constituted", Date),
    Column("category", Text),
    Column("management_fee", Double),
    Column("performance_fee", Double),
    Column("exit_fee", Double),
    Column("minimum_investment", Double),
    Column("conversion_days", Integer),
    Column("payment_days", Integer),
    Column("in_business_days", Boolean),
)

fund_facts = Table(
    "fund_facts",
    metadata,
    Column("fund_id", Id, primary_key=True),
    Column("subclass_id", Id, primary_key=True),
    Column("attribute", Id, primary_key=True),
    Column("origin", Id, primary_key=True),  # the registry file that said so
    Column("since", Date, primary_key=True),
    Column("value", Text),
)

# Daily rows as filed, a month of one line to a row: a twentieth of the tuples to write, index and read.
# The arrays run in parallel, by day, with NaN for an empty field. The view `quotes` has a row per day.
quote_months = Table(
    "quote_months",
    metadata,
    Column("fund_id", Id, primary_key=True),
    Column("month", Date, primary_key=True),
    Column("subclass_id", Id, primary_key=True),  # empty for the class itself
    Column("regime", Id, primary_key=True),  # CVM's legal type, such as FI or CLASSES - FIF; empty in old files
    Column("most_shareholders", Integer, nullable=False),
    Column("day", ARRAY(Date), nullable=False),
    Column("portfolio_value", ARRAY(Double), nullable=False),
    Column("quota", ARRAY(Double), nullable=False),
    Column("net_assets", ARRAY(Double), nullable=False),
    Column("subscriptions", ARRAY(Double), nullable=False),
    Column("redemptions", ARRAY(Double), nullable=False),
    Column("shareholders", ARRAY(Double), nullable=False),
    Index(None, "month"),
)

benchmarks = Table(
    "benchmarks",
    metadata,
    Column("name", Id, primary_key=True),  # cdi and selic, in percent a day; ibovespa, in points
    Column("day", Date, primary_key=True),
    Column("value", Double, nullable=False),
)
