"""Each month-end's twins, and what came of them. A series is a fund's CNPJ, or `CNPJ/subclass`."""

from sqlalchemy import Boolean, Column, Date, Double, Identity, Integer, Table, Text, Uuid
from sqlalchemy.dialects.postgresql import JSONB

from fundpick.store.tables import Id, metadata

# One measurement of a month-end. Late filings bring another, and the earlier one stays if a list was chosen with it.
twin_months = Table(
    "twin_months",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("group", Text, nullable=False, server_default="equity"),
    Column("day", Date, nullable=False, index=True),
    Column("compared", JSONB, nullable=False),  # Each series that had a year of quotas, with its subclass.
    Column("cash_years", JSONB, nullable=False, server_default="[]"),  # Each `CashYear`, in a group of cash funds.
    Column("settled", Boolean, nullable=False),  # The days allowed for late filings had passed.
    # The rows of `quote_months` in its year, which are counted only for the newest month-end. It is null where an
    # earlier release stored only a list's twins.
    Column("filings", Integer),
    Column("mark", Uuid),  # Until it is settled, this is its month's mark in `changed_months`.
)

twin_pairs = Table(
    "twin_pairs",
    metadata,
    Column("month_id", Integer, primary_key=True),
    # A `near_copy`, a `cheaper` twin that could be bought on the day, or the first alternative `offered` to a holder.
    Column("kind", Text, primary_key=True),
    Column("fund", Id, primary_key=True),
    Column("twin", Id, primary_key=True),
    Column("place", Integer, nullable=False),  # A fund's cheapest twin has place 0.
    Column("yearly_saving", Double),
    Column("tracking_error", Double),
)

# How a month-end's twins did in the year after it. The columns are those of `twin_record.Tally`.
twin_outcomes = Table(
    "twin_outcomes",
    metadata,
    Column("group", Text, primary_key=True, server_default="equity"),
    Column("day", Date, primary_key=True),
    *(Column(name, Integer, nullable=False) for name in ("cases", "wins", "cut_short")),
    *(Column(name, Double, nullable=False) for name in ("years", "promised", "delivered")),
)
